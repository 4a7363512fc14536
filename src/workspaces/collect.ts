import { join } from 'node:path';
import { git, isAncestor, splitFields } from '../system/git.ts';
import { commitTree } from '../system/snapshot.ts';
import { snapshotWorkspace, withPathsAsIn } from './files.ts';
import { readHistory, type SideWork } from './history.ts';
import { replayCommit } from './replay.ts';
import { recordOf, stateOf, type Workspace } from './workspace.ts';
import { worktreesOf } from './worktrees.ts';

const COMPARED_COMMITS = 50;

/** What a worker did, as a change to the base. */
export interface Work {
  tree: string;
  /** The commit that the worker went on from in place of the base, and where its edits clash with the base's. */
  restart?: { from: string; conflicts: string[] };
  /** The files of a merge or a rebase that it left half done. */
  unmerged: string[];
  /** The branches, stashes and worktrees whose work is in `tree`. */
  included: string[];
  /** Work that is left out of `tree`, because the folder or newer work has another version of the same files. */
  superseded: Edit[];
}

/** From one commit or tree to another. */
export interface Edit {
  name: string;
  from: string;
  to: string;
}

/** Finds a worker's work wherever it left HEAD. The paths in `unchanged` are ours, and stay as the base has them. */
export async function findWork(workspace: Workspace, base: string, unchanged: readonly string[]): Promise<Work> {
  const { repoPath } = workspace;
  const [record, worktrees] = await Promise.all([recordOf(workspace), worktreesOf(workspace.folder)]);
  const known = record?.known ?? [];
  const leftOut = [...unchanged, ...worktrees.flatMap(({ within }) => within ?? [])];
  const withoutOurs = (tree: string, asIn: string) => withPathsAsIn(repoPath, tree, leftOut, asIn);
  const [{ tree: seen, unmerged }, { side, hidden, ...history }] = await Promise.all([
    snapshotWorkspace(workspace, record?.commit ?? base),
    readHistory(workspace, { base, known, worktrees }),
  ]);
  const files = hidden ? await withPathsAsIn(repoPath, seen, hidden.paths, hidden.commit) : seen;
  const work: Work = { tree: await withoutOurs(files, base), unmerged, included: [], superseded: [] };

  const restartedFrom = history.isUnrelated
    ? await nearerThanBase(repoPath, work.tree, base, known)
    : history.restartedFrom;
  if (restartedFrom) {
    const { tree, conflicts } = await apply(workspace, restartedFrom, await withoutOurs(files, restartedFrom), base);
    work.tree = tree;
    work.restart = { from: restartedFrom, conflicts };
  }
  for (const each of side) {
    const from = each.from ?? (await git(repoPath, ['mktree'], { input: '' }));
    const worktree = each.folder && { repoPath, folder: each.folder, state: join(stateOf(workspace), 'worktree') };
    const to = worktree ? (await snapshotWorkspace(worktree, each.to)).tree : each.to;
    await takeIn(workspace, work, base, each, { name: each.name, from, to: await withoutOurs(to, from) });
  }
  return work;
}

/** The recent commit of the user's that differs from `tree` in the fewest files, unless that is the base. */
async function nearerThanBase(repoPath: string, tree: string, base: string, known: string[]) {
  const listing = ['rev-list', '--ignore-missing', `--max-count=${COMPARED_COMMITS}`, '--stdin'];
  const recent = await git(repoPath, listing, { input: `${[base, ...known].join('\n')}\n` });
  let nearest = { commit: base, files: Number.POSITIVE_INFINITY };
  for (const commit of new Set([base, ...recent.split('\n')])) {
    const files = splitFields(await git(repoPath, ['diff-tree', '-r', '-z', '--name-only', commit, tree])).length;
    if (files < nearest.files) nearest = { commit, files };
  }
  return nearest.commit === base ? undefined : nearest.commit;
}

/** Two versions of one file are two tries at it, and mixing them would make a third that nobody wrote. */
async function takeIn(workspace: Workspace, work: Work, base: string, side: SideWork, edit: Edit): Promise<void> {
  const { repoPath } = workspace;
  const differing = async (from: string, to: string) =>
    new Set(splitFields(await git(repoPath, ['diff-tree', '-r', '-z', '--name-only', from, to])));
  const parted = side.from && (await isAncestor(repoPath, base, side.from)) ? side.from : base;
  const [edited, editedSince, unlike] = await Promise.all([
    differing(edit.from, edit.to),
    differing(parted, work.tree),
    differing(edit.to, work.tree),
  ]);
  const missing = [...edited].filter((path) => unlike.has(path));
  if (missing.length === 0) return;
  const isRival = missing.some((path) => editedSince.has(path));
  const applied = isRival ? undefined : await apply(workspace, edit.from, edit.to, work.tree);
  if (!applied || applied.conflicts.length > 0) work.superseded.push(edit);
  else if (applied.tree !== work.tree) {
    work.tree = applied.tree;
    work.included.push(edit.name);
  }
}

/** Makes the edit from `from` to `to` on `onto`. Each is a commit or a tree. */
async function apply(workspace: Workspace, from: string, to: string, onto: string) {
  const { repoPath } = workspace;
  const commit = (treeish: string, parent?: string) => commitTree(repoPath, `${treeish}^{tree}`, parent, 'Work\n');
  const scratch = { repoPath, folder: join(stateOf(workspace), 'merge') };
  return replayCommit(scratch, await commit(to, await commit(from)), await commit(onto));
}
