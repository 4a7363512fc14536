import { expect, onTestFinished, test } from 'vitest';
import { isRunning, until } from '../support/index.ts';
import { PASS } from '../support/tasks.ts';
import { adding, PROJECT_FILES, team, watchPushes } from './support/index.ts';
import { startPostgres } from './support/postgres.ts';

/** Short enough to wait out, and long enough that a busy machine does not lose it unasked. */
const lease = 9;
const ended = ({ pid }) => until(async () => !(await isRunning(pid)));

test('when runners are killed, paused or cut off, another goes on from the last saved step and they do no more', async () => {
  const { member, createRemote, runner, store, atRest } = await team();
  const remotes = ['killed', 'paused', 'cut'].map((name) => createRemote(name, PROJECT_FILES));
  const on = (index) => ({ lease, repos: [remotes[index].url] });
  const [ada, killed, paused, cut] = await Promise.all([
    member('ada'),
    runner('killed', { coder: [adding('a')], reviewer: [{ hold: 'never' }] }, on(0)),
    runner('paused', { coder: [adding('stale', { hold: 'woken' })], reviewer: [PASS] }, on(1)),
    runner('cut', { coder: [adding('c')], reviewer: [PASS] }, { ...on(2), proxied: true }),
  ]);
  const delegate = (index, goal, land) => ada.delegate(goal, { land, repoPath: ada.clone(remotes[index], `${index}`) });
  const ids = [await delegate(0, 'Add a', 'auto'), await delegate(1, 'Add b', 'auto'), await delegate(2, 'Add c')];
  await atRest(ids[2]);
  remotes[2].push({ 'moved.txt': 'Makes it check again' });
  const pushes = remotes.map(watchPushes);
  cut.holdChecks();
  const landing = ada.call('task_land', { jobId: ids[2] });
  const [reviewing, working] = await Promise.all([killed.began('reviewer'), paused.began('coder'), until(cut.checks)]);

  killed.signal('SIGKILL');
  await paused.signalAll('SIGSTOP');
  cut.proxy.stall();
  cut.releaseChecks();
  await ended(reviewing);
  const repos = remotes.map(({ url }) => url);
  const rescuer = await runner('rescuer', { coder: [adding('b')], reviewer: [PASS] }, { repos, lease: 2 * lease });
  await landing;
  const records = await Promise.all(ids.map(atRest));
  expect(records.map(({ status, runner }) => `${status} on ${runner.name}`)).toEqual(
    Array(3).fill('LANDED on rescuer'),
  );
  // Only the turns that were under way, or had yet to come.
  expect([rescuer.agents.coder.runs().length, rescuer.agents.reviewer.runs().length]).toEqual([1, 2]);
  expect((await ada.runners()).map(({ name }) => name)).toEqual(['rescuer']);

  const { cursor } = await store.changes();
  paused.agents.coder.release('woken');
  await paused.signalAll('SIGCONT');
  cut.proxy.resume();
  await Promise.all([paused.ready(2), cut.ready(2), ended(working)]);
  expect((await store.changes(cursor)).changed).toEqual([]);
  expect(pushes.map(({ homes }) => homes())).toEqual(Array(3).fill([rescuer.userHome]));
  const landed = remotes.map(({ git }) => git('show', '--format=', '--name-only', 'main'));
  expect(landed).toEqual(['a.txt', 'b.txt', 'c.txt']);
  expect((await ada.call('job_read', { jobId: ids[1], part: 'patch' })).text).not.toContain('stale');
  expect((await ada.runners()).map(({ name }) => name)).toEqual(['cut', 'paused', 'rescuer']);
});

test('a runner that is cut off ends its agent before its lease is over, and goes on when it is back', async () => {
  const { member, runner } = await team();
  const coder = [{ hold: 'never' }, { write: { 'a.txt': 'a' } }];
  const [ada, one] = await Promise.all([member('ada'), runner('one', { coder }, { lease, proxied: true })]);
  const jobId = await ada.delegate('Write a');
  const agent = await one.began('coder');
  one.proxy.stall();
  await ended(agent);
  expect(await ada.card(jobId)).toMatchObject({ status: 'WORKING' });

  one.proxy.cut();
  one.proxy.resume();
  expect(await ada.settled(jobId)).toMatchObject({ status: 'VERIFIED', rounds: 1 });
});

test('SIGTERM drains a runner, a second hands its jobs on, and a killed one is replaced at once in its home', async () => {
  const { member, runner, remote, store } = await team();
  const coder = [adding('a', { hold: 'a' }), adding('b', { hold: 'b' })];
  const [ada, one] = await Promise.all([member('ada'), runner('one', { coder }, { slots: 2 })]);
  const twin = await one.cli(['runner', '--repo', remote.url]);
  expect(twin).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(`pid ${one.pid}`) });
  const finished = await ada.delegate('Add a');
  await one.began('coder');
  one.signal('SIGTERM');
  await until(async () => (await ada.runners())[0].draining);
  const later = await ada.delegate('Add b', { worker: 'coder', verifier: 'none' });
  one.agents.coder.release('a');
  expect(await one.exited).toEqual({ exitCode: 0 });
  expect((await store.getMany([finished, later])).map(({ status }) => status)).toEqual(['VERIFIED', 'QUEUED']);
  expect(await ada.runners()).toEqual([]);

  // Its lease would outlast this test.
  const restart = async (runs) => {
    const started = await one.startRunner({ lease: 3600 });
    return { ...started, agent: await until(() => one.agents.coder.runs()[runs]) };
  };
  const hurried = await restart(1);
  hurried.signal('SIGTERM');
  await hurried.said('Draining');
  hurried.signal('SIGINT');
  await hurried.exited;
  expect([await isRunning(hurried.agent.pid), await ada.runners()]).toEqual([false, []]);

  const killed = await restart(2);
  killed.signal('SIGKILL');
  await killed.exited;
  await restart(3);
  expect(await isRunning(killed.agent.pid)).toBe(false);
  one.agents.coder.release('b');
  expect(await ada.settled(later)).toMatchObject({ status: 'VERIFIED', rounds: 1 });
});

test('a crash of the database loses nothing acknowledged, and disturbs no agent and no wait', async () => {
  const server = await startPostgres();
  onTestFinished(server.dispose);
  const { member, remote, runner } = await team({ server });
  const coder = [adding('a', { hold: 'go', print: 'Before the crash' }), adding('b'), adding('c')];
  const [ada, bob, one] = await Promise.all([member('ada'), member('bob'), runner('one', { coder }, { slots: 1 })]);
  const working = await ada.delegate('Add a', { land: 'auto' });
  await one.began('coder');
  // A server that has never answered is not waited for.
  await bob.card(working);
  const waiting = bob.settled(working);
  const queued = await ada.delegate('Add b', { land: 'auto' });

  await server.stop('immediate');
  one.agents.coder.release('go');
  const meanwhile = ada.delegate('Add c', { land: 'auto' });
  await server.start();
  expect(await waiting).toMatchObject({ status: 'LANDED' });
  const { jobs } = await bob.call('job_wait', { jobIds: [queued, await meanwhile], until: 'all' });
  expect(jobs).toMatchObject([{ status: 'LANDED' }, { status: 'LANDED' }]);
  expect([one.agents.coder.runs().length, remote.git('rev-list', '--count', 'main')]).toEqual([3, '4']);
  expect((await bob.call('job_read', { jobId: working, part: 'log' })).text).toContain('Before the crash');
});
