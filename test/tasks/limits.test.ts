import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { killSupervisor, PROJECT, sandbox, until } from '../support/index.ts';
import { BAD_SUM, delegated, GOOD_SUM, NODE_PROJECT, scriptedAgent, settled } from '../support/tasks.ts';

const lines = (...events) => events.map((event) => JSON.stringify(event)).join('\n');
const RESULT = { type: 'result', subtype: 'success', is_error: false };

/** A turn of Claude Code that costs a dollar and a thousand tokens. */
const paid = (sum, more) => ({
  write: { 'sum.js': sum },
  print: lines({ ...RESULT, total_cost_usd: 1, modelUsage: { opus: { inputTokens: 900, outputTokens: 100 } } }),
  ...more,
});
const failing = (count) => Array.from({ length: count }, (_, index) => paid(`${BAD_SUM}// ${index}\n`));

const limited = (resetsAt) => ({
  print: lines(
    { type: 'rate_limit_event', rate_limit_info: { status: 'rejected', resetsAt } },
    { ...RESULT, is_error: true, api_error_status: 429, result: 'Limit reached' },
  ),
  exit: 1,
});
const inSeconds = (seconds) => Math.ceil(Date.now() / 1000) + seconds;

function machine(scripts, profile = {}) {
  const box = sandbox();
  const agents = Object.fromEntries(
    Object.entries(scripts).map(([name, turns]) => [name, scriptedAgent(box, name, turns)]),
  );
  const providers = Object.fromEntries(
    Object.entries(agents).map(([name, { provider }]) => [
      name,
      name === 'silent' ? provider : { ...provider, kind: 'claude' },
    ]),
  );
  const heard = join(box.root, 'heard');
  const notify = [process.execPath, join(PROJECT, 'test/fakes/listener.mjs'), heard, 'listens'];
  const save = (fields) => box.profile({ worker: Object.keys(agents)[0], providers, notify, ...fields });
  save(profile);
  const repo = box.repo(NODE_PROJECT);
  const { store } = box.runtime();
  const cli = async (...args) => (await box.cli(args, { cwd: repo })).stdout;
  // Straight from the ledger, so that looking starts nothing.
  const reaches = (id, fields) =>
    until(async () => {
      const task = await store.get(id);
      return Object.entries(fields).every(([key, value]) => task[key] === value) && task;
    });
  return { box, repo, store, agents, cli, reaches, save, wasNotified: () => existsSync(heard) };
}

test('limits are sat out with no client and no slot, and a reply or a cancel ends the wait', async () => {
  const far = inSeconds(7200);
  const { box, store, agents, cli, reaches, save, wasNotified } = machine(
    { slow: [limited(far), limited(far), paid(GOOD_SUM)] },
    { maxParallel: 1 },
  );
  const waits = (id) => reaches(id, { status: 'QUEUED', reason: 'quota' });
  const first = await cli('delegate', 'First');
  await waits(first);
  // With one slot, this starts only if the first has let go of it.
  const second = await cli('delegate', 'Second');
  await waits(second);
  const { job } = JSON.parse(await cli('show', first, '--json'));
  expect(job).toMatchObject({
    waitsUntil: new Date(far * 1000).toISOString(),
    next: expect.stringMatching(/by itself at/),
  });
  expect(await cli('show', first)).toContain(`dev-triangle retry ${first}`);
  await until(async () => (await store.running()).filter(({ supervision }) => supervision.owner).length === 1);
  expect(wasNotified()).toBe(false);

  // As after a restart. The next command takes the wait up again.
  await killSupervisor(box, first);
  const { provider } = scriptedAgent(box, 'quick', [limited(inSeconds(6)), paid(GOOD_SUM)]);
  save({ maxParallel: 1, worker: 'quick', providers: { quick: { ...provider, kind: 'claude' } } });
  const third = await cli('delegate', 'Third');
  // Its time comes while another task's supervisor keeps the watch. On a slow machine it backs off for a minute.
  const { timeline } = await reaches(third, { status: 'VERIFIED' });
  expect(timeline.map(({ event }) => event).slice(1, 5)).toEqual(['started', 'limited', 'limit_over', 'started']);

  expect(JSON.parse(await cli('cancel', first, '--json')).job.status).toBe('CANCELLED');
  await until(async () => (await store.get(second)).supervision.owner);
  expect(JSON.parse(await cli('retry', second, '--wait', '--json')).job).toMatchObject({
    status: 'VERIFIED',
    rounds: 1,
  });
  expect(agents.slow.runs()).toHaveLength(3);
}, 150_000);

