import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { killSupervisor, sandbox, until, writeFiles } from '../../support/index.ts';
import { controlPlane, released, settled, suiteFile } from '../../support/tasks.ts';

/**
 * Tasks that each write one file, all VERIFIED. The suite fails once two files lie in seats/, writes a line for each
 * run, and waits for as long as the file `hold` exists.
 */
async function ready(files, { turns = [], ...args } = {}) {
  const box = sandbox();
  const [runs, hold] = [join(box.root, 'runs'), join(box.root, 'hold')];
  const check = `echo run >> ${runs}; while test -e ${hold}; do sleep 0.05; done
    test $(ls seats | wc -l) -le 2 || { echo too many seats; exit 1; }`;
  const work = files.map(([path, content], index) => ({
    when: `Task ${index}.`,
    write: { [path]: content ?? `${index}\n` },
  }));
  const project = { 'check.sh': check, 'seats/.keep': '', 'seats/host': '', 'notes.txt': 'a\nb\nc\nd\ne\n' };
  const plane = await controlPlane(box, {
    work: [...turns, ...work],
    files: { ...project, '.dev-triangle/verify.json': suiteFile(['sh check.sh']) },
  });
  const { server, repo } = plane;
  const ids = [];
  for (const index of files.keys()) {
    ids.push((await server.call('task_delegate', { goal: `Task ${index}.`, repoPath: repo, ...args })).job.id);
  }
  for (const id of ids) expect((await released(box, id)).status).toBe('VERIFIED');
  writeFileSync(runs, '');
  return {
    ...plane,
    ids,
    hold,
    runs: () => readFileSync(runs, 'utf8').split('\n').length - 1,
    tips: () => box.git(repo, 'reflog', 'show', '--format=%H', 'main').split('\n'),
    trailers: (key) =>
      box.git(repo, 'log', '--reverse', `--format=%(trailers:key=${key},valueonly)`).split(/\s+/).filter(Boolean),
  };
}

const statuses = ({ jobs }) => jobs.map(({ status }) => status);

test('ready tasks land as one commit each after one run of the suite, and the branch moves once', async () => {
  const { box, repo, server, ids, runs, tips, trailers } = await ready([
    ['a'],
    ['b'],
    ['notes.txt', 'A\nb\nc\nd\ne\n'],
    ['notes.txt', 'a\nb\nc\nd\nE\n'],
  ]);
  expect((await server.call('job_get', { jobId: ids[2] })).job.conflictsWith).toBeUndefined();
  const { exitCode, stdout } = await box.cli(['land', '--all'], { cwd: repo });
  expect([exitCode, stdout.match(/task-\w+/g)]).toEqual([0, ids]);

  const tree = box.git(repo, 'rev-parse', 'main^{tree}');
  expect([runs(), tips().length, trailers('Dev-Triangle-Job')]).toEqual([1, 2, ids]);
  expect(trailers('Dev-Triangle-Tree')).toEqual(ids.map(() => tree));
  expect([readFileSync(join(repo, 'notes.txt'), 'utf8'), box.git(repo, 'status', '--porcelain')]).toEqual([
    'A\nb\nc\nd\nE\n',
    '',
  ]);
  const { job } = await server.call('job_get', { jobId: ids[1] });
  expect(job).toMatchObject({ status: 'LANDED', commit: box.git(repo, 'rev-parse', 'main~2'), checkedTree: tree });
  expect(statuses(await server.call('task_land', { jobIds: ids }))).toEqual(ids.map(() => 'LANDED'));
  expect((await box.cli(['land', '--all'], { cwd: repo })).stdout).toContain('No task is ready');
});

test('a culprit and a conflict hold up nobody, go back to their worker, and wait for a new decision', async () => {
  const turns = [
    { when: 'too many seats', write: { 'seats/b': null, standing: 'b\n' } },
    { when: 'conflicts with it in', write: { 'notes.txt': 'both\n' } },
  ];
  const files = [['seats/a'], ['notes.txt', 'one\n'], ['seats/b'], ['notes.txt', 'two\n'], ['c']];
  const { server, ids, trailers, worker } = await ready(files, { turns });
  const cardOf = async (jobId) => (await server.call('job_get', { jobId })).job;
  expect([(await cardOf(ids[1])).conflictsWith, (await cardOf(ids[3])).conflictsWith]).toEqual([[ids[3]], [ids[1]]]);

  await server.call('task_land', { jobIds: ids });
  expect(trailers('Dev-Triangle-Job')).toEqual([ids[0], ids[1], ids[4]]);
  for (const id of [ids[2], ids[3]]) {
    expect(await settled(server, id)).toMatchObject({
      status: 'VERIFIED',
      rounds: 2,
      warnings: [expect.stringContaining('back to the worker')],
    });
  }
  expect(worker.runs()).toHaveLength(7);
});

