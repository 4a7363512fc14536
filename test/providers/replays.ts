// The output of the real CLIs, cut down to the fields that matter. test/agents runs the same contract against them.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT, writeFiles } from '../support/index.ts';

const SESSION = '6b661502-aae5-4d6c-b116-c17ff113923b';
const usage = { input_tokens: 100, output_tokens: 10 };
/** CLIs and the programs that wrap them print such lines in the middle of their events. */
const WARNING = 'Warning: a newer version is available {"really": true}';

function codex(scenario) {
  const start = [{ type: 'thread.started', thread_id: SESSION }, WARNING, item('error', { message: 'Unknown model' })];
  const done = [...start, item('agent_message', { text: 'All done.' }), { type: 'turn.completed', usage }];
  const failed = (message) => ({ stdout: [...start, { type: 'turn.failed', error: { message } }], exitCode: 1 });
  const runs = {
    finishes: { stdout: done },
    stalls: { stdout: [...start, item('agent_message', { text: 'Half way.' })], stalls: true },
    crashes: failed('{"error":{"message":"Out of order"}}'),
    refused: { stdout: done, stderr: ['ERROR router: error=patch rejected: writing is blocked by read-only sandbox'] },
    signedOut: failed('unexpected status 401 Unauthorized: Missing bearer'),
    rejected: failed('unexpected status 401 Unauthorized: Scripted failure'),
    overQuota: failed('exceeded retry limit, last status: 429 Too Many Requests'),
  };
  return [
    { when: '^--version', stdout: ['codex-cli 0.177.3'] },
    { when: '^sandbox' },
    { when: '^exec', idle: true, stderr: ['No prompt provided via stdin.'], exitCode: 1 },
    { when: '^login status', exitCode: scenario === 'signedOut' ? 1 : 0 },
    {
      when: `resume (?!${SESSION})`,
      stderr: ['Error: thread/resume failed: no rollout found for thread'],
      exitCode: 1,
    },
    runs[scenario],
  ];

  function item(type, fields) {
    return { type: 'item.completed', item: { type, ...fields } };
  }
}

function claude(scenario) {
  const modelUsage = { opus: { inputTokens: 4, cacheReadInputTokens: 96, outputTokens: 10 } };
  const start = [{ type: 'system', subtype: 'init', session_id: SESSION }, WARNING];
  const result = (fields) => ({ type: 'result', subtype: 'success', is_error: false, modelUsage, ...fields });
  const failed = (text, status) => ({
    stdout: [...start, result({ is_error: true, result: text, api_error_status: status })],
    exitCode: 1,
  });
  const retry = (attempt) => ({ type: 'system', subtype: 'api_retry', attempt, error_status: 401 });
  const runs = {
    finishes: { stdout: [...start, retry(1), result({ result: 'All done.' })] },
    stalls: { stdout: [...start, { type: 'assistant', message: { content: [{ text: 'Half way.' }] } }], stalls: true },
    crashes: failed('API Error: 400 Out of order', 400),
    refused: { stdout: [...start, result({ permission_denials: [{ tool_name: 'Write' }] })] },
    signedOut: failed('Not logged in · Please run /login', null),
    rejected: { stdout: [...start, retry(1), retry(2)], stalls: true },
    overQuota: failed('API Error: Scripted failure', 429),
  };
  const gone = result({ subtype: 'error_during_execution', is_error: true, errors: ['No conversation found'] });
  return [
    { when: '^--version', stdout: ['2.1.358 (Claude Code)'] },
    { when: 'auth status$', stdout: [{ loggedIn: scenario !== 'signedOut' }] },
    { when: `--resume (?!${SESSION})`, stdout: [gone], exitCode: 1 },
    runs[scenario],
  ];
}

function gemini(scenario) {
  const start = [{ type: 'init', session_id: SESSION }, WARNING, { type: 'message', role: 'user', content: 'Hello' }];
  const say = (content) => ({ type: 'message', role: 'assistant', content, delta: true });
  const used = (error) => ({ type: 'tool_result', tool_id: 'run_shell_command__call_1', error });
  const done = [say('All '), say('done.'), { type: 'result', status: 'success', stats: usage }];
  const failed = (message, exitCode) => ({
    stdout: [...start, { type: 'result', status: 'error', error: { message } }],
    exitCode,
  });
  const runs = {
    finishes: { stdout: [...start, say('Let me look.'), used(), ...done] },
    stalls: { stdout: [...start, say('Half way.')], stalls: true },
    crashes: failed('[API Error: Out of order]', 144),
    refused: { stdout: [...start, used({ type: 'policy_violation' }), ...done] },
    signedOut: { stderr: ['Manual authorization is required but the session is non-interactive.'], exitCode: 41 },
    rejected: failed('[API Error: Scripted failure]', 145),
    overQuota: failed('[API Error: Scripted failure]', 173),
  };
  return [
    { when: '^--version', stdout: ['0.72.0'] },
    { when: ' none$', stderr: ['No input provided via stdin.'], exitCode: scenario === 'signedOut' ? 41 : 42 },
    { when: `--resume (?!${SESSION})`, stderr: ['Error resuming session: Invalid session identifier'], exitCode: 42 },
    runs[scenario],
  ];
}

function command(scenario) {
  const runs = {
    finishes: { stdout: ['All done.'] },
    stalls: { stdout: ['Half way.'], stalls: true },
    crashes: { stderr: ['Out of order'], exitCode: 1 },
  };
  return [runs[scenario]];
}

/** Puts a replay of this kind's program on PATH, under the kind's name. Returns its runs: argv, stdin and env. */
export function installReplay(box, kind, scenario) {
  const file = join(box.root, `${kind}.json`);
  writeFiles(box.root, { [`${kind}.json`]: { codex, claude, gemini, command }[kind](scenario) });
  box.install(kind, join(PROJECT, 'test/fakes/replay-cli.mjs'), file);
  const lines = () => (existsSync(`${file}.runs`) ? readFileSync(`${file}.runs`, 'utf8').trim().split('\n') : []);
  return () => lines().map((line) => JSON.parse(line));
}
