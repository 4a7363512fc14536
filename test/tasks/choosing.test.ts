import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startJules } from '../fakes/jules/index.ts';
import { sandbox, until } from '../support/index.ts';
import { delegated, released, scriptedAgent, settled, storedText, suiteFile } from '../support/tasks.ts';

const sum = (body) => `module.exports = (a, b) => ${body};\n`;
const tests = (...cases) =>
  `const { test } = require('node:test');\nconst { strictEqual } = require('node:assert');\nconst sum = require('../sum.js');\n${cases
    .map(([title, call, expected]) => `test('${title}', () => strictEqual(${call}, ${expected}));\n`)
    .join('')}`;

const PROJECT = {
  'sum.js': sum('a + b'),
  'test/sum.test.js': tests(['numbers', 'sum(1, 2)', 3]),
  '.dev-triangle/verify.json': suiteFile(['node --test']),
};
const FIRST = ['the first as text', 'sum("1", 2)', 3];
const SECOND = ['the second as text', 'sum(1, "2")', 3];
const RIGHT = {
  'sum.js': sum('Number(a) + Number(b)'),
  'test/text.test.js': tests(FIRST, SECOND, ['both', 'sum("1", "2")', 3]),
};
/** It passes the suite and is smaller. One of its tests is for a helper that no other attempt has. */
const WRONG = {
  'sum.js': sum('Number(a) + b'),
  'one.js': 'module.exports = 1;\n',
  'test/text.test.js': tests(['its helper', 'sum(require("../one.js") + "", 2)', 3]),
};
const CHEATING = { 'sum.js': sum('a - b'), 'test/sum.test.js': tests(['numbers', 'sum(1, 2)', -1]) };

/** A scripted worker for each entry of `scripts`. One called NAME sees the key NAME_KEY. */
async function scene(scripts, profile = {}, env = {}) {
  const keyOf = (name) => `${name.toUpperCase()}_KEY`;
  const box = sandbox({
    ...env,
    ...Object.fromEntries(Object.keys(scripts).map((name) => [keyOf(name), `of-${name}-4f9a1c77`])),
  });
  const agents = Object.fromEntries(
    Object.entries(scripts).map(([name, turns]) => [name, scriptedAgent(box, name, turns, [keyOf(name)])]),
  );
  const providers = Object.fromEntries(Object.entries(agents).map(([name, { provider }]) => [name, provider]));
  box.profile({
    worker: Object.keys(scripts)[0],
    verifier: 'none',
    ...profile,
    providers: { ...providers, ...profile.providers },
  });
  const [repo, server] = [box.repo(PROJECT), await box.connect()];
  const start = async (args) =>
    (await server.call('task_delegate', { goal: 'Take text', repoPath: repo, ...args })).job.id;
  const read = async (jobId, part, attempt) => (await server.call('job_read', { jobId, part, attempt })).text;
  const keysSeenBy = (name) =>
    agents[name].runs().flatMap(({ env }) => Object.keys(env).filter((key) => key.endsWith('_KEY')));
  return { box, repo, server, agents, start, read, keysSeenBy };
}

test('of a wrong, a cheating and a right attempt, the right one wins in every order of finishing', async () => {
  const orders = ['012', '021', '102', '120', '201', '210'];
  const held = (write) => orders.map((order) => ({ when: `Order ${order}`, write, hold: order }));
  const { box, server, agents, start } = await scene({ wrong: held(WRONG), cheat: held(CHEATING), right: held(RIGHT) });
  const workers = Object.keys(agents);
  for (const order of orders) {
    const jobId = await start({ goal: `Order ${order}`, workers });
    for (const index of [...order].map(Number)) {
      agents[workers[index]].release(order);
      await until(() =>
        /VERIFIED|NEEDS_REVIEW/.test(box.ledger().jobs.find(({ id }) => id === `${jobId}-${index + 1}`)?.status),
      );
    }
    expect(await settled(server, jobId)).toMatchObject({
      status: 'VERIFIED',
      provider: 'right',
      choice:
        'Chose attempt 3 (right): attempt 2 (cheat) has the risk checks_weakened; attempt 1 (wrong) fails new tests of attempt 3.',
    });
  }
}, 240_000);