test('with no repair left a culprit rests with its failure, and a task that cannot land is only refused', async () => {
  const { server, ids } = await ready([['seats/a'], ['seats/b'], ['c']], { maxRepairs: 0 });
  await server.call('job_cancel', { jobId: ids[2] });
  expect((await server.call('task_land', { jobIds: ids })).jobs).toMatchObject([
    { status: 'LANDED' },
    { status: 'NEEDS_REVIEW', reason: 'checks_failed' },
    { status: 'CANCELLED', code: 'wrong_status' },
  ]);
  expect((await settled(server, ids[1])).checks.failingOutput).toContain('too many seats');
  const accepting = await server.fail('task_land', { jobIds: ids, acceptRisks: ['flaky'] });
  expect(accepting).toMatchObject({ code: 'invalid_arguments', error: expect.stringContaining('for one task') });
});

test("a user's edit holds up only its task, and their commit, a cancel and a kill during the check lose nothing", async () => {
  const { box, repo, server, ids, hold, runs, trailers } = await ready([['a'], ['notes.txt', 'new\n'], ['b'], ['c']]);
  writeFiles(repo, { 'notes.txt': 'mine\n' });
  writeFileSync(hold, '');
  const landing = server.call('task_land', { jobIds: ids });
  await until(() => runs() === 1);
  expect((await server.call('job_get', { jobId: ids[2] })).job.queue).toEqual({ place: 2, waiting: 4 });

  writeFiles(repo, { 'user.txt': 'mine\n' });
  box.git(repo, 'add', 'user.txt');
  box.git(repo, 'commit', '--quiet', '-m', 'Mine');
  await server.call('job_cancel', { jobId: ids[3] });
  await killSupervisor(box, ids[0]);
  rmSync(hold);

  expect(statuses(await landing)).toEqual(['LANDED', 'NEEDS_REVIEW', 'LANDED', 'CANCELLED']);
  expect(trailers('Dev-Triangle-Job')).toEqual([ids[0], ids[2]]);
  expect(box.git(repo, 'status', '--porcelain')).toBe(' M notes.txt');
  expect(['user.txt', 'c'].map((file) => existsSync(join(repo, file)))).toEqual([true, false]);
});

test.each(['prepared', 'committed'])('a batch whose leader is killed as the move is %s lands once', async (moment) => {
  const { box, repo, server, ids, tips, trailers } = await ready([['a'], ['b'], ['c']]);
  const leader = `require('${box.home}/jobs.json').jobs[0].supervision.owner.pid`;
  const hook = `#!/bin/sh
    test "$1" = ${moment} && grep -q refs/heads/main && mkdir ${box.root}/struck || exit 0
    kill -9 $(node -p "${leader}"); test "$1" = committed`;
  writeFileSync(join(repo, '.git/hooks/reference-transaction'), hook, { mode: 0o755 });
  expect(statuses(await server.call('task_land', { repoPath: repo }))).toEqual(['LANDED', 'LANDED', 'LANDED']);
  expect([existsSync(join(box.root, 'struck')), tips().length, trailers('Dev-Triangle-Job')]).toEqual([true, 2, ids]);
  expect(box.git(repo, 'status', '--porcelain')).toBe('');
});

test('a member that a later commit undid, while its leader was dead, is not called LANDED', async () => {
  const { box, repo, server, ids } = await ready([['a'], ['b'], ['c']]);
  const hook = `#!/bin/sh
    test "$1" = committed && grep -q refs/heads/main && mkdir ${box.root}/struck || exit 0
    leader=$(node -p "require('${box.home}/jobs.json').jobs[0].supervision.owner.pid")
    kill -STOP $leader; git rm -q b && git commit -q -m 'Not b'; kill -9 $leader`;
  writeFileSync(join(repo, '.git/hooks/reference-transaction'), hook, { mode: 0o755 });
  expect((await server.call('task_land', { jobIds: ids })).jobs).toMatchObject([
    { status: 'LANDED' },
    { status: 'NEEDS_REVIEW', detail: expect.stringContaining('undid it in b') },
    { status: 'LANDED' },
  ]);
});

test('a task whose commit git has lost stops no other', async () => {
  const { box, repo, server, ids } = await ready([['a'], ['b'], ['c']]);
  box.git(repo, 'update-ref', '-d', `refs/dev-triangle-${ids[2]}`);
  box.git(repo, 'prune', '--expire=now');
  expect(statuses(await server.call('task_land', { jobIds: ids }))).toEqual(['LANDED', 'LANDED', 'VERIFIED']);
});

test('a task that began to land alone, and joins a batch after a kill, keeps the ref that its card describes', async () => {
  const { box, repo, server, ids, hold, runs } = await ready([['a'], ['b']]);
  box.commit(repo, { 'user.txt': 'mine\n' });
  writeFileSync(hold, '');
  await box.cli(['land', ids[0], '--timeout', '0']);
  await until(() => runs() === 1);
  await box.cli(['land', ids[1], '--timeout', '0']);
  await killSupervisor(box, ids[0]);
  rmSync(hold);

  await released(box, ids[0]);
  const card = await settled(server, ids[0]);
  expect(card).toMatchObject({ status: 'LANDED', checkedTree: box.git(repo, 'rev-parse', 'main^{tree}') });
  expect(box.git(repo, 'rev-parse', `${card.ref}^{tree}`)).toBe(card.diff.tree);
});
