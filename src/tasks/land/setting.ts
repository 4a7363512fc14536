import { tryGit } from '../../system/git.ts';

/** A yes-or-no setting of the user's git. */
export async function isTurnedOn(repoPath: string, key: string): Promise<boolean> {
  return (await tryGit(repoPath, ['config', '--bool', '--get', key])).stdout.trim() === 'true';
}