test('attempts are blind and stay readable, a stuck one holds nothing up, and another can be chosen and land', async () => {
  const look = 'git log --all --format=%s; git for-each-ref';
  const { box, repo, server, agents, start, read, keysSeenBy } = await scene(
    {
      right: [{ write: RIGHT, print: 'right was here' }, { write: { 'more.txt': 'more' } }],
      wrong: [{ write: WRONG, shell: look }],
      curious: [{ report: 'status: NEEDS_INPUT\n\n## Summary\nWhich base?' }, { write: RIGHT }],
    },
    { maxParallel: 1 },
  );
  const jobId = await start({ workers: ['right', 'wrong', 'curious'] });
  const card = await settled(server, jobId);
  expect(card.attempts).toMatchObject([
    { number: 1, worker: 'right', chosen: true, status: 'VERIFIED', rounds: 1, diff: { files: 2 } },
    { number: 2, chosen: false, status: 'VERIFIED' },
    { number: 3, status: 'NEEDS_INPUT', reason: 'question', detail: 'Which base?' },
  ]);
  expect((await server.call('job_list')).jobs.map(({ id }) => id)).toEqual([jobId]);
  const digest = (await box.cli(['digest', '--json'])).stdout;
  expect(JSON.parse(digest)).toMatchObject({ needsYou: [{ id: jobId }], running: [], other: [] });
  expect(Object.keys(agents).map(keysSeenBy)).toEqual([['RIGHT_KEY'], ['WRONG_KEY'], ['CURIOUS_KEY']]);
  expect(await read(jobId, 'log', 2)).not.toMatch(/Take text|dev-triangle-task|right was here/);
  expect(await read(jobId, 'log')).toContain('right was here');
  expect(await read(jobId, 'checks')).toContain('the second as text');
  expect(await read(jobId, 'patch')).toContain(`+${RIGHT['sum.js']}`);
  expect((await box.cli(['diff', jobId, '--attempt', '2'])).stdout).toContain(`+${WRONG['sum.js']}`);
  expect((await box.cli(['land', `${jobId}-2`])).stderr).toContain(`one attempt of ${jobId}`);

  const reply = async (args) => server.call('task_reply', { jobId, ...args }).then(() => settled(server, jobId));
  // The winner goes on in the folder that its session knows.
  expect(await reply({ message: 'More' })).toMatchObject({ status: 'VERIFIED', diff: { files: 3 } });
  expect(new Set(agents.right.runs().map(({ cwd }) => cwd)).size).toBe(1);
  expect(await reply({ attempt: 3, message: 'Ten' })).toMatchObject({ status: 'VERIFIED', provider: 'curious' });
  expect(agents.curious.runs()[1].prompt).toMatch(/Which base\?\s+Answered: Ten/);
  const stale = await box.cli(['reply', jobId, '--attempt', '2', '--tree', card.diff.tree]);
  expect(stale.stderr).toContain('no longer the one that you saw');
  const chosen = await reply({ attempt: 2, tree: card.attempts[1].diff.tree });
  expect(chosen).toMatchObject({ status: 'VERIFIED', choice: 'You chose attempt 2 (wrong).' });
  expect((await server.call('task_land', { jobId })).job.status).toBe('LANDED');
  expect(box.git(repo, 'rev-parse', 'HEAD^{tree}')).toBe(card.attempts[1].diff.tree);

  await released(box, jobId);
  await box.cli(['gc', '--older-than', '0s', '--yes']);
  expect(box.git(repo, 'for-each-ref', 'refs/dev-triangle-*')).toBe('');
  const left = ['patches', 'worktrees', 'logs'].flatMap((folder) => readdirSync(join(box.home, folder)));
  expect(left.filter((name) => name.startsWith(jobId))).toEqual([]);
});

