import { jobTrailer, type TaskRecord } from '../../../ledger/task.ts';
import { riskKindsOf } from '../../core/standing.ts';
import { git, tryGit } from '../../system/git.ts';
import { isSetTo } from '../../system/git-config.ts';
import { commitTree } from '../../system/snapshot.ts';
import type { Draft } from './draft.ts';

/** Time to type a passphrase or touch a key. */
const SIGNING_MS = 60_000;
/** Those of the user or of their hook, such as a Change-Id. git reads trailers in the last paragraph only. */
const ENDS_IN_TRAILERS = /\n(\n[\w-]+: .*)+$/;

/** The commit that lands: under the user's name where git knows it, and signed if they sign. */
export async function landingCommit(
  task: TaskRecord,
  { tree, message: text }: Draft,
  { parent, checkedTree }: { parent: string; checkedTree: string },
): Promise<string> {
  const { id, repoPath, author } = task;
  const risks = riskKindsOf(task);
  const trailers = [
    jobTrailer(id),
    `Dev-Triangle-Tree: ${checkedTree}`,
    ...(risks.length > 0 ? [`Dev-Triangle-Accepted-Risks: ${risks.join(', ')}`] : []),
  ];
  const gap = ENDS_IN_TRAILERS.test(text.trimEnd()) ? '\n' : '\n\n';
  const message = `${text.trimEnd()}${gap}${trailers.join('\n')}\n`;
  const env = author && { GIT_AUTHOR_NAME: author.name, GIT_AUTHOR_EMAIL: author.email };
  if (await isSetTo(repoPath, 'commit.gpgSign', true)) {
    return git(repoPath, ['commit-tree', '-S', tree, '-p', parent], { input: message, env, timeoutMs: SIGNING_MS });
  }
  const made = await tryGit(repoPath, ['commit-tree', '--no-gpg-sign', tree, '-p', parent], { input: message, env });
  return made.exitCode === 0 ? made.stdout.trim() : commitTree(repoPath, tree, parent, message, env);
}
