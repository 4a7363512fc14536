import { jobTrailer, type TaskRecord } from '../../../ledger/task.ts';
import { TriangleError } from '../../base/errors.ts';
import { git, resolveCommit } from '../../system/git.ts';
import { differences } from './checkout/entries.ts';

/** Throws if a task that has landed was since reset away or reverted. A rebase, a squash or later edits are neither. */
export async function requireStillLanded({ id, repoPath, branch, landing }: TaskRecord): Promise<void> {
  if (!landing?.commit) return;
  const [tip, commit] = await Promise.all(
    [`refs/heads/${branch}`, landing.commit].map((name) => resolveCommit(repoPath, name)),
  );
  if (tip && (await hasChange(repoPath, id, tip, commit))) return;
  const problem = tip ? `${branch} no longer has it` : 'that branch no longer exists';
  const short = landing.commit.slice(0, 12);
  const next = commit ? `\`git cherry-pick ${short}\` brings it back.` : 'Delegate it again.';
  throw new TriangleError('no_longer_landed', `${id} landed on ${branch} as ${short}, but ${problem}. ${next}`);
}

async function hasChange(repoPath: string, id: string, tip: string, commit: string | undefined): Promise<boolean> {
  const search = ['rev-list', '-1', '--fixed-strings', `--grep=${jobTrailer(id)}`, tip];
  if (!commit) return (await git(repoPath, search)) !== '';
  const since = new Map((await differences(repoPath, commit, tip)).map(({ path, to }) => [path, to]));
  const changes = await differences(repoPath, `${commit}^`, commit);
  if (!changes.some(({ path }) => since.has(path))) return true;
  if (changes.every(({ path, from }) => since.has(path) && since.get(path) === from)) return false;
  return (await git(repoPath, [...search, `^${commit}^`])) !== '';
}
