import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isRunning, sandbox, until, writeFiles } from '../support/index.ts';
import { BAD_SUM, GOOD_SUM, PASS } from '../support/tasks.ts';
import { adding, PROJECT_FILES, team } from './support/index.ts';

/** Every file of a checkout, with its refs, its index and its objects. */
function contentsOf(folder) {
  const paths = readdirSync(folder, { recursive: true }).filter((path) => statSync(join(folder, path)).isFile());
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(folder, path), 'latin1')]));
}

test('one member delegates, another follows, answers and lands, and no checkout is touched', async () => {
  const { member, remote, runner, atRest } = await team();
  const coder = [
    { print: 'Reading sum.js', hold: 'read', report: 'status: NEEDS_INPUT\n\n## Summary\nWhich base?' },
    { write: { 'sum.js': GOOD_SUM }, print: 'Changed sum.js' },
  ];
  const reviewer = [{ report: 'verdict: fail\n\n## Summary\nIt lacks a comment.' }];
  const [ada, bob, one] = await Promise.all([member('ada'), member('bob'), runner('one', { coder, reviewer })]);
  writeFiles(ada.repo, { 'sum.js': BAD_SUM, 'notes.txt': 'Mine' });
  const [checkouts, base] = [[ada.repo, bob.repo].map(contentsOf), remote.git('rev-parse', 'main')];

  const jobId = await ada.delegate('Take text', { maxRepairs: 0 });
  await one.began('coder');
  const following = bob.cli(['logs', jobId, '--follow']);
  let followed = '';
  following.stdout.on('data', (text) => (followed += text));
  await until(() => followed.includes('Reading sum.js'));
  expect(await bob.card(jobId)).toMatchObject({ status: 'WORKING', provider: 'coder', verifier: 'reviewer' });
  one.agents.coder.release('read');
  expect((await following).exitCode).toBe(0);
  expect(await bob.settled(jobId)).toMatchObject({ status: 'NEEDS_INPUT', reason: 'question' });

  await bob.call('task_reply', { jobId, message: 'Base ten' });
  const card = await ada.settled(jobId);
  expect(card).toMatchObject({ checks: { outcome: 'passed' }, verdict: 'fail', risks: ['verifier_rejected'] });
  expect(one.agents.coder.runs()[1].prompt).toContain('Base ten');
  expect(readFileSync(card.diff.patchPath, 'utf8')).toContain('+module.exports = (a, b) => Number(a)');
  const read = async (part) => (await bob.call('job_read', { jobId, part })).text;
  expect(await Promise.all(['patch', 'log', 'checks', 'report'].map(read))).toEqual(
    ['Number(a)', 'Changed sum.js', 'check.sh', 'It lacks a comment'].map((text) => expect.stringContaining(text)),
  );
  // Work that nobody has accepted is not published, under any name.
  expect(remote.git('for-each-ref', '--format=%(refname) %(objectname)')).toBe(`refs/heads/main ${base}`);

  await bob.fail('task_land', { jobId });
  const { job } = await bob.call('task_land', { jobId, acceptRisks: card.risks });
  expect(job).toMatchObject({ status: 'LANDED', commit: remote.git('rev-parse', 'main') });
  expect(remote.git('log', '-1', '--format=%an %P %T%n%(trailers)')).toBe(
    `ada ${base} ${card.diff.tree}\nDev-Triangle-Job: ${jobId}\nDev-Triangle-Tree: ${card.diff.tree}\nDev-Triangle-Accepted-Risks: verifier_rejected`,
  );
  const { timeline, landing } = await atRest(jobId);
  const people = timeline.filter(({ by }) => by).map(({ event, by }) => `${event} by ${by}`);
  expect([people, landing.acceptedRisks]).toEqual([['create by ada', 'reply by bob', 'land by bob'], card.risks]);
  expect((await ada.card(jobId)).people).toEqual({
    delegated: 'ada',
    answered: ['bob'],
    accepted: 'bob',
    landed: 'bob',
  });
  await one.said(`${jobId} is LANDED`);
  expect([ada.repo, bob.repo].map(contentsOf)).toEqual(checkouts);
});

test('a base that is not pushed is refused, and a working tree is verified on a runner as it stands', async () => {
  const { member, runner, store } = await team();
  const [ada] = await Promise.all([member('ada'), runner('one', { coder: [adding('a')] })]);
  ada.commit(ada.repo, { 'local.txt': 'Only here' });
  expect(await ada.fail('task_delegate', { goal: 'Add a', repoPath: ada.repo })).toMatchObject({ code: 'push_needed' });
  const alone = sandbox().repo(PROJECT_FILES);
  expect(await ada.fail('task_delegate', { goal: 'Add a', repoPath: alone })).toMatchObject({ code: 'no_remote' });
  expect(await store.list()).toEqual([]);

  ada.git(ada.repo, 'push', '--quiet');
  const jobId = await ada.delegate('Add a');
  const { jobs } = await ada.call('job_wait', { repoPath: ada.repo });
  expect(jobs).toMatchObject([
    { id: jobId, status: 'VERIFIED', diff: { base: ada.git(ada.repo, 'rev-parse', 'HEAD') } },
  ]);

  writeFiles(ada.repo, { 'sum.js': BAD_SUM });
  const { job } = await ada.call('task_verify', { repoPath: ada.repo });
  expect(await ada.settled(job.id)).toMatchObject({ status: 'NEEDS_REVIEW', reason: 'checks_failed' });
  expect((await ada.call('job_read', { jobId: job.id, part: 'checks' })).text).toContain('one and two make three');
  expect(ada.git(ada.repo, 'for-each-ref', 'refs/dev-triangle')).toBe('');
});

