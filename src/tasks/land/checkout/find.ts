import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { TaskRecord } from '../../../../ledger/task.ts';
import { exists, ifExists } from '../../../base/files.ts';
import { currentBranch, git, gitFolderOf } from '../../../system/git.ts';

/** By the file that marks each. To abort one of these is to reset the branch or the index, landing and all. */
const OPERATIONS = {
  MERGE_HEAD: 'A merge',
  CHERRY_PICK_HEAD: 'A cherry-pick',
  REVERT_HEAD: 'A revert',
  sequencer: 'A cherry-pick or revert',
  'rebase-apply/applying': '`git am`',
};

/** The folders where the branch is checked out, and why it must not move now, if it must not. */
export async function findCheckouts({ repoPath, branch }: Pick<TaskRecord, 'repoPath' | 'branch'>) {
  const ref = `refs/heads/${branch}`;
  const checkouts: string[] = [];
  let busy: string | undefined;
  for (const entry of (await git(repoPath, ['worktree', 'list', '--porcelain'])).split('\n\n')) {
    const [first = '', ...facts] = entry.split('\n');
    const folder = first.slice('worktree '.length);
    if (!(await exists(join(folder, '.git')))) continue;
    if (facts.includes(`branch ${ref}`)) checkouts.push(folder);
    else if (facts.includes('detached')) busy ??= await rebaseIn(folder, branch);
  }
  // Inside a submodule, git lists its own storage folder in place of the checkout.
  if (checkouts.length === 0) {
    if ((await currentBranch(repoPath)) === branch) checkouts.push(repoPath);
    else busy ??= await rebaseIn(repoPath, branch);
  }
  for (const folder of checkouts) busy ??= await operationIn(folder);
  return { checkouts, busy };
}

async function operationIn(folder: string): Promise<string | undefined> {
  const gitFolder = await gitFolderOf(folder);
  for (const [marker, name] of Object.entries(OPERATIONS)) {
    if (await exists(join(gitFolder, marker))) return `${name} is in progress in ${folder}. Finish or abort it first.`;
  }
  return undefined;
}

async function rebaseIn(folder: string, branch: string | undefined): Promise<string | undefined> {
  const gitFolder = await gitFolderOf(folder).catch(() => undefined);
  for (const state of gitFolder ? ['rebase-merge', 'rebase-apply'] : []) {
    const name = await ifExists(readFile(`${gitFolder}/${state}/head-name`, 'utf8'));
    if (name?.trim() === `refs/heads/${branch}`) return `${branch} is being rebased in ${folder}. Finish that first.`;
  }
  return undefined;
}
