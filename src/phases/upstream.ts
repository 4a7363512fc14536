import { join, relative } from 'node:path';
import { TriangleError } from '../base/errors.ts';
import { removePath, uniqueName } from '../base/files.ts';
import { jobFolder } from '../base/home.ts';
import { listPaths } from '../base/text.ts';
import { currentBranch, git, isAncestor, repositoryRoot, splitFields, tryGit } from '../system/git.ts';
import { commitTree, snapshotTree } from '../system/snapshot.ts';
import { fetchBranch, remoteOf } from '../tasks/remote.ts';
import { replayCommit } from '../workspaces/replay.ts';
import type { Workspace } from './workspace.ts';

// A team's tasks land on the remote, and a member's checkout falls behind. What is fetched here moves none of its refs.

/** In a team: where the remote has the branch that is checked out, just now. */
export async function remoteTip({ runtime, root }: Workspace): Promise<string | undefined> {
  const branch = runtime.team && (await currentBranch(root).catch(() => undefined));
  const remote = branch && (await remoteOf(root, branch));
  return remote ? fetchBranch(root, remote, new AbortController().signal) : undefined;
}

/** The remote's tip, unless the member has commits that a worker would lack there. It needs none of `planFiles`. */
export async function startOfSteps(workspace: Workspace, planFiles: readonly string[]): Promise<string | undefined> {
  const tip = await remoteTip(workspace);
  if (!tip) return undefined;
  const repoPath = await repositoryRoot(workspace.root);
  const own = await tryGit(repoPath, ['diff', '--name-only', '--no-renames', '-z', `${tip}...HEAD`, '--']);
  const isPlanOnly = splitFields(own.stdout).every((file) => planFiles.includes(join(repoPath, file)));
  return own.exitCode === 0 && isPlanOnly ? tip : undefined;
}

/** The working tree as a pull would leave it. */
export interface Pulled {
  /** The remote's tip, and what the working tree adds to it. */
  parent: string;
  tree: string;
  /** The working tree as it is. */
  snapshot: string;
}

/** Undefined unless the checkout is behind its team's remote. */
export async function asIfPulled(workspace: Workspace): Promise<Pulled | undefined> {
  const { runtime, root } = workspace;
  const tip = await remoteTip(workspace);
  if (!tip || (await isAncestor(root, tip, 'HEAD'))) return undefined;
  const repoPath = await repositoryRoot(root);
  const [snapshot, fork] = await Promise.all([snapshotTree(repoPath), git(repoPath, ['merge-base', tip, 'HEAD'])]);
  const own = await commitTree(repoPath, snapshot, fork, 'The working tree');
  const scratch = jobFolder(runtime.paths.worktrees, `phase-${uniqueName()}`);
  const replayed = replayCommit({ repoPath, folder: join(scratch, 'rebase') }, own, tip);
  const { tree, conflicts } = await replayed.finally(() => removePath(scratch));
  if (conflicts.length === 0) return { parent: tip, tree, snapshot };
  const paths = listPaths(conflicts.map((file) => relative(root, join(repoPath, file))));
  throw new TriangleError(
    'pull_needed',
    `Your checkout conflicts with what has landed, in ${paths}. Pull, and resolve that.`,
  );
}
