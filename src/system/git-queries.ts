import { git, splitFields, tryGit } from './git.ts';

export function treeOf(repoPath: string, commit: string): Promise<string> {
  return git(repoPath, ['rev-parse', `${commit}^{tree}`]);
}

/** A commit in one of `git log`'s formats, whatever the user has configured. */
export function showCommit(repoPath: string, commit: string, format: string): Promise<string> {
  return git(repoPath, ['show', '--no-patch', '--no-show-signature', `--format=${format}`, commit]);
}

/** The newest commit in `range` with these words in its message. Empty when there is none. */
export function newestCommitSaying(repoPath: string, words: string, range: string[]): Promise<string> {
  return git(repoPath, ['rev-list', '-1', '--fixed-strings', `--grep=${words}`, ...range]);
}

/** The newest commit of `commit`'s history that any of `others` has. */
export async function mergeBase(repoPath: string, commit: string, others: string[]): Promise<string | undefined> {
  if (others.length === 0) return undefined;
  return (await tryGit(repoPath, ['merge-base', commit, ...others])).stdout.trim() || undefined;
}

/** What no commit holds yet. `normal` is quicker than `all`, but names a new folder in place of its files. */
export async function uncommittedIn(checkout: string, untracked: 'all' | 'normal') {
  const status = await git(checkout, ['status', '--porcelain', '-z', '--no-renames', `--untracked-files=${untracked}`]);
  return splitFields(status).map((entry) => ({ path: entry.slice(3), isUntracked: entry.startsWith('?') }));
}
