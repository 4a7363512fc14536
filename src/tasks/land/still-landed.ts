import { jobTrailer, type TaskRecord } from '../../../ledger/task.ts';
import { TriangleError } from '../../base/errors.ts';
import { resolveCommit } from '../../system/git.ts';
import { newestCommitSaying } from '../../system/git-queries.ts';
import { followBranch } from '../../workspaces/mirror.ts';
import { differences } from './checkout/entries.ts';

/** Throws if a task that has landed was since reset away or reverted. A rebase, a squash or later edits are neither. */
export async function requireStillLanded(task: TaskRecord): Promise<void> {
  const { id, repoPath, remote, branch, landing, undoneBy } = task;
  if (!landing?.commit) return;
  if (remote && branch) await followBranch(repoPath, branch);
  const [tip, commit] = await Promise.all(
    [`refs/heads/${branch}`, landing.commit].map((name) => resolveCommit(repoPath, name)),
  );
  if (tip && (await hasChange(repoPath, id, tip, commit))) return;
  const problem = tip ? `${branch} no longer has it` : 'that branch no longer exists';
  const short = landing.commit.slice(0, 12);
  const byHand = commit ? `\`git cherry-pick ${short}\` brings it back, unchecked.` : 'Delegate it again.';
  const next = undoneBy ? `\`dev-triangle undo ${undoneBy}\` brings it back.` : byHand;
  throw new TriangleError('no_longer_landed', `${id} landed on ${branch} as ${short}, but ${problem}. ${next}`);
}

async function hasChange(repoPath: string, id: string, tip: string, commit: string | undefined): Promise<boolean> {
  if (!commit) return hasStandingCommit(repoPath, jobTrailer(id), [tip]);
  const since = new Map((await differences(repoPath, commit, tip)).map(({ path, to }) => [path, to]));
  const changes = await differences(repoPath, `${commit}^`, commit);
  if (!changes.some(({ path }) => since.has(path))) return true;
  if (changes.every(({ path, from }) => since.has(path) && since.get(path) === from)) return false;
  return hasStandingCommit(repoPath, jobTrailer(id), [tip, `^${commit}^`]);
}

/** Whether the newest commit with these words in its message is there and not reverted. A revert may be reverted in turn. */
async function hasStandingCommit(repoPath: string, words: string, range: string[]): Promise<boolean> {
  const found = await newestCommitSaying(repoPath, words, range);
  return found !== '' && !(await hasStandingCommit(repoPath, `This reverts commit ${found}`, [...range, `^${found}`]));
}