test('a task waits, and says for what, until a runner offers its repository, its agents and a slot', async () => {
  const { member, remote, createRemote, runner, store } = await team();
  const other = createRemote('other', PROJECT_FILES);
  const [ada, bob] = await Promise.all([member('ada'), member('bob', { from: other })]);
  const roles = { worker: 'coder', verifier: 'none' };
  const waiting = (lack) => ({ status: 'QUEUED', detail: expect.stringContaining(lack) });
  const foreign = await bob.delegate('Add foreign', roles);
  expect(await bob.card(foreign)).toMatchObject(waiting('No runner is connected'));

  const held = ['a', 'b', 'c'].map((name) => adding(name, { hold: name }));
  const narrow = await runner('narrow', { coder: held }, { slots: 2 });
  const reviewed = await ada.delegate('Add reviewed', { ...roles, verifier: 'reviewer' });
  const ids = [await ada.delegate('Add a'), await ada.delegate('Add b'), await ada.delegate('Add c')];
  await Promise.all([narrow.began('coder', 'Add a'), narrow.began('coder', 'Add b')]);
  expect(await bob.card(foreign)).toMatchObject(waiting('No runner allows'));
  expect(await bob.card(reviewed)).toMatchObject(waiting('the provider reviewer'));
  expect(await bob.runners()).toMatchObject([
    { name: 'narrow', member: 'ada', slots: 2, busy: 2, workers: ['coder'], draining: false },
  ]);

  const [careful, elsewhere] = await Promise.all([
    runner('careful', { coder: [adding('reviewed', { hold: 'go' })], reviewer: [PASS] }, { slots: 1 }),
    runner('elsewhere', { coder: [adding('foreign')] }, { role: 'bob', repos: [bob.repo] }),
  ]);
  await careful.began('coder');
  expect(await bob.settled(foreign)).toMatchObject({ status: 'VERIFIED' });
  // One runner has slots free, but not for this repository.
  expect((await store.get(ids[2])).status).toBe('QUEUED');

  narrow.agents.coder.release('a');
  await narrow.began('coder', 'Add c');
  for (const hold of ['b', 'c']) narrow.agents.coder.release(hold);
  careful.agents.coder.release('go');
  const { jobs } = await bob.call('job_wait', { jobIds: [reviewed, ...ids], until: 'all' });
  expect(jobs.map(({ status }) => status)).toEqual(Array(4).fill('VERIFIED'));
  expect([narrow, careful, elsewhere].map(({ agents }) => agents.coder.runs().length)).toEqual([3, 1, 1]);
  expect(readdirSync(join(narrow.home, 'mirrors'), { recursive: true }).join()).not.toContain('other');
  expect((await ada.call('job_list', { repoPath: ada.repo })).jobs.map(({ id }) => id)).toEqual([reviewed, ...ids]);
  expect(remote.git('rev-list', '--count', '--all')).toBe('1');
});

test('a cancel reaches the runner and keeps the work, and another runner takes that up', async () => {
  const { member, remote, runner, atRest } = await team();
  const first = await runner('first', { coder: [adding('a', { hold: 'never' })] });
  const [ada, bob] = await Promise.all([member('ada'), member('bob')]);
  const jobId = await ada.delegate('Add a');
  const { pid } = await first.began('coder');
  expect(await isRunning(pid)).toBe(true);

  expect((await bob.call('job_cancel', { jobId })).job).toMatchObject({ status: 'CANCELLED' });
  expect(await isRunning(pid)).toBe(false);
  expect((await atRest(jobId)).timeline.at(-1)).toMatchObject({ event: 'cancel', by: 'bob' });
  expect((await ada.call('job_read', { jobId, part: 'patch' })).text).toContain('+++ b/a.txt');

  first.signal('SIGTERM');
  await Promise.all([first.exited, runner('second', { coder: [{ shell: 'cp a.txt b.txt' }] })]);
  await ada.call('task_reply', { jobId, message: 'Go on' });
  expect(await ada.settled(jobId)).toMatchObject({ status: 'VERIFIED', diff: { paths: ['a.txt', 'b.txt'] } });
  await ada.call('task_land', { jobId });
  expect(remote.git('show', 'main:b.txt')).toBe('a');
});

test('workers on different runners compete for one task, and one takes over from another that crashed', async () => {
  const { member, remote, runner } = await team();
  const [ada, left, right] = await Promise.all([
    member('ada'),
    runner('left', { shaky: [{ when: 'Compete', write: { 'sum.js': BAD_SUM } }, adding('half', { exit: 1 })] }),
    runner('right', {
      steady: [{ when: 'Compete', write: { 'sum.js': GOOD_SUM } }, adding('half', { write: { 'rest.txt': 'x' } })],
    }),
  ]);
  const contest = await ada.delegate('Compete', { workers: ['shaky', 'steady'], maxRepairs: 0 });
  const unused = { kind: 'command', command: ['false'] };
  ada.profile({ worker: ['shaky', 'steady'], providers: { shaky: unused, steady: unused } });
  const relay = await ada.delegate('Add half');

  expect(await ada.settled(contest)).toMatchObject({ status: 'VERIFIED', provider: 'steady' });
  expect((await ada.call('job_read', { jobId: contest, part: 'patch', attempt: 1 })).text).toContain('a - b');
  expect(await ada.settled(relay)).toMatchObject({
    status: 'VERIFIED',
    choice: 'steady took over from shaky, which crashed.',
    diff: { paths: ['half.txt', 'rest.txt'] },
  });
  expect([left.agents.shaky.runs().length, right.agents.steady.runs().length]).toEqual([2, 2]);
  await ada.call('task_land', { jobIds: [contest, relay] });
  expect([remote.git('show', 'main:sum.js'), remote.git('show', 'main:half.txt')]).toEqual([GOOD_SUM.trim(), 'half']);
});
