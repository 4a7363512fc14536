import { lstat, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TaskRecord } from '../../../ledger/task.ts';
import { hasCode, messageOf } from '../../base/errors.ts';
import { exists, ifExists } from '../../base/files.ts';
import { currentBranch, git, gitFolderOf, splitFields, tryGit } from '../../system/git.ts';
import { changedPaths } from '../change.ts';
import { listPaths } from '../rebase.ts';
import { removeHalfWritten, undoHalfWritten } from './half-written.ts';
import { isTurnedOn } from './setting.ts';

const INDEX_LOCK_TRIES = 25;

type Target = Pick<TaskRecord, 'repoPath' | 'branch'>;

/** Why moving the branch from `from` to `to` would get in the way of the user's work, if it would. */
export async function whyCheckoutCannotFollow(target: Target, from: string, to: string): Promise<string | undefined> {
  const { holder, detached } = await findCheckouts(target);
  for (const folder of detached) {
    if (await isRebasing(folder, target)) return `${target.branch} is being rebased in ${folder}. Finish that first.`;
  }
  if (!holder) return undefined;
  if (await exists(join(await gitFolderOf(holder), 'MERGE_HEAD'))) {
    return `A merge is in progress in ${holder}. Finish or abort it first.`;
  }
  const [{ changed, added }, status] = await Promise.all([
    changedPaths(holder, from, to),
    git(holder, ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=no']),
  ]);
  const edited = new Set(splitFields(status).map((entry) => entry.slice(3)));
  const overlapping = changed.filter((path) => edited.has(path));
  // git itself would overwrite an ignored file, such as the user's .env.
  for (const path of await withoutRespelled(holder, added, changed)) {
    if (await isInTheWay(holder, path, changed)) overlapping.push(path);
  }
  if (overlapping.length === 0) return undefined;
  return `Uncommitted edits in ${holder} overlap the change: ${listPaths(overlapping)}. Commit or stash them.`;
}

/** Updates the files that the landing changed, and no others. Safe to repeat. Returns the problem, if there is one. */
export async function bringCheckoutForward(target: Target, from: string, to: string, tip: string) {
  const { holder } = await findCheckouts(target);
  if (!holder) return undefined;
  if (tip !== to) {
    const behind = splitFields(await git(holder, ['diff-index', '--cached', '--name-only', '-z', tip]));
    const { changed: landed } = await changedPaths(holder, from, to);
    if (!behind.some((path) => landed.includes(path))) return undefined;
  }
  let problem = await updateFiles(holder, from, to);
  if (problem && (await removeHalfWritten(holder, from, to))) problem = await updateFiles(holder, from, to);
  if (!problem) return undefined;
  const lost = await undoHalfWritten(holder, from, to);
  const advice =
    lost.length > 0 ? ` Then restore ${listPaths(lost)}, which git deleted and could not write again.` : '';
  return `The checkout ${holder} could not be updated: ${problem}${advice}`;
}

async function updateFiles(holder: string, from: string, to: string): Promise<string | undefined> {
  for (let tries = 1; ; tries++) {
    await tryGit(holder, ['update-index', '-q', '--refresh']);
    try {
      await git(holder, ['read-tree', '-m', '-u', '--no-recurse-submodules', from, to]);
      return undefined;
    } catch (error) {
      // A full disk is no conflict: the supervisor waits for room, and repeats the step.
      if (!hasCode(error, 'git_failed')) throw error;
      // An editor's own git holds the index for moments at a time.
      if (!messageOf(error).includes('index.lock') || tries === INDEX_LOCK_TRIES) return messageOf(error);
    }
    await sleep(200);
  }
}

async function findCheckouts({ repoPath, branch }: Target) {
  const entries = (await git(repoPath, ['worktree', 'list', '--porcelain']))
    .split('\n\n')
    .map((text) => text.split('\n'));
  const folders = async (line: string) => {
    const listed = entries
      .filter((lines) => lines.includes(line))
      .map(([first = '']) => first.slice('worktree '.length));
    const present = await Promise.all(listed.map((folder) => exists(join(folder, '.git'))));
    return listed.filter((_, index) => present[index]);
  };
  const [holder] = await folders(`branch refs/heads/${branch}`);
  // Inside a submodule, git lists its own storage folder in place of the checkout.
  const isHere = !holder && (await currentBranch(repoPath)) === branch;
  return { holder: isHere ? repoPath : holder, detached: holder || isHere ? [] : await folders('detached') };
}

async function isRebasing(folder: string, { branch }: Target): Promise<boolean> {
  const gitFolder = await gitFolderOf(folder).catch(() => undefined);
  for (const state of gitFolder ? ['rebase-merge', 'rebase-apply'] : []) {
    const name = await ifExists(readFile(`${gitFolder}/${state}/head-name`, 'utf8'));
    if (name?.trim() === `refs/heads/${branch}`) return true;
  }
  return false;
}

/** Where case is ignored, a file that is renamed from Button.js to button.js would seem to be in its own way. */
async function withoutRespelled(holder: string, added: string[], changed: string[]): Promise<string[]> {
  if (added.length === 0 || !(await isTurnedOn(holder, 'core.ignoreCase'))) return added;
  const isAdded = new Set(added);
  const tracked = new Set(changed.filter((path) => !isAdded.has(path)).map((path) => path.toLowerCase()));
  return added.filter((path) => !tracked.has(path.toLowerCase()));
}

/** Whether something of the user's is where the new file, or one of its folders, has to go. */
async function isInTheWay(holder: string, path: string, changed: string[]): Promise<boolean> {
  const parts = path.split('/');
  for (let depth = 1; depth <= parts.length; depth++) {
    const place = parts.slice(0, depth).join('/');
    const found = await ifExists(lstat(join(holder, place)));
    if (!found) return false;
    if (place !== path && !found.isDirectory()) return !changed.includes(place);
    if (place === path && found.isDirectory()) {
      return (await git(holder, ['--literal-pathspecs', 'ls-files', '--others', '--', path])) !== '';
    }
  }
  return true;
}
