import { jobTrailer, type TaskRecord } from '../../../ledger/task.ts';
import { required } from '../../base/errors.ts';
import { markdownBlock } from '../../base/markdown.ts';
import { clip, oneLine } from '../../base/text.ts';
import { resultOf } from '../../core/rounds.ts';
import { riskKindsOf } from '../../core/standing.ts';
import { git, tryGit } from '../../system/git.ts';
import { commitTree } from '../../system/snapshot.ts';
import { isTurnedOn } from './setting.ts';

/** Time to type a passphrase or touch a key. */
const SIGNING_MS = 60_000;

/** The commit that lands: exactly the checked tree, under the user's name where git knows it, signed if they sign. */
export async function landingCommit(task: TaskRecord): Promise<string> {
  const { tree, base } = required(resultOf(task).change, 'change');
  const risks = riskKindsOf(task);
  const trailers = [
    jobTrailer(task.id),
    `Dev-Triangle-Tree: ${tree}`,
    ...(risks.length > 0 ? [`Dev-Triangle-Accepted-Risks: ${risks.join(', ')}`] : []),
  ];
  // Indented, so that the goal cannot pass for a trailer.
  const body = oneLine(task.goal) === task.title ? [] : [markdownBlock(clip(task.goal, 4000))];
  const message = `${[task.title, ...body, trailers.join('\n')].join('\n\n')}\n`;
  if (await isTurnedOn(task.repoPath, 'commit.gpgSign')) {
    return git(task.repoPath, ['commit-tree', '-S', tree, '-p', base], { input: message, timeoutMs: SIGNING_MS });
  }
  const made = await tryGit(task.repoPath, ['commit-tree', '--no-gpg-sign', tree, '-p', base], { input: message });
  return made.exitCode === 0 ? made.stdout.trim() : commitTree(task.repoPath, tree, base, message);
}
