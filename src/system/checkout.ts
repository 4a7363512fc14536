import { chmod, mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { hasCode } from '../base/errors.ts';
import { exists, ifExists, isInside } from '../base/files.ts';
import { git, gitLinkOf, splitFields, tryGit } from './git.ts';

/** The user's hooks are for the user's own commands, and a sparse checkout would hide files from a check. */
export const OWN_CHECKOUT = ['-c', 'core.hooksPath=/dev/null', '-c', 'core.sparseCheckout=false'];

/** Makes `folder` a fresh, detached worktree of `commit`, replacing whatever was there. */
export async function addCheckout(repoPath: string, folder: string, commit: string): Promise<void> {
  await removeCheckout(folder);
  await mkdir(dirname(folder), { recursive: true });
  // Forced twice: an entry left by a killed `worktree add` is both missing and locked.
  const args = [...OWN_CHECKOUT, 'worktree', 'add', '--quiet', '--force', '--force', '--detach', folder, commit];
  // git reads every worktree's entry while it adds one, and fails on one that another process has half written.
  for (let attempt = 1; attempt < 3; attempt++) {
    if ((await tryGit(repoPath, args)).exitCode === 0) return addSubmodules(repoPath, folder);
    await removeCheckout(folder);
  }
  await git(repoPath, args);
  await addSubmodules(repoPath, folder);
}

/** Deletes a worktree of ours, and git's entry for it. `git worktree prune` would also touch the user's entries. */
export async function removeCheckout(folder: string): Promise<void> {
  const entry = resolve(folder, (await gitLinkOf(folder)) ?? '.');
  const backLink =
    basename(dirname(entry)) === 'worktrees' && (await ifExists(readFile(join(entry, 'gitdir'), 'utf8')));
  if (backLink && (await isInside(folder, resolve(entry, backLink.trim())))) {
    await rm(entry, { recursive: true, force: true, maxRetries: 3 });
  }
  const remove = () => rm(folder, { recursive: true, force: true, maxRetries: 3 });
  await remove().catch(async (error) => {
    if (!hasCode(error, 'EACCES', 'EPERM')) throw error;
    await makeWritable(folder);
    await remove();
  });
}

/** Whether a submodule has edits in its files or, for `any`, is at another commit than the one recorded. */
export async function hasSubmoduleEdits(folder: string, kind: 'any' | 'uncommitted'): Promise<boolean> {
  if (!(await exists(join(folder, '.gitmodules')))) return false;
  const status = await git(folder, ['status', '--porcelain=v2', '--ignore-submodules=none']);
  return (kind === 'any' ? /^[12] .. S/m : /^[12] .. S.(M|.U)/m).test(status);
}

/** A test or a setup may leave read-only folders, as Go's module cache does. No symlink is followed. */
async function makeWritable(folder: string): Promise<void> {
  await ifExists(chmod(folder, 0o700));
  for (const entry of (await ifExists(readdir(folder, { withFileTypes: true }))) ?? []) {
    if (entry.isDirectory()) await makeWritable(join(folder, entry.name));
  }
}

/** Fills in the submodules that the user has checked out, from their copies, with no network and no new setting. */
async function addSubmodules(source: string, folder: string): Promise<void> {
  if (!(await exists(join(folder, '.gitmodules')))) return;
  for (const entry of splitFields(await git(folder, ['ls-files', '--stage', '-z']))) {
    const [, commit, path] = /^160000 (\w+) \d\t(.+)$/s.exec(entry) ?? [];
    if (!commit || !path || !(await exists(join(source, path, '.git')))) continue;
    await git(folder, [
      ...OWN_CHECKOUT,
      'clone',
      '--quiet',
      '--shared',
      '--no-checkout',
      '--',
      join(source, path),
      path,
    ]);
    await git(join(folder, path), [...OWN_CHECKOUT, 'checkout', '--quiet', '--detach', commit]);
    await addSubmodules(join(source, path), join(folder, path));
  }
}
