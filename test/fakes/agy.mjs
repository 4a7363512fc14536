/**
 * A stand-in for Antigravity's programs, written from their documentation and changelog. It refuses the command lines
 * that agy refuses, and takes its servers and permissions from agy's own files in HOME. Where the model would decide,
 * it follows the script that install-agy.ts wrote.
 *
 * The first argument is the program to be: `agy`, `ide` (the editor's launcher), `chat` (the editor) or `plain`.
 */
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { noteOf } from './process-note.mjs';

const [face, ...argv] = process.argv.slice(2);
const stateFolder = join(homedir(), '.gemini/antigravity-cli/fake');
const script = JSON.parse(readFileSync(join(stateFolder, 'script.json'), 'utf8'));
const version = script.version ?? '1.5.4';
const isAtLeast = (wanted) => version.localeCompare(wanted, 'en', { numeric: true }) >= 0;

const [text, flag] = [{ type: 'string' }, { type: 'boolean' }];
const AGY_FLAGS = {
  print: { ...text, short: 'p' },
  prompt: text,
  'add-dir': { ...text, multiple: true },
  'input-format': text,
  'output-format': text,
  'print-timeout': text,
  model: text,
  effort: text,
  mode: text,
  conversation: text,
  sandbox: flag,
  'disable-slash-commands': flag,
  'dangerously-skip-permissions': flag,
  help: flag,
  version: flag,
  ...(isAtLeast('1.4.10') && { settings: text }),
};
const CHOICES = {
  'input-format': ['text', 'stream-json'],
  'output-format': ['text', 'json', 'stream-json'],
  mode: ['accept-edits', 'plan', 'auto'],
};
const MODELS = ['fake-pro', 'fake-flash'];

await { agy, ide, chat, plain }[face]();

async function agy() {
  if (argv[0] === 'models') {
    if (script.modelsError) quit(1, script.modelsError);
    return script.signedIn === false
      ? quit(1, 'Error: Please sign in to view models.')
      : console.log(MODELS.join('\n'));
  }
  const { values: flags } = parse({ args: argv, options: AGY_FLAGS });
  if (flags.version) return console.log(version);
  if (flags.help) return console.error(`Usage of agy:\n  --${Object.keys(AGY_FLAGS).join('\n  --')}`);
  for (const [name, allowed] of Object.entries(CHOICES)) {
    if (flags[name] && !allowed.includes(flags[name])) quit(2, `invalid value "${flags[name]}" for flag --${name}`);
  }
  if (!/^(\d+(\.\d+)?(ms|s|m|h))+$/.test(flags['print-timeout'] ?? '0s')) quit(2, 'invalid duration: missing unit');
  if (flags.model && !MODELS.includes(flags.model)) quit(1, `Error: unknown model "${flags.model}"`);

  const prompt = readPrompt(flags);
  const isKnown = earlierRuns().some((run) => run.conversationId === flags.conversation);
  if (flags.conversation && !isKnown) console.error(`Warning: conversation ${flags.conversation} was not found.`);
  const conversationId = isKnown ? flags.conversation : randomUUID();
  const steps = begin({ prompt, conversationId });

  const emit = (event) => flags['output-format'] === 'stream-json' && console.log(JSON.stringify(event));
  const { Agent } = await import('./agy-agent.mjs');
  const agent = new Agent({
    prompt,
    flags,
    stateFolder,
    // Without --add-dir, agy may ignore the folder that it was started in.
    folders: flags['add-dir'] ?? [scratchFolder()],
    onText: (piece) =>
      emit({ event: 'step_update', step_update: { conversation_id: conversationId, text_delta: piece } }),
  });
  if (script.signedIn === false) await agent.follow([{ askSignIn: true }]);
  emit({ event: 'init', conversation_id: conversationId, init: { cwd: process.cwd() } });
  await agent.follow(steps);

  const { response, denied, error, timedOut } = agent;
  const result = {
    conversation_id: conversationId,
    status: error ? 'ERROR' : 'SUCCESS',
    response,
    num_turns: 1,
    usage: { input_tokens: 1200, output_tokens: 80 },
    ...(error && { error: error.message, finished_reason: 'error' }),
    ...(timedOut && isAtLeast('1.4.11') && { finished_reason: 'print_timeout' }),
    ...(denied.length > 0 && { denied_actions: denied }),
  };
  if (timedOut) console.error(`[agy] print timeout after ${flags['print-timeout']} with turn in progress`);
  if (error) console.error(`AGY_ERROR: ${JSON.stringify(error)}`);
  emit({ event: 'result', result });
  if (flags['output-format'] !== 'stream-json') {
    console.log(flags['output-format'] === 'json' ? JSON.stringify(result) : response);
  }
  process.exit(error || (timedOut && isAtLeast('1.5.0') && !flags['input-format']) ? 3 : 0);
}

function readPrompt(flags) {
  const given = flags.print ?? flags.prompt;
  if (flags['input-format'] !== 'stream-json') return given ?? quit(2, 'Error: no terminal, and no --print');
  if (given !== undefined) quit(2, 'Error: --print cannot be combined with --input-format stream-json');
  const { event, message } = JSON.parse(readFileSync(0, 'utf8'));
  return event === 'user' ? message.content : quit(2, `Error: unknown input event ${event}`);
}

/** The launcher hands the prompt to the editor and exits at once. */
function ide() {
  const options = { mode: text, 'new-window': flag, 'reuse-window': flag };
  const { positionals } = parse({ args: argv, options, allowPositionals: true });
  if (positionals[0] !== 'chat' || positionals.length !== 2) quit(2, 'Usage: antigravity-ide chat [options] PROMPT');
  const steps = begin({ prompt: positionals[1] });
  const args = [process.argv[1], 'chat', positionals[1], JSON.stringify(steps)];
  spawn(process.execPath, args, { detached: true, stdio: 'ignore' }).unref();
}

function chat() {
  return attended(argv[0], JSON.parse(argv[1]));
}

function plain() {
  if (!argv.at(-2)?.startsWith('-')) quit(2, 'Usage: PROGRAM FLAG PROMPT');
  return attended(argv.at(-1), begin({ prompt: argv.at(-1) }));
}

/** Where a person is there to approve each action. */
async function attended(prompt, steps) {
  const { Agent } = await import('./agy-agent.mjs');
  const flags = { 'dangerously-skip-permissions': true };
  const agent = new Agent({ prompt, flags, stateFolder, folders: [process.cwd()], onText: console.log });
  await agent.follow(steps);
  process.exit(agent.error ? 1 : 0);
}

/** Records the run, and returns its steps. */
function begin(fields) {
  const steps = script.runs?.[earlierRuns().length] ?? script.runs?.at(-1) ?? script.steps ?? [];
  const run = { face, argv, env: process.env, cwd: process.cwd(), ...noteOf(process.pid), ...fields };
  appendFileSync(join(stateFolder, 'runs.jsonl'), `${JSON.stringify(run)}\n`);
  return steps;
}

function earlierRuns() {
  const path = join(stateFolder, 'runs.jsonl');
  const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line));
}

function scratchFolder() {
  const folder = join(homedir(), '.gemini/antigravity-cli/scratch');
  mkdirSync(folder, { recursive: true });
  return folder;
}

function parse(config) {
  try {
    return parseArgs(config);
  } catch (error) {
    return quit(2, `Error: ${error.message}`);
  }
}

function quit(code, message) {
  console.error(message);
  process.exit(code);
}