test("a task's budget stops a new round and no check, and goes on for a round or with a new total", async () => {
  const { box, repo, agents } = machine({ coder: [...failing(3), paid(GOOD_SUM)] }, { budget: { task: '1k' } });
  const server = await box.connect();
  const card = await delegated(server, repo);
  expect(card).toMatchObject({
    ...{ status: 'NEEDS_INPUT', reason: 'budget', budget: { tokens: 1000 } },
    ...{ checks: { outcome: 'checks_failed' }, diff: { files: 1 } },
    detail: "The task's budget of 1,000 tokens is reached, with 1,000 tokens spent.",
  });
  const goOn = async (args) => {
    await server.call('task_reply', { jobId: card.id, ...args });
    return settled(server, card.id);
  };
  expect(await goOn()).toMatchObject({ reason: 'budget', usage: { costUsd: 2 } });
  expect(agents.coder.runs()[1].prompt).toContain('Your change fails the checks');
  expect(await goOn({ budget: '$4' })).toMatchObject({ status: 'VERIFIED', budget: { usd: 4 }, usage: { costUsd: 4 } });
  expect((await server.fail('task_delegate', { goal: 'Go', repoPath: repo, budget: '5' })).code).toBe(
    'invalid_arguments',
  );
});

test("the day's budget counts every task, and says whom it cannot measure", async () => {
  const { box, repo, agents, cli, save } = machine(
    { coder: [paid(GOOD_SUM)], silent: [{ write: { 'sum.js': GOOD_SUM } }] },
    { budget: { day: '1 USD' } },
  );
  const server = await box.connect();
  const blind = await delegated(server, repo, { worker: 'silent', budget: '$5' });
  expect(blind).toMatchObject({
    status: 'VERIFIED',
    usage: { costUnknownFor: ['silent'], tokensUnknownFor: ['silent'] },
  });
  expect(blind.warnings.filter((warning) => warning.includes('cannot be measured for silent'))).toHaveLength(2);
  expect(await cli('show', blind.id)).toContain('usage unknown');
  expect(await delegated(server, repo)).toMatchObject({ status: 'VERIFIED' });
  expect(await delegated(server, repo)).toMatchObject({ reason: 'budget', detail: expect.stringMatching(/^Today's/) });
  expect(agents.coder.runs()).toHaveLength(1);
  expect(await cli('digest')).toMatch(
    /at least \$1\.00 in all[\s\S]*Today.*\$1\.00[\s\S]*cannot be measured for silent/,
  );

  save({ budget: { day: '5' } });
  await server.call('task_reply', { jobId: blind.id, message: 'More' });
  expect(await settled(server, blind.id)).toMatchObject({
    reason: 'budget',
    detail: expect.stringMatching(/^Today's budget cannot be read\. The profile/),
  });
});

test('competing attempts share one budget, each counts in stats, and auto goes by that', async () => {
  const scripts = { poor: [paid(BAD_SUM, { hold: 'go' })], good: [paid(GOOD_SUM)], unlisted: [paid(GOOD_SUM)] };
  const { box, repo, agents, cli, reaches, store } = machine(scripts, { worker: ['poor', 'good'] });
  const server = await box.connect();
  const { job } = await server.call('task_delegate', {
    goal: 'Go',
    repoPath: repo,
    workers: ['poor', 'good'],
    budget: '$2',
  });
  await until(() => agents.poor.runs().length);
  await reaches(`${job.id}-2`, { status: 'VERIFIED' });
  agents.poor.release('go');
  const { attempts } = await settled(server, job.id);
  expect(attempts.map(({ reason, status }) => reason ?? status)).toEqual(['budget', 'VERIFIED']);

  const [good, poor] = JSON.parse(await cli('stats', '--json')).workers;
  expect(good).toMatchObject({
    worker: 'good',
    attempts: 1,
    passedFirstTime: { count: 1, of: 1 },
    costUsd: { mean: 1 },
  });
  expect(poor).toMatchObject({ worker: 'poor', attempts: 1, passedFirstTime: { count: 0, of: 1 } });
  expect(await cli('stats')).toMatch(/good +100% 1\/1 +0\/1 +- +1\.0 .* 1K +\$1\.00/);

  const args = { worker: 'auto', requestKey: 'once' };
  const card = await delegated(server, repo, args);
  expect(card).toMatchObject({
    provider: 'good',
    choice: expect.stringMatching(/^auto chose good: .*poor 0 of 1, good 1 of 1/),
  });
  expect(await cli('show', card.id)).toContain(card.choice);
  expect((await store.get(card.id)).fallbacks.map(({ worker }) => worker.name)).toEqual(['poor']);
  expect((await delegated(server, repo, args)).id).toBe(card.id);
});
