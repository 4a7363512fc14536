import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { TaskRecord } from '../../../../ledger/task.ts';
import { readUntrusted } from '../../../base/files.ts';
import { endSurvivors } from '../../../checks/running/run-commands.ts';
import { prepareWorkFolder } from '../../../checks/running/work-folder.ts';
import { findSuite } from '../../../checks/suites/suite.ts';
import type { Claim } from '../../../scheduler/supervise.ts';
import { git } from '../../../system/git.ts';
import { commitTree } from '../../../system/snapshot.ts';
import { snapshotWorkspace, withinAny, withPathsAsIn } from '../../../workspaces/files.ts';
import { writeGitFolder } from '../../../workspaces/git-folder.ts';
import { readSource } from '../../../workspaces/source.ts';
import { createWorkspace, discardWorkspace, resetWorkspace } from '../../../workspaces/workspace.ts';
import { changedPaths, checkoutOf } from '../../change.ts';
import { headBranchOf } from '../../pull-request/head.ts';
import type { Draft } from '../draft.ts';
import type { Place } from '../message/compose.ts';
import { hooksAsAtTip } from './as-at-tip.ts';
import type { Hooks } from './find.ts';
import { installHooks } from './install.ts';
import { type Failure, type HookPlace, runHook } from './run.ts';

const MESSAGE_FILE = '.git/COMMIT_EDITMSG';
const MAX_MESSAGE_BYTES = 2 ** 20;

/** A failure of `commit-msg` has the message that it was about. */
type Passed = Draft | (Failure & { message?: string });

interface Stage extends HookPlace {
  branch: string | undefined;
  /** The commit that HEAD is at. */
  head: string;
  asAtTip(tree: string): Promise<string>;
  /** What the suite's `copy` and `setup` put there, and no commit may get. */
  unchanged: string[];
}

/** Puts a change and its message through the hooks, as `git commit` would, in a workspace that is then thrown away. */
export async function passHooks(
  claim: Claim,
  task: TaskRecord,
  hooks: Hooks,
  { tip, parent, tree, messages }: Place & { messages: string[] },
): Promise<Passed> {
  const { runtime, jobId, signal } = claim;
  const { repoPath } = task;
  const folder = checkoutOf(runtime.paths, jobId, 'hooks');
  const branch = task.landing?.mode === 'pr' ? headBranchOf(task) : task.branch;
  const [suite, asAtTip] = await Promise.all([findSuite(repoPath, tip, task.suite), hooksAsAtTip(hooks)]);
  const [before, seen] = await Promise.all([asAtTip(parent), asAtTip(tree)]);
  const head = before === parent ? parent : await commitTree(repoPath, before, parent, 'Restore the hooks\n');

  await endSurvivors(runtime, jobId);
  try {
    await createWorkspace({ repoPath, folder, commit: await commitTree(repoPath, seen, head, 'Stage\n') });
    const setUp = { repoPath, base: tip, folder, suite: task.suite, jobId, signal };
    const { unchanged, problem } = await prepareWorkFolder(runtime, setUp);
    const stage = { claim, hooks, taskId: task.id, folder, suite, branch, head, asAtTip, unchanged };
    const staged = hooks.names.includes('pre-commit') ? await passPreCommit(stage, tree) : tree;
    const result = typeof staged === 'string' ? await passCommitMsg(stage, staged, messages) : staged;
    if (!('hook' in result) || !problem) return result;
    const trouble = result.trouble ?? 'failed in a workspace that could not be set up';
    return { ...result, trouble, output: `${result.output}\n${problem}` };
  } finally {
    await discardWorkspace(folder, runtime.logDefect).catch(runtime.logDefect);
  }
}

/** The tree as the hook leaves it. A formatter may fail because it has rewritten files, so that gets a second run. */
async function passPreCommit(stage: Stage, tree: string, isSecondRun = false): Promise<string | Failure> {
  const commit = await putOnStage(stage, tree);
  const failure = await runHook(stage, 'pre-commit');
  if (failure && (failure.trouble || isSecondRun)) return failure;
  const rewritten = await withRewrites(stage, tree, commit);
  if (!failure) return rewritten;
  return rewritten === tree ? failure : passPreCommit(stage, rewritten, true);
}

/** The first of the messages that the hook takes, as it leaves it. */
async function passCommitMsg(stage: Stage, tree: string, [message = '', ...others]: string[]): Promise<Passed> {
  if (!stage.hooks.names.includes('commit-msg')) return { tree, message };
  await putOnStage(stage, tree);
  const path = join(stage.folder, MESSAGE_FILE);
  await writeFile(path, `${message}\n`, { flag: 'wx' });
  const failure = await runHook(stage, 'commit-msg', MESSAGE_FILE);
  if (failure && !failure.trouble && others.length > 0) return passCommitMsg(stage, tree, others);
  if (failure) return { ...failure, message };
  const input = (await readUntrusted(path, MAX_MESSAGE_BYTES)) ?? '';
  return { tree, message: (await git(stage.hooks.repoPath, ['stripspace'], { input })) || message };
}

/** Has `tree` staged under a new git directory, which undoes whatever ran there before. Returns a commit of it. */
async function putOnStage({ hooks, folder, branch, head, asAtTip }: Stage, tree: string): Promise<string> {
  const { repoPath } = hooks;
  const commit = await commitTree(repoPath, await asAtTip(tree), head, 'Stage\n');
  await resetWorkspace({ repoPath, folder, commit });
  await writeGitFolder(join(folder, '.git'), await readSource(repoPath), { commit: head, branch });
  await installHooks(hooks, folder);
  return commit;
}

/** `tree` with what the hook did to the files of the change, and with any other file that it staged. */
async function withRewrites({ hooks, folder, head, asAtTip, unchanged }: Stage, tree: string, commit: string) {
  const { repoPath } = hooks;
  const left = await snapshotWorkspace({ repoPath, folder }, commit);
  const [edited, change, restored] = await Promise.all([
    changedPaths(repoPath, commit, await asAtTip(left.tree)),
    changedPaths(repoPath, head, commit),
    changedPaths(repoPath, tree, commit),
  ]);
  const isTaken = withinAny([...change, ...left.staged]);
  // The hook saw the tip's version of these, so an edit of it says nothing about the change's.
  const isLeftOut = withinAny([...restored, ...unchanged]);
  const paths = edited.filter((path) => isTaken(path) && !isLeftOut(path));
  return withPathsAsIn(repoPath, tree, paths, left.tree);
}