test('a cancel stops every attempt and keeps its work; after a retry and a kill, only the winner lands', async () => {
  const { box, repo, server, agents, start, read } = await scene(
    { cheat: [{ write: CHEATING, hold: 'go' }], right: [{ write: RIGHT, hold: 'go' }], late: [{ write: WRONG }] },
    { maxParallel: 2 },
  );
  const jobId = await start({ workers: ['cheat', 'right', 'late'], land: 'auto' });
  const haveRun = (times) => until(() => agents.cheat.runs().length === times && agents.right.runs().length === times);
  await haveRun(1);
  const { job } = await server.call('job_cancel', { jobId });
  expect(job.attempts.map(({ status, diff }) => [status, diff?.files])).toEqual([
    ['CANCELLED', 2],
    ['CANCELLED', 2],
    ['CANCELLED', undefined],
  ]);
  expect([await box.runtime().store.running(), agents.late.runs()]).toEqual([[], []]);
  await box.cli(['gc', '--older-than', '0s', '--yes']);
  expect(await read(jobId, 'patch', 2)).toContain(`+${RIGHT['sum.js']}`);

  await box.cli(['retry', jobId]);
  await haveRun(2);
  for (const { supervision } of await box.runtime().store.running())
    if (supervision.owner) process.kill(supervision.owner.pid, 'SIGKILL');
  for (const name of ['cheat', 'right']) agents[name].release('go');
  expect(await settled(server, jobId)).toMatchObject({ status: 'LANDED', provider: 'right' });
  expect(box.git(repo, 'rev-list', '--count', 'HEAD')).toBe('2');
  expect(readFileSync(join(repo, 'sum.js'), 'utf8')).toBe(RIGHT['sum.js']);
  expect(agents.right.runs()).toHaveLength(2);

  // An attempt never lands by itself, so naming one means its task.
  const follower = await start({ worker: 'late', after: [`${jobId}-2`] });
  expect((await server.call('job_cancel', { jobId: follower })).job.after).toEqual([jobId]);
});

test('the next in the list takes over with the kept work and what was learnt, and cannot bury a test that failed', async () => {
  const { 'test/text.test.js': newTests } = RIGHT;
  const { box, repo, server, agents, read, keysSeenBy } = await scene(
    {
      crasher: [{ write: { 'test/text.test.js': newTests }, print: 'crasher was here', exit: 1 }],
      stuck: [{ write: { 'sum.js': WRONG['sum.js'] }, report: 'status: COMPLETED\n\n## Summary\nText is hard.' }],
      last: [{ write: { 'test/text.test.js': tests(FIRST) } }],
      unlisted: [{ write: RIGHT }],
    },
    {
      worker: ['crasher', 'absent', 'Stuck', 'last'],
      providers: { absent: { kind: 'command', command: ['no-such-agent'] } },
    },
  );
  const card = await delegated(server, repo, { maxRepairs: 0 });
  expect(card).toMatchObject({
    status: 'NEEDS_REVIEW',
    reason: 'checks_weakened',
    choice: 'last took over from stuck, which could not repair its change.',
    warnings: [expect.stringContaining('The worker absent is not ready')],
    attempts: [
      { worker: 'crasher', status: 'FAILED', reason: 'worker_failed' },
      { worker: 'stuck', reason: 'checks_failed', diff: { files: 2 } },
      { worker: 'last', chosen: true },
    ],
  });
  expect(agents.last.runs()[0].prompt).toMatch(/crasher stopped[\s\S]*Text is hard[\s\S]*the second as text/);
  expect(Object.keys(agents).map(keysSeenBy)).toEqual([['CRASHER_KEY'], ['STUCK_KEY'], ['LAST_KEY'], []]);
  expect(await read(card.id, 'patch', 1)).not.toContain('Number(a)');
  expect(await read(card.id, 'patch')).toContain('Number(a)');
  const logs = await Promise.all([undefined, 1, 2].map((attempt) => read(card.id, 'log', attempt)));
  expect(logs.map((log) => log.includes('crasher was here'))).toEqual([true, true, false]);
  expect(await storedText(box)).not.toContain('4f9a1c77');
  expect(existsSync(join(box.home, 'worktrees', card.id))).toBe(false);

  // A worker that is asked for by name has nobody behind it.
  expect(await delegated(server, repo, { worker: 'crasher' })).toMatchObject({ status: 'FAILED', provider: 'crasher' });
});

test('a worker in the cloud takes over with the kept patch, and its key reaches no other', async () => {
  const jules = await startJules({ script: { rounds: [{ files: RIGHT }] } });
  onTestFinished(() => jules.close());
  const crasher = [{ write: { 'sum.js': WRONG['sum.js'] }, exit: 1 }];
  const { box, repo, server, keysSeenBy } = await scene({ crasher }, { worker: ['crasher', 'jules'] }, jules.env);
  jules.host(box, repo);
  const { id: jobId, ...card } = await delegated(server, repo);
  expect(card).toMatchObject({ provider: 'jules', reason: 'plan_approval' });
  expect(jules.sessions[0].request.prompt).toContain(`+${WRONG['sum.js']}`);
  expect(keysSeenBy('crasher')).toEqual(['CRASHER_KEY']);
  await server.call('task_reply', { jobId, approvePlan: true });
  expect(await settled(server, jobId)).toMatchObject({ status: 'VERIFIED', diff: { files: 2 } });
});

