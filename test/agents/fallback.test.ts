import { expect, test } from 'vitest';
import { sandbox } from '../support/index.ts';
import { delegated } from '../support/tasks.ts';
import { BROKEN_PROJECT, sumOf } from './support/project.ts';
import { installCli } from './support/real-clis.ts';

const USAGE_LIMIT = { status: 429, error: { type: 'usage_limit_reached', resets_at: 4_102_444_800 } };
const rewrite = (sum) => [{ shell: 'rm sum.js' }, { write: 'sum.js', content: sumOf(sum) }];

test('codex meets a usage limit in the middle of its work, and claude takes over from there', async () => {
  const box = sandbox();
  await installCli(box, 'codex', [{ shell: 'echo half-done > notes.txt' }, USAGE_LIMIT]);
  const next = await installCli(box, 'claude', [{ shell: 'cat notes.txt' }, ...rewrite('a + b'), { text: 'Fixed.' }]);
  box.profile({ worker: ['codex', 'claude'] });

  expect(await delegated(await box.connect(), box.repo(BROKEN_PROJECT))).toMatchObject({
    status: 'VERIFIED',
    choice: 'claude took over from codex, which met a usage limit.',
    diff: { paths: ['notes.txt', 'sum.js'] },
    attempts: [
      { worker: 'codex', reason: 'quota' },
      { worker: 'claude', chosen: true },
    ],
  });
  expect(next.results[0]).toContain('half-done');
  expect(next.said.join()).toContain('codex stopped (quota)');
});

test('the winner of a contest goes on in its own session', async () => {
  const box = sandbox();
  await installCli(box, 'codex', [USAGE_LIMIT]);
  const winner = await installCli(box, 'claude', [...rewrite('a + b'), { text: 'First go.' }]);
  box.profile({ worker: 'codex' });
  const server = await box.connect();
  const card = await delegated(server, box.repo(BROKEN_PROJECT), { workers: ['codex', 'claude'] });
  expect(card).toMatchObject({
    status: 'VERIFIED',
    choice: 'Chose attempt 2 (claude): attempt 1 (codex) stopped (quota).',
  });

  winner.add(...rewrite('b + a'), { text: 'Swapped.' });
  await server.call('task_reply', { jobId: card.id, message: 'Swap them.' });
  const [after] = (await server.call('job_wait', { jobIds: [card.id] })).jobs;
  expect(after).toMatchObject({ status: 'VERIFIED', session: card.session, rounds: 2 });
  expect(JSON.stringify(winner.requests.at(-1))).toContain('First go.');
  // Six turns of 100 tokens, each counted once.
  expect(after.usage.inputTokens).toBe(600);
});
