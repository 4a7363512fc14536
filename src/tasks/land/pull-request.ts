import * as z from 'zod';
import type { TaskRecord } from '../../../ledger/task.ts';
import { TriangleError } from '../../base/errors.ts';
import { tryParseJson } from '../../base/json.ts';
import { markdownFence, markdownItems, markdownSection } from '../../base/markdown.ts';
import { redact } from '../../base/redact.ts';
import { clip, oneLine } from '../../base/text.ts';
import type { Claim } from '../../supervisor/supervise.ts';
import { git } from '../../system/git.ts';
import { run } from '../../system/process.ts';
import { evidenceText } from '../briefs.ts';
import { recorded, type TaskPatch } from '../machine.ts';
import { isPushed, NETWORK_TIMEOUT_MS, type Remote, remoteOf } from '../remote.ts';
import { risksOf } from '../standing.ts';

const listSchema = z.array(z.object({ url: z.string() }));

/** A pull request has to start from a pushed commit, or it would publish the user's own commits unasked. */
export async function pullRequestBase({ signal }: Claim, task: TaskRecord, tip: string): Promise<string> {
  const remote = await requireRemote(task);
  for (const commit of new Set([tip, recorded(task.change, 'change').base])) {
    if (await isPushed(task.repoPath, remote, commit, signal)) return commit;
  }
  throw new TriangleError('push_needed', `${task.branch} is ahead of ${remote.name}. Push it, then land again.`);
}

export async function openPullRequest({ signal }: Claim, task: TaskRecord, commit: string): Promise<TaskPatch> {
  const { repoPath } = task;
  const remote = await requireRemote(task);
  const head = `dev-triangle/${task.id}`;
  const options = { timeoutMs: NETWORK_TIMEOUT_MS, signal };
  // Forced, because the branch is this task's alone and may hold an earlier try.
  await git(
    repoPath,
    ['push', '--quiet', '--no-follow-tags', '--', remote.name, `+${commit}:refs/heads/${head}`],
    options,
  );

  const gh = (args: string[], input?: string) => run('gh', ['pr', ...args], { ...options, cwd: repoPath, input });
  const listed = await gh(['list', '--head', head, '--state', 'all', '--json', 'url']);
  let url = listSchema.safeParse(tryParseJson(listed.stdout)).data?.[0]?.url;
  if (!url) {
    const flags = ['--head', head, '--base', remote.branch, '--title', task.title, '--body-file', '-'];
    const { exitCode, stdout, stderr } = await gh(['create', ...flags], body(task));
    url = exitCode === 0 ? /https?:\/\/\S+/.exec(stdout)?.[0] : undefined;
    if (!url) {
      const problem = `${head} was pushed, but gh opened no pull request: ${clip(oneLine(stderr), 400)}`;
      throw new TriangleError('gh_failed', `${problem} Check \`gh auth status\`, then land again.`);
    }
  }
  return { status: 'PR_OPENED', detail: url, landing: { ...recorded(task.landing, 'landing'), url } };
}

export async function requireRemote({ repoPath, branch = '' }: TaskRecord): Promise<Remote> {
  const remote = await remoteOf(repoPath, branch);
  if (remote) return remote;
  throw new TriangleError('no_remote', `${repoPath} has no remote to push to. Add one, or land with mode merge.`);
}

function body(task: TaskRecord): string {
  const { review } = task;
  const said = review && [`Verdict: ${review.verdict ?? 'none'}`, review.summary, ...review.findings];
  return redact(
    [
      markdownSection('Goal', markdownFence(clip(task.goal, 20_000))),
      markdownSection('Checked by machine', evidenceText(recorded(task.evidence, 'evidence'))),
      markdownSection('Said by the verifier', said && markdownItems(said)),
      markdownSection('Accepted risks', markdownItems(risksOf(task).map(({ kind }) => kind))),
      `Dev Triangle job \`${task.id}\`\n`,
    ].join(''),
  );
}
