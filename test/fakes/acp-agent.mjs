// An ACP agent that follows a script: `acp-agent.mjs SCRIPT.json`. Every message in either direction has to fit the
// protocol's published schema, or it exits. What it receives is added to SCRIPT.json.log.
import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import Ajv from 'ajv/dist/2020.js';
import { noteOf } from './process-note.mjs';

const scriptPath = process.argv[2];
const { version = 1, abilities = {}, errors = {}, models, turns = [], deaf } = JSON.parse(readFileSync(scriptPath));
const log = (entry) => appendFileSync(`${scriptPath}.log`, `${JSON.stringify(entry)}\n`);
const logged = () => readFileSync(`${scriptPath}.log`, 'utf8').trim().split('\n').map(JSON.parse);

const { $defs } = createRequire(import.meta.url)('@agentclientprotocol/sdk/schema/v1/schema.json');
const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false, code: { optimize: false } });
ajv.addSchema({ $defs }, 'acp');

function checked(method, suffix, value) {
  const name = Object.keys($defs).find((each) => $defs[each]['x-method'] === method && suffix.test(each));
  if (name && ajv.validate(`acp#/$defs/${name}`, value)) return value;
  console.error(`Not ACP: ${method} ${JSON.stringify(value)} ${ajv.errorsText()}`);
  return process.exit(70);
}
const asParams = (method, value) => checked(method, /(Request|Notification)$/, value);
const asResult = (method, value) => checked(method, /Response$/, value);

const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const waiting = new Map();
let isCancelled = false;

function update(sessionId, fields) {
  send({ method: 'session/update', params: asParams('session/update', { sessionId, update: fields }) });
}
const chunk = (text) => ({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });

async function ask(sessionId, toolCall, kinds = ['allow_always', 'reject_always', 'allow_once', 'reject_once']) {
  const [id, method] = [randomUUID(), 'session/request_permission'];
  const options = kinds.map((kind) => ({ kind, optionId: `the-${kind}`, name: kind }));
  send({ id, method, params: asParams(method, { sessionId, toolCall: { toolCallId: id, ...toolCall }, options }) });
  const { outcome } = asResult(method, await new Promise((resolve) => waiting.set(id, resolve)));
  log({ method: 'answer', params: outcome.optionId ?? outcome.outcome });
}

const configOptions = models && [
  {
    ...{ id: 'llm', name: 'Model', category: 'model', type: 'select', currentValue: models[0] },
    options: [{ group: 'all', name: 'All', options: models.map((value) => ({ value, name: value })) }],
  },
];

function takeUp({ sessionId }) {
  if (!logged().some(({ method, params }) => method === 'session/prompt' && params.sessionId === sessionId)) {
    throw { code: -32002, message: 'Resource not found' };
  }
  return { configOptions };
}

const HANDLERS = {
  initialize: () => ({
    protocolVersion: version,
    agentCapabilities: abilities,
    agentInfo: { name: 'fake', version: '1.2.3' },
  }),
  'session/new': () => ({ sessionId: randomUUID(), configOptions }),
  'session/resume': takeUp,
  'session/load'(params) {
    const answer = takeUp(params);
    update(params.sessionId, chunk('From the history.'));
    return answer;
  },
  'session/delete': () => ({}),
  'session/set_config_option': () => ({ configOptions }),
  'session/cancel'() {
    isCancelled = !deaf;
  },
  async 'session/prompt'({ sessionId }) {
    const turn = logged().filter(({ method }) => method === 'session/prompt').length - 1;
    for (const step of turns[turn] ?? turns.at(-1)) {
      if (step.say) update(sessionId, chunk(step.say));
      if (step.update) update(sessionId, step.update);
      if (step.ask) await ask(sessionId, step.ask, step.options);
      if (step.print) console.log(step.print);
      for (const [path, content] of Object.entries(step.write ?? {})) writeFileSync(path, content);
      if (step.report)
        writeFileSync(process.env.DEV_TRIANGLE_RESULT_PATH, `${step.report}\n\nDEV_TRIANGLE_RESULT_READY\n`);
      if (step.hold) log({ method: 'hold', params: step.hold });
      while (step.hold && !existsSync(`${scriptPath}.${step.hold}`)) {
        if (isCancelled) return { stopReason: 'cancelled' };
        await sleep(20);
      }
      if (step.crash) {
        console.error(step.crash);
        process.exit(3);
      }
      if (step.error) throw step.error;
      if (step.answer) return { stopReason: 'end_turn', ...step.answer };
    }
    return { stopReason: 'end_turn' };
  },
};

log({ method: 'start', params: { ...noteOf(process.pid), args: process.argv.slice(3) } });
if (deaf) process.on('SIGTERM', () => {});

createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (!method) return waiting.get(id)?.(result);
  log({ method, params: asParams(method, params) });
  try {
    if (errors[method]) throw errors[method];
    const answer = await HANDLERS[method](params);
    if (id !== undefined) send({ id, result: asResult(method, answer) });
  } catch (error) {
    send({ id, error: { code: -32603, message: error.message, ...error } });
  }
});
