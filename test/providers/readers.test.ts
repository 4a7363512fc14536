import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { CLOUD_KINDS, loadLocalAgent, PROVIDER_KINDS } from '../../src/providers/registry.ts';
import { configFor } from './run-agent.ts';

async function read(kind, { stdout = [], stderr = [] }, exitCode) {
  const reader = (await loadLocalAgent(kind)).reader({ config: configFor(kind), env: {} });
  for (const line of stderr) reader.line('stderr', line);
  for (const line of stdout) reader.line('stdout', typeof line === 'string' ? line : JSON.stringify(line));
  return reader.outcome(exitCode);
}

describe.each(PROVIDER_KINDS.filter((kind) => ![...CLOUD_KINDS, 'command'].includes(kind)))('%s', (kind) => {
  test('exit 0 without a last event is no success, whatever else is printed', () => {
    const key = fc.constantFrom('type', 'event', 'result', 'item', 'message', 'usage', 'error');
    const value = fc.oneof(
      fc.constantFrom('result', 'assistant', 'init', 'item.completed'),
      fc.jsonValue({ maxDepth: 2 }),
    );
    const lines = fc.array(fc.oneof(fc.string(), fc.dictionary(key, value)));
    return fc.assert(
      fc.asyncProperty(lines, async (stdout) => {
        expect(await read(kind, { stdout }, 0)).toMatchObject({ ending: 'failed' });
      }),
      { seed: 1, numRuns: 30 },
    );
  });

  test('an earlier warning about limits or keys does not explain a crash', async () => {
    const stderr = ['Using the API key from your settings', 'Rate limit: retrying', 'Error: the disk is gone'];
    expect(await read(kind, { stderr }, 1)).toMatchObject({
      ending: 'failed',
      detail: expect.stringContaining('disk'),
    });
  });
});

test('a model that talks of quotas and sign-ins has not run into them', async () => {
  const text = 'Authentication required: fixed the 401 and the 429 quota error.';
  const stdout = [{ type: 'item.completed', item: { type: 'agent_message', text } }, { type: 'turn.completed' }];
  expect(await read('codex', { stdout }, 0)).toMatchObject({ ending: 'finished', finalMessage: text });
});

test('Codex has not finished where its sandbox could run no command', async () => {
  const item = {
    type: 'command_execution',
    status: 'failed',
    aggregated_output: 'bwrap: Creating new namespace failed',
  };
  const outcome = await read('codex', { stdout: [{ type: 'item.completed', item }, { type: 'turn.completed' }] }, 0);
  expect(outcome).toMatchObject({ ending: 'refused', detail: expect.stringContaining('sandbox cannot start') });
});

test('a message that arrives in pieces is bounded, and a secret split between two is redacted', async () => {
  const pieces = [...Array(500).fill('word '.repeat(100)), ' ghp_', 'a1B2'.repeat(9)];
  const stdout = pieces.map((content) => ({ type: 'message', role: 'assistant', content }));
  const { finalMessage } = await read('gemini', { stdout }, undefined);
  expect(finalMessage.length).toBeLessThanOrEqual(8000);
  expect(finalMessage).toMatch(/word +\[REDACTED\]$/);
});

test("the end of any program's output does not start with half a secret", async () => {
  const secret = ['ghp', 'a1B2'.repeat(9)].join('_');
  const printed = { stdout: [`${secret} ${'.'.repeat(1975)}`], stderr: [`${secret} ${'.'.repeat(475)}`] };
  expect(JSON.stringify(await read('command', printed, 1))).not.toContain('a1B2');
});
