import { createWriteStream } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Change, TaskRecord } from '../../ledger/task.ts';
import { replaceFile, uniqueName } from '../base/files.ts';
import { fileName, type HomePaths, jobFolder } from '../base/home.ts';
import { redact } from '../base/redact.ts';
import { clip } from '../base/text.ts';
import { OWN_CHECKOUT } from '../system/checkout.ts';
import { git, PATCH_FLAGS, splitFields, streamGit, tryGit } from '../system/git.ts';
import type { Runtime } from '../system/runtime.ts';
import { commitTree } from '../system/snapshot.ts';
import type { TaskPatch } from './machine.ts';

const LISTED_PATHS = 12;

type Identified = Pick<TaskRecord, 'id' | 'repoPath' | 'title'>;

export function refOf(id: string): string {
  return `refs/dev-triangle/${id}`;
}

export function patchPathOf(paths: HomePaths, id: string): string {
  return join(paths.patches, `${fileName(id)}.patch`);
}

export function checkoutOf(paths: HomePaths, id: string, purpose: 'work' | 'review' | 'rebase'): string {
  return join(jobFolder(paths.worktrees, id), purpose);
}

/** Makes `tree` safe: one commit on `base`, held by the task's ref and written out as a patch. */
export async function storeChange({ paths }: Runtime, task: Identified, base: string, tree: string): Promise<Change> {
  const { repoPath } = task;
  const [commit, summary] = await Promise.all([
    commitTree(repoPath, tree, base, `${task.title}\n`),
    summarize(repoPath, base, tree),
    writePatch(repoPath, base, tree, patchPathOf(paths, task.id)),
  ]);
  await moveOwnRef(repoPath, refOf(task.id), commit);
  return { base, commit, tree, ...summary };
}

/** As storeChange, but undefined when that is what the task already holds. */
export async function storeIfNew(runtime: Runtime, task: TaskRecord, base: string, tree: string) {
  return tree === task.change?.tree && base === task.change.base ? undefined : storeChange(runtime, task, base, tree);
}

/** What was found out about other work says nothing about this. */
export function replacing(change: Change): TaskPatch {
  const forgotten = { evidence: undefined, review: undefined, modelImpact: undefined, landing: undefined };
  return { ...forgotten, change, base: change.base };
}

/** The paths that differ between two commits, and those among them that are new. */
export async function changedPaths(repoPath: string, from: string, to: string) {
  const fields = splitFields(await git(repoPath, ['diff-tree', '-r', '-z', '--name-status', '--no-renames', from, to]));
  const changed = fields.filter((_, index) => index % 2 === 1);
  return { changed, added: changed.filter((_, index) => fields[2 * index] === 'A') };
}

async function summarize(repoPath: string, base: string, tree: string) {
  const fields = splitFields(await git(repoPath, ['diff-tree', '-r', '-z', '--raw', '--numstat', base, tree]));
  // Two raw fields for each file come first, then one line of counts for each.
  const files = fields.length / 3;
  const counts = fields.slice(2 * files).map((line) => /^(\S+)\t(\S+)\t(.*)$/s.exec(line) ?? []);
  const total = (column: number) => counts.reduce((sum, row) => sum + (Number(row[column]) || 0), 0);
  const paths = counts.map((row) => row[3] ?? '');
  const nested = paths.filter((_, index) => /^:\d+ 160000 /.test(fields[2 * index] ?? ''));
  return {
    files,
    insertions: total(1),
    deletions: total(2),
    paths: paths.slice(0, LISTED_PATHS).map((path) => clip(redact(path), 200)),
    touchesModel: paths.some((path) => /\.(sysml|kerml)$/i.test(path)) || undefined,
    nestedRepositories: nested.length > 0 ? nested.slice(0, LISTED_PATHS) : undefined,
  };
}

async function writePatch(repoPath: string, base: string, tree: string, path: string): Promise<void> {
  await mkdir(resolve(path, '..'), { recursive: true });
  const draft = `${path}.${uniqueName()}.tmp`;
  try {
    // Through us, because git's own --output exits 0 on a full disk.
    const args = ['diff-tree', '-r', '-p', '-M', '--binary', ...PATCH_FLAGS, base, tree];
    await streamGit(repoPath, args, (patch) => pipeline(patch, createWriteStream(draft, { mode: 0o600 })));
    await replaceFile(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}

async function moveOwnRef(repoPath: string, ref: string, commit: string): Promise<void> {
  const args = [...OWN_CHECKOUT, 'update-ref', ref, commit];
  if ((await tryGit(repoPath, args)).exitCode === 0) return;
  // Only the task's supervisor writes this ref, so a lock on it was left by one that was killed.
  await rm(resolve(repoPath, await git(repoPath, ['rev-parse', '--git-path', `${ref}.lock`])), { force: true });
  await git(repoPath, args);
}