test('a key that one worker wrote into its change is found after the next has taken over', async () => {
  const login = 'q8Zr4Tn7Wx2Lp9Vb5Kd3Hs6F';
  const box = sandbox({ ACME_LOGIN: login, NEXT_KEY: 'of-next-4f9a1c77' });
  const careless = scriptedAgent(box, 'careless', [{ write: { 'notes.txt': login }, exit: 1 }], ['ACME_LOGIN']);
  const next = scriptedAgent(box, 'next', [{ write: RIGHT }], ['NEXT_KEY']);
  box.profile({ worker: ['careless', 'next'], providers: { careless: careless.provider, next: next.provider } });
  const card = await delegated(await box.connect(), box.repo(PROJECT), { land: 'auto' });
  expect(card).toMatchObject({ provider: 'next', status: 'NEEDS_REVIEW', reason: 'secret_in_patch' });
});

test('a cloud session that lost is stopped once the winner has landed, and a cancel says when one cannot be', async () => {
  const jules = await startJules({ script: { rounds: [{ files: WRONG }] } });
  onTestFinished(() => jules.close());
  const agents = { right: [{ write: RIGHT }], slow: [{ hold: 'never' }] };
  const { box, repo, server, start } = await scene(agents, {}, jules.env);
  jules.host(box, repo);
  const cancelled = await start({ workers: ['jules', 'slow'] });
  const jobId = await start({ workers: ['jules', 'right'], goal: 'Take more text' });
  const sessionOf = (id) =>
    jules.sessions.find(({ request }) => request.prompt.includes('more text') === (id === jobId));
  expect((await settled(server, jobId)).attempts).toMatchObject([{ reason: 'plan_approval' }, { chosen: true }]);
  await released(box, jobId);
  expect(sessionOf(jobId).archived).toBe(false);
  await server.call('task_land', { jobId });
  await released(box, jobId);
  expect(sessionOf(jobId).archived).toBe(true);
  expect((await settled(server, jobId)).attempts).toMatchObject([{ status: 'CANCELLED' }, { status: 'LANDED' }]);

  await until(() => sessionOf(cancelled));
  jules.fault({ on: 'archive', status: 403, times: Infinity });
  await server.call('job_cancel', { jobId: cancelled });
  await released(box, cancelled);
  expect((await settled(server, cancelled)).warnings).toEqual([expect.stringContaining('could not be stopped')]);
});

test('contenders go on with a key that was changed while they waited, and not with work that gc has removed', async () => {
  const { box, repo, server, agents, start } = await scene(
    { one: [{ write: WRONG, hold: 'go' }], two: [{ write: RIGHT, hold: 'go' }] },
    { maxParallel: 1 },
  );
  const discarded = await start({ workers: ['one', 'two'] });
  await until(() => agents.one.runs().length === 1);
  await server.call('job_cancel', { jobId: discarded });
  await box.cli(['gc', '--older-than', '0s', '--unlanded', '--yes']);
  expect(box.git(repo, 'for-each-ref', 'refs/dev-triangle-*')).toBe('');

  const jobId = await start({ workers: ['one', 'two'] });
  await until(() => agents.one.runs().length === 2);
  // As once the task has been given a new value: its contender still names the old one.
  const fingerprints = { TWO_KEY: 'gone' };
  await box.runtime().store.update(`${jobId}-2`, ({ supervision, launchSettings }) => ({
    supervision: { ...supervision, fingerprints },
    launchSettings: { ...launchSettings, fingerprints },
  }));
  agents.one.release('go');
  agents.two.release('go');
  expect(await settled(server, jobId)).toMatchObject({ status: 'VERIFIED', provider: 'two' });

  await server.call('task_reply', { jobId: discarded });
  expect(await settled(server, discarded)).toMatchObject({ status: 'VERIFIED', provider: 'one' });
});
