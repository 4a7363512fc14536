import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import { dirname, join, resolve, sep } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { noteOf } from './process-note.mjs';

const REPORT_TOOL = 'complete_dev_triangle_handoff';
const DISPLAY_NAMES = { mcp: 'CallMcpTool', command: 'RunCommand', write_file: 'WriteToFile' };
const STUBBORN_CHILD = `process.on('SIGTERM', () => {}); process.send('ready'); setInterval(() => {}, 1000);`;

/** The fake agy's model and tools. Each step of a script names one method, and install-agy.ts lists them. */
export class Agent {
  response = '';
  denied = [];
  timedOut = false;
  error;
  #commands = [];
  #run;
  #settings;

  constructor(run) {
    this.#run = run;
    const overlay = JSON.parse(run.flags.settings ?? '{}');
    this.#settings = { ...readConfig('antigravity-cli/settings.json'), ...overlay };
  }

  async follow(steps) {
    for (const [[name, value]] of steps.map(Object.entries)) {
      if (this.denied.length > 0 || this.timedOut || this.error) return;
      await this[name](value);
    }
  }

  say(text) {
    this.response += text;
    this.#run.onText(text);
  }

  print(line) {
    console.log(line);
  }

  warn(line) {
    console.error(line);
  }

  write(files) {
    for (const [name, content] of Object.entries(files)) {
      const path = resolve(this.#run.folders[0], name);
      const isInWorkspace = this.#run.folders.some((folder) => path.startsWith(folder + sep));
      const acceptsEdits = ['accept-edits', 'auto'].includes(this.#run.flags.mode);
      if (!this.#mayDo('write_file', isInWorkspace && acceptsEdits, [dirname(path)])) return;
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, content);
    }
  }

  applyPatch(path) {
    const patch = path === true ? this.#fromPrompt(/((?:[A-Z]:)?[/\\][^\s`"']+\.patch)\b/) : path;
    this.run(`git apply "${patch}"`);
  }

  run(command) {
    const isSandboxed = this.#run.flags.sandbox && this.#settings.toolPermission === 'proceed-in-sandbox';
    if (!this.#mayDo('command', isSandboxed, [command.split(' ')[0]])) return;
    const { status, stdout, stderr } = spawnSync(command, { cwd: this.#run.folders[0], shell: true, encoding: 'utf8' });
    this.#commands.push({ command, status, output: `${stdout}${stderr}`.trim().slice(-1500) });
  }

  async report(fields) {
    const input = { handoff: this.#fromPrompt(/HANDOFF_ID: ([^\s;]+)/), ...this.#findings(), ...fields };
    for (const [name, entry] of Object.entries(readConfig('config/mcp_config.json').mcpServers ?? {})) {
      const server = await connect(entry);
      const tool = (await server.ask('tools/list')).result.tools.find((each) => each.name === REPORT_TOOL);
      if (tool && this.#mayDo('mcp', false, [`${name}/${REPORT_TOOL}`, `${name}/*`])) {
        const undeclared = Object.keys(input).filter((key) => !(key in tool.inputSchema.properties));
        if (undeclared.length > 0) throw new Error(`${REPORT_TOOL} declares no ${undeclared.join(', ')}`);
        const { result } = await server.ask('tools/call', { name: REPORT_TOOL, arguments: input });
        this.#record('reports.jsonl', result);
      }
      server.close();
      if (tool) return;
    }
    this.say(`No server offers ${REPORT_TOOL}.`);
  }

  resultFile(text) {
    const { status, verdict, summary } = this.#findings();
    const honest = `status: ${status}\nverdict: ${verdict}\n\n${summary}\n\nDEV_TRIANGLE_RESULT_READY\n`;
    this.write({ [this.#fromPrompt(/RESULT_PATH: ([^;\n]+)/)]: text === true ? honest : text });
  }

  deny(action) {
    console.error(`A tool required the "${action}" permission, which headless mode cannot ask for, so it was denied.`);
    this.denied.push({ action, display_name: DISPLAY_NAMES[action] });
  }

  timeOut() {
    this.timedOut = true;
  }

  fail(error) {
    this.error = error;
  }

  exit(code) {
    process.exit(code);
  }

  async askSignIn() {
    console.error('Authentication required. Please visit the URL to log in:');
    console.error('  https://accounts.example.com/o/oauth2/auth?client_id=agy&state=sign-in-state-0123456789');
    await sleep(60_000);
    console.error('Error: authentication timed out');
    process.exit(1);
  }

  async forkChild({ detached = false }) {
    const stdio = ['ignore', 'inherit', 'inherit', 'ipc'];
    const child = spawn(process.execPath, ['-e', STUBBORN_CHILD], { stdio, detached });
    await once(child, 'message');
    this.#record('children.jsonl', noteOf(child.pid));
  }

  async holdUntil(name) {
    while (!existsSync(resolve(this.#run.stateFolder, name))) await sleep(20);
  }

  /** An honest account of the commands that were run. */
  #findings() {
    const failed = this.#commands.filter(({ status }) => status !== 0);
    const results = this.#commands.map(({ command, status }) => `${command} exited with ${status}.`);
    return {
      status: failed.length > 0 ? 'FAILED' : 'COMPLETED',
      verdict: failed.length > 0 ? 'fail' : 'pass',
      summary: results.join(' ') || 'Read the change and found nothing wrong.',
      commandsRun: this.#commands.map(({ command }) => command),
      findings: failed.map(({ command, output }) => `${command}: ${output}`),
    };
  }

  #mayDo(action, needsNoRule, targets) {
    const { allow = [], deny = [] } = this.#settings.permissions ?? {};
    const isListed = (rules) => targets.some((target) => rules.includes(`${action}(${target})`));
    const isAllowed = needsNoRule || this.#run.flags['dangerously-skip-permissions'] || isListed(allow);
    if (isAllowed && !isListed(deny)) return true;
    this.deny(action);
    return false;
  }

  #fromPrompt(pattern) {
    const brief = /^Do what the file (.+?) says/.exec(this.#run.prompt)?.[1];
    const found = pattern.exec(this.#run.prompt + (brief ? readFileSync(brief, 'utf8') : ''));
    if (!found) throw new Error(`The prompt has nothing like ${pattern}`);
    return found[1];
  }

  #record(file, value) {
    appendFileSync(join(this.#run.stateFolder, file), `${JSON.stringify(value)}\n`);
  }
}

/** agy's files may be missing or empty, or hold comments, trailing commas or a BOM. */
function readConfig(name) {
  const path = join(homedir(), '.gemini', name);
  const text = existsSync(path) ? readFileSync(path, 'utf8').trim() : '';
  try {
    return JSON.parse(text || '{}');
  } catch {
    return createRequire(import.meta.url)('jsonc-parser').parse(text, [], { allowTrailingComma: true });
  }
}

/** A server inherits agy's environment, cannot rely on its folder, and is first asked for `server/discover`. */
async function connect({ command, args = [], env }) {
  const child = spawn(command, args, { cwd: homedir(), env: { ...process.env, ...env }, stdio: ['pipe', 'pipe', 2] });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const ask = async (method, params = {}) => {
    send({ id: method, method, params });
    for (;;) {
      const { value, done } = await lines.next();
      if (done) throw new Error(`${command} ended before it answered ${method}`);
      const message = JSON.parse(value);
      if (message.id === method) return message;
    }
  };
  await ask('server/discover');
  await ask('initialize', {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'agy', version: '1' },
  });
  send({ method: 'notifications/initialized' });
  return { ask, close: () => child.stdin.end() };
}
