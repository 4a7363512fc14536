import { existsSync, lutimesSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { collectGarbage } from '../../src/jobs/gc.ts';
import { planGc } from '../../src/jobs/gc-plan.ts';
import { recordAnswer } from '../../src/jobs/get.ts';
import { currentCard } from '../../src/tasks/card.ts';
import { landTask } from '../../src/tasks/land/request.ts';
import { createWorkspace } from '../../src/workspaces/workspace.ts';
import { sandbox, writeFiles } from '../support/index.ts';
import { FORCED, taskRecord } from '../support/records.ts';

const EVERYTHING = { olderThanMs: 0, unlanded: true };
const SAFE = { olderThanMs: 0, unlanded: false };

/** A repository, and a way to record a task in it with a ref, a patch, a log and a spool. */
function scene() {
  const box = sandbox();
  const runtime = box.runtime();
  const repo = box.repo({ 'a.txt': 'a' });
  const commit = box.git(repo, 'rev-parse', 'HEAD');
  const launchSettings = { maxParallel: 1, environment: {}, keys: [] };
  const add = async (id, status, fields = {}) => {
    const change = { base: commit, commit, tree: 't', files: 1, insertions: 1, deletions: 0, paths: ['a.txt'] };
    const evidence = { outcome: 'passed', tree: 't', commands: [], risks: [] };
    await runtime.store.create(taskRecord(id, { status, repoPath: repo, branch: 'main', change, evidence, ...fields }));
    box.git(repo, 'update-ref', `refs/dev-triangle-${id}`, commit);
    writeFiles(box.home, { [`patches/${id}.patch`]: 'patch', [`logs/${id}/a.log`]: 'log', [`spool/${id}/a/b`]: '' });
  };
  const left = () => ({
    refs: box
      .git(repo, 'for-each-ref', '--format=%(refname)', 'refs/dev-triangle-*')
      .replaceAll('refs/dev-triangle-', '')
      .split('\n')
      .filter(Boolean),
    patches: readdirSync(join(box.home, 'patches')).map((name) => name.replace('.patch', '')),
    logs: readdirSync(join(box.home, 'logs'), { recursive: true })
      .filter((name) => name.endsWith('.log'))
      .map((name) => name.replace(/.a\.log$/, ''))
      .sort(),
  });
  const collect = async (options) => collectGarbage(runtime, await planGc(runtime, options));
  return { box, runtime, repo, commit, launchSettings, add, left, collect };
}

test('gc shows first, removes only with --yes, and keeps what is recent or has not landed', async () => {
  const { box, runtime, add, left } = scene();
  await add('landed', 'LANDED');
  await add('open', 'VERIFIED');
  await add('stopped', 'CANCELLED');
  const before = left();

  expect((await box.cli(['gc', '--yes'])).stderr).toContain('nothing to remove');
  const shown = await box.cli(['gc', '--older-than', '0']);
  expect(shown.stdout).toContain('remove\tlanded\tref\t0\trefs/dev-triangle-landed');
  expect(shown.stdout).toContain('keep\topen\tref');
  expect(shown.stderr).toContain('--yes');
  expect(left()).toEqual(before);

  const done = JSON.parse((await box.cli(['gc', '--older-than', '0', '--yes', '--json'])).stdout);
  expect(done).toMatchObject({ dryRun: false, removed: done.remove, problems: [] });
  expect(left()).toEqual({ refs: ['open', 'stopped'], patches: ['open', 'stopped'], logs: [] });
  expect(readdirSync(join(box.home, 'spool'))).toEqual(['open']);
  const answers = (await runtime.store.getMany(['landed', 'open'])).map((task) => recordAnswer(task, runtime));
  expect((await Promise.all(answers)).map(({ job }) => [job.ref, job.diff.patchPath, job.diff.files])).toEqual([
    [undefined, undefined, 1],
    ['refs/dev-triangle-open', join(box.home, 'patches/open.patch'), 1],
  ]);
  expect((await box.cli(['diff', 'landed'])).stderr).toMatch(/has been removed.*git -C \S+ show/);
});

test('a task whose work was removed no longer offers it', async () => {
  const { box, runtime, add, left, collect } = scene();
  await add('open', 'VERIFIED');
  await add('stopped', 'FAILED');
  await collect(EVERYTHING);
  expect(left()).toEqual({ refs: [], patches: [], logs: [] });
  const tasks = await runtime.store.getMany(['open', 'stopped']);
  const cards = await Promise.all(tasks.map((task) => currentCard(task, runtime)));
  expect(cards).toMatchObject([
    { status: 'CANCELLED', ref: undefined, next: 'Delegate it again.' },
    { status: 'FAILED', ref: undefined, next: 'Delegate it again.' },
  ]);
  await expect(landTask(runtime, { jobId: 'open' }, 0)).rejects.toMatchObject({ code: 'wrong_status' });
  expect((await box.cli(['diff', 'open'])).stderr).toContain('was removed by `gc --unlanded`');
});

test('a job that runs, waits for an answer, is waited for or has changed since the plan is never touched', async () => {
  const { runtime, launchSettings, add, left } = scene();
  await add('awaited', 'VERIFIED');
  await add('queued', 'QUEUED', { supervision: { ...launchSettings, after: ['awaited'] } });
  await add('tidying', 'LANDED', { supervision: launchSettings });
  await add('asking', 'NEEDS_INPUT');
  await add('revived', 'NEEDS_REVIEW');
  const before = left();
  for (const options of [SAFE, EVERYTHING]) {
    await runtime.store.update('revived', () => ({ status: 'NEEDS_REVIEW', ...FORCED }));
    const plan = await planGc(runtime, options);
    await runtime.store.update('revived', () => ({ status: 'VERIFIED', ...FORCED }));
    expect(await collectGarbage(runtime, plan)).toEqual({ removed: [], skipped: ['revived'], problems: [] });
  }
  expect(left()).toEqual(before);
});

test('a job that is taken up just after gc has last looked at it loses nothing of its new run', async () => {
  const { box, runtime, add } = scene();
  await add('task', 'NEEDS_REVIEW');
  await runtime.store.create({ id: 'handoff', kind: 'handoff', provider: 'p', title: 't', status: 'COMPLETED' });
  const old = ['logs/task/a.log', 'logs/handoff/a.log'];
  const reused = ['worktrees/task/work/a.txt', 'logs/task/worker-state/a', 'spool/task/a/b', 'spool/handoff/a/b'];
  const write = (names) => writeFiles(box.home, Object.fromEntries(names.map((name) => [name, 'x'])));
  write([...old, ...reused]);
  const plan = await planGc(runtime, SAFE);

  const fresh = ['logs/task/b.log', 'logs/handoff/b.log', ...reused];
  const get = async (id) => {
    const record = await runtime.store.get(id);
    await runtime.store.update(id, () => ({ status: 'QUEUED', ...FORCED }));
    write(fresh.filter((name) => name.includes(id)));
    return record;
  };
  await collectGarbage({ ...runtime, store: { ...runtime.store, get } }, plan);
  expect([...old, ...fresh].filter((name) => existsSync(join(box.home, name)))).toEqual(fresh);
});

test("a kept work folder stays unless told otherwise, and git's entry for a stored worktree goes with it", async () => {
  const { box, repo, commit, add, collect } = scene();
  await add('kept', 'LANDED', { workspace: { base: 'HEAD', unchanged: [] } });
  await add('stale', 'LANDED');
  const folders = ['kept/work', 'stale/check'].map((name) => join(box.home, 'worktrees', name));
  box.git(repo, 'worktree', 'add', '--quiet', '--detach', folders[0], commit);
  await createWorkspace({ repoPath: repo, folder: folders[1], commit });
  await collect(SAFE);
  expect(folders.map(existsSync)).toEqual([true, false]);
  await collect(EVERYTHING);
  expect(folders.map(existsSync)).toEqual([false, false]);
  expect(box.git(repo, 'worktree', 'list').split('\n')).toHaveLength(1);
});

test("a pull request's work counts as landed once its commit is on the branch", async () => {
  const { box, repo, commit, add, left, collect } = scene();
  const apart = box.git(repo, 'commit-tree', 'HEAD^{tree}', '-p', commit, '-m', 'Apart');
  await add('merged', 'PR_OPENED', { landing: { mode: 'pr', acceptedRisks: [], commit } });
  await add('pending', 'PR_OPENED', { landing: { mode: 'pr', acceptedRisks: [], commit: apart } });
  await collect(SAFE);
  expect(left().refs).toEqual(['pending']);
});

test('what belongs to no job goes by its own age; a link is not followed, and a foreign ref stays', async () => {
  const { box, repo, commit, add, left, collect } = scene();
  await add('landed', 'LANDED');
  box.git(repo, 'update-ref', 'refs/dev-triangle-of-another-home', commit);
  const old = ['answers/old.json', 'cache/old', 'patches/saved.patch', 'logs/dev-triangle.log'];
  writeFiles(box.home, Object.fromEntries([...old, 'cache/new', 'worktrees/new/check/a'].map((name) => [name, 'x'])));
  symlinkSync(repo, join(box.home, 'worktrees/link'), 'junction');
  for (const name of [...old, 'worktrees/link']) lutimesSync(join(box.home, name), 0, 0);

  await collect(SAFE);
  expect(['answers', 'cache', 'worktrees'].map((name) => readdirSync(join(box.home, name)))).toEqual([
    [],
    ['new'],
    ['new'],
  ]);
  expect(left()).toEqual({ refs: ['of-another-home'], patches: ['saved'], logs: ['dev-triangle.log'] });
  expect(existsSync(join(repo, 'a.txt'))).toBe(true);
});

test('a receipt outlives any --older-than, up to 90 days', async () => {
  const { box, collect } = scene();
  for (const days of [89, 91]) {
    writeFiles(box.home, { [`jules-receipts/${days}`]: '{}' });
    lutimesSync(join(box.home, `jules-receipts/${days}`), 0, Date.now() / 1000 - days * 86_400);
  }
  await collect(EVERYTHING);
  expect(readdirSync(join(box.home, 'jules-receipts'))).toEqual(['89']);
});

test('a damaged record, a deleted repository and a ref that has moved do not stop the rest', async () => {
  const { box, runtime, repo, add, left } = scene();
  await add('elsewhere', 'LANDED', { repoPath: box.repo({}, 'deleted') });
  rmSync(join(box.root, 'deleted'), { recursive: true });
  await add('moved', 'LANDED');
  await add('damaged', 'LANDED');
  const ledger = box.ledger();
  ledger.jobs.find(({ id }) => id === 'damaged').maxRepairs = 'many';
  writeFiles(box.home, { 'jobs.json': ledger });

  const plan = await planGc(box.runtime(), SAFE);
  box.git(repo, 'update-ref', 'refs/dev-triangle-moved', box.commit(repo, {}));
  expect((await collectGarbage(runtime, plan)).problems).toEqual([expect.stringContaining('refs/dev-triangle-moved')]);
  expect(left()).toEqual({ refs: ['damaged', 'elsewhere', 'moved'], patches: ['damaged'], logs: ['damaged'] });
});
