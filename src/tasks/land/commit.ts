import { jobTrailer, type TaskRecord } from '../../../ledger/task.ts';
import { riskKindsOf } from '../../core/standing.ts';
import { git, tryGit } from '../../system/git.ts';
import { commitTree } from '../../system/snapshot.ts';
import type { Draft } from './draft.ts';
import { isTurnedOn } from './setting.ts';

/** Time to type a passphrase or touch a key. */
const SIGNING_MS = 60_000;

/** The commit that lands: under the user's name where git knows it, and signed if they sign. */
export async function landingCommit(
  task: TaskRecord,
  { tree, message: text }: Draft,
  { parent, checkedTree }: { parent: string; checkedTree: string },
): Promise<string> {
  const risks = riskKindsOf(task);
  const trailers = [
    jobTrailer(task.id),
    `Dev-Triangle-Tree: ${checkedTree}`,
    ...(risks.length > 0 ? [`Dev-Triangle-Accepted-Risks: ${risks.join(', ')}`] : []),
  ];
  // In git's own words, by which tools tell a revert.
  const reverts = task.undoes ? `This reverts commit ${task.undoes.commit}.\n\n` : '';
  const message = `${text.trimEnd()}\n\n${reverts}${trailers.join('\n')}\n`;
  if (await isTurnedOn(task.repoPath, 'commit.gpgSign')) {
    return git(task.repoPath, ['commit-tree', '-S', tree, '-p', parent], { input: message, timeoutMs: SIGNING_MS });
  }
  const made = await tryGit(task.repoPath, ['commit-tree', '--no-gpg-sign', tree, '-p', parent], { input: message });
  return made.exitCode === 0 ? made.stdout.trim() : commitTree(task.repoPath, tree, parent, message);
}
