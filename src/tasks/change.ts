import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { patchOf } from '../../ledger/artifacts.ts';
import type { Change } from '../../ledger/attempt.ts';
import type { TaskRecord } from '../../ledger/task.ts';
import { type HomePaths, jobFolder } from '../base/home.ts';
import { redact } from '../base/redact.ts';
import { clip } from '../base/text.ts';
import { recallCopiedSecrets } from '../checks/running/work-folder.ts';
import { keyOf, workplaceOf } from '../core/attempts.ts';
import { resultOf } from '../core/rounds.ts';
import { git, PATCH_FLAGS, streamGit } from '../system/git.ts';
import { moveOwnRef } from '../system/own-refs.ts';
import type { Runtime } from '../system/runtime.ts';
import { commitTree } from '../system/snapshot.ts';
import { diffTrees } from '../system/tree-diff.ts';
import { locateSecrets } from './patch-secrets.ts';

const LISTED_PATHS = 12;
/** An entry of `--raw` or of `--numstat`. In either, a rename's old name comes before its path. */
const DIFF_ENTRY =
  /(?::\d+ (?<mode>\d+) \w+ \w+ (?:R\d+\0[^\0]+|\w)\0|(?<added>[\d-]+)\t(?<removed>[\d-]+)\t(?:\0[^\0]+\0)?)(?<path>[^\0]+)\0/g;

type Identified = Pick<TaskRecord, 'id' | 'repoPath' | 'title' | 'suite'> &
  Partial<Pick<TaskRecord, 'launchSettings' | 'attempts' | 'chosen' | 'remote'>>;

export function checkoutOf(
  paths: HomePaths,
  id: string,
  purpose: 'work' | 'review' | 'rebase' | 'hooks' | 'open',
): string {
  return join(jobFolder(paths.worktrees, id), purpose);
}

/** Always the same path for one attempt, because agents tie their sessions to it. */
export function workFolderOf(paths: HomePaths, task: TaskRecord): string {
  return checkoutOf(paths, workplaceOf(task), 'work');
}

/** Makes `tree` safe: one commit on `base`, held by the task's ref and written out as a patch. */
export async function storeChange(
  { env, artifacts, team }: Runtime,
  task: Identified,
  base: string,
  tree: string,
): Promise<Change> {
  const { id, repoPath, attempts, chosen } = task;
  const key = attempts ? keyOf({ id, attempts, chosen }) : id;
  const [commit, summary] = await Promise.all([
    commitTree(repoPath, tree, base, `${task.title}\n`),
    summarize(repoPath, base, tree),
    artifacts.write(patchOf(key), patchBetween(repoPath, base, tree)),
    recallCopiedSecrets(repoPath, base, task.suite),
  ]);
  // A member's checkout gets no ref of ours.
  if (!team || task.remote) await moveOwnRef(repoPath, key, commit);
  const secretPlaces = await locateSecrets(artifacts, key, env, task.launchSettings);
  return { base, commit, tree, ...summary, secretPlaces };
}

/** Makes the task's ref and its patch hold the change that its record has. */
export async function restoreChange({ artifacts }: Runtime, task: TaskRecord): Promise<void> {
  const { change } = resultOf(task);
  if (!change) return;
  await artifacts.write(patchOf(keyOf(task)), patchBetween(task.repoPath, change.base, change.tree));
  await moveOwnRef(task.repoPath, keyOf(task), change.commit);
}

/** As storeChange, but undefined when that is what the task already holds. */
export async function storeIfNew(runtime: Runtime, task: TaskRecord, base: string, tree: string) {
  const { change } = resultOf(task);
  return tree === change?.tree && base === change.base ? undefined : storeChange(runtime, task, base, tree);
}

export async function changedPaths(repoPath: string, from: string, to: string): Promise<string[]> {
  return (await diffTrees(repoPath, from, to)).map(({ path }) => path);
}

/** Git's own figures, in which a renamed file is one file. */
async function summarize(repoPath: string, base: string, tree: string) {
  const listed = await git(repoPath, ['diff-tree', '-r', '-z', '-M', '--raw', '--numstat', base, tree]);
  const entries = [...listed.matchAll(DIFF_ENTRY)].map(({ groups = {} }) => groups);
  const rows = entries.filter(({ added }) => added);
  const total = (column: string) => rows.reduce((sum, row) => sum + (Number(row[column]) || 0), 0);
  const paths = rows.map(({ path = '' }) => path);
  const nested = entries.flatMap(({ mode, path = '' }) => (mode === '160000' ? path : []));
  return {
    files: rows.length,
    insertions: total('added'),
    deletions: total('removed'),
    paths: paths.slice(0, LISTED_PATHS).map((path) => clip(redact(path), 200)),
    touchesModel: /\.(sysml|kerml)\0/i.test(listed) || undefined,
    nestedRepositories: nested.length > 0 ? nested.slice(0, LISTED_PATHS) : undefined,
  };
}

/** Ends only once git has succeeded, so that a patch which was cut short is never stored as a whole one. */
export async function* patchBetween(repoPath: string, base: string, tree: string): AsyncGenerator<Buffer> {
  const patch = new PassThrough();
  const args = ['diff-tree', '-r', '-p', '-M', '--binary', ...PATCH_FLAGS, base, tree];
  streamGit(repoPath, args, (output) => pipeline(output, patch, { end: false })).then(
    () => patch.end(),
    (error) => patch.destroy(error),
  );
  yield* patch;
}
