import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { configFor, runAgent } from '../providers/run-agent.ts';
import { sandbox, writeFiles } from '../support/index.ts';
import { installCli } from './support/real-clis.ts';

const HOUR_MS = 3_600_000;

async function limitOf(cli, step, prepare = (_box) => {}) {
  const box = sandbox();
  await installCli(box, cli, [step]);
  prepare(box);
  const { ending, limit, detail } = await runAgent(box, configFor(cli));
  expect(ending, detail).toBe('quota');
  return limit;
}

const codexLimit = (ms) => ({ error: { type: 'usage_limit_reached', resets_at: Math.ceil((Date.now() + ms) / 1000) } });

test.each([
  ['codex', 1, codexLimit],
  ['codex', 72, codexLimit],
  ['gemini', 2, (ms) => ({ message: `You exceeded your current quota. Please retry in ${ms / 1000}s.` })],
])('the real %s says that its limit ends in %i h', async (cli, hours, refusal) => {
  const end = Date.now() + hours * HOUR_MS;
  const { resetsAt } = await limitOf(cli, { status: 429, ...refusal(hours * HOUR_MS) });
  expect(Date.parse(resetsAt)).toBeGreaterThanOrEqual(end);
  expect(Date.parse(resetsAt)).toBeLessThan(end + 180_000);
});

test.each([
  ['codex', { status: 429, error: { type: 'insufficient_quota', code: 'insufficient_quota' } }],
  ['claude', { status: 400, message: 'Your credit balance is too low to access the Anthropic API.' }],
])('the real %s tells a spent balance from a limit', async (cli, refusal) => {
  expect(await limitOf(cli, refusal)).toEqual({ isOutOfCredit: true });
});

test("the real claude gives the reset of a subscription's limit", async () => {
  const seconds = Math.ceil((Date.now() + 2 * HOUR_MS) / 1000);
  const headers = {
    'anthropic-ratelimit-unified-status': 'rejected',
    'anthropic-ratelimit-unified-reset': seconds,
    'anthropic-ratelimit-unified-representative-claim': 'five_hour',
  };
  const subscribe = (box) => {
    const { env } = JSON.parse(readFileSync(join(box.userHome, '.claude/settings.json'), 'utf8'));
    const { ANTHROPIC_AUTH_TOKEN: dummy, ...others } = env;
    writeFiles(box.userHome, { '.claude/settings.json': { env: { ...others, CLAUDE_CODE_OAUTH_TOKEN: dummy } } });
  };
  const limit = await limitOf('claude', { status: 429, headers }, subscribe);
  expect(limit).toEqual({ resetsAt: new Date(seconds * 1000).toISOString() });
});
