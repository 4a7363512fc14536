import * as z from 'zod';
import { jobTrailer, type TaskRecord } from '../../../ledger/task.ts';
import { required, TriangleError } from '../../base/errors.ts';
import { tryParseJson } from '../../base/json.ts';
import { markdownFence, markdownItems, markdownSection } from '../../base/markdown.ts';
import { redact } from '../../base/redact.ts';
import { withLanding } from '../../core/landing.ts';
import { changeOf, resultOf } from '../../core/rounds.ts';
import { riskKindsOf } from '../../core/standing.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { isAncestor } from '../../system/git.ts';
import { showCommit } from '../../system/git-queries.ts';
import { evidenceText } from '../briefs.ts';
import { gh, ghFailure } from '../gh.ts';
import { withoutQuotes } from '../land/message/agent-text.ts';
import { isPushed } from '../remote.ts';
import type { Outcome } from '../step.ts';
import { pushFollowUp } from './follow-up.ts';
import { headBranchOf, headRemoteOf, pushHead, remoteHead, requireRemote } from './head.ts';
import { hostedRepository } from './hosted-repository.ts';

const listSchema = z.array(
  z.object({ url: z.string(), headRepositoryOwner: z.object({ login: z.string() }).nullish() }),
);

/** A pull request has to start from a pushed commit, or it would publish the user's own commits unasked. */
export async function pullRequestBase({ signal }: Claim, task: TaskRecord, tip: string): Promise<string> {
  const remote = await requireRemote(task);
  for (const commit of new Set([tip, changeOf(task).base])) {
    if (await isPushed(task.repoPath, remote, commit, signal)) return commit;
  }
  const problem = `${task.branch} is ahead of ${remote.name}/${remote.branch}, and a pull request would carry those commits.`;
  throw new TriangleError('push_needed', `${problem} Get them there first, or land it without a pull request.`);
}

/** Pushes where `git push` would, and asks for a merge into the branch's upstream. */
export async function openPullRequest(claim: Claim, task: TaskRecord, commit: string): Promise<Outcome> {
  if (task.pullRequest) return pushFollowUp(claim, task, task.pullRequest, commit);
  const { repoPath } = task;
  const [upstream, pushRemote] = [await requireRemote(task), await headRemoteOf(task)];
  const [target, source] = await Promise.all([
    hostedRepository(repoPath, upstream.name, 'fetch'),
    hostedRepository(repoPath, pushRemote, 'push'),
  ]);
  const head = headBranchOf(task);
  const pr = (args: string[], input?: string) =>
    gh(['pr', ...args, ...(target ? ['--repo', target.fullName] : [])], { cwd: repoPath, input, signal: claim.signal });

  // Asked first, so that nothing is pushed where gh cannot work. This --head takes no owner.
  const listed = await pr(['list', '--head', head, '--state', 'all', '--json', 'url,headRepositoryOwner']);
  if (listed.exitCode !== 0) throw ghFailure('gh could not list the pull requests', listed);
  const pulls = listSchema.safeParse(tryParseJson(listed.stdout)).data;
  let url = pulls?.find((pull) => !source || isSameName(pull.headRepositoryOwner?.login, source.owner))?.url;

  await pushFirst(claim, task, commit);
  if (!url) {
    const from = source && !isSameName(source.fullName, target?.fullName) ? `${source.owner}:${head}` : head;
    const { title, description } = await wordsOfCommit(repoPath, commit);
    const flags = ['--head', from, '--base', upstream.branch, '--title', title, '--body-file', '-'];
    const created = await pr(['create', ...flags], body(task, description));
    url = created.exitCode === 0 ? /https?:\/\/\S+/.exec(created.stdout)?.[0] : undefined;
    if (!url) throw ghFailure(`${head} was pushed to ${pushRemote}, but gh opened no pull request`, created);
  }
  return { task: withLanding(task, { url }), event: { type: 'proposed', detail: url } };
}

/** The branch may hold an earlier try, which is replaced unless somebody has built on it. */
async function pushFirst(claim: Claim, task: TaskRecord, commit: string): Promise<void> {
  const { id, repoPath } = task;
  const head = await remoteHead(claim, task);
  if (head && (await isAncestor(repoPath, commit, head))) return;
  const message = head && (await showCommit(repoPath, head, '%B'));
  if (head && !message?.includes(jobTrailer(id))) {
    const problem = `Somebody else has pushed to ${headBranchOf(task)}`;
    throw new TriangleError('branch_taken', `${problem}. Rename or delete that branch, then land again.`);
  }
  await pushHead(claim, task, head, commit);
}

function isSameName(one: string | undefined, other: string | undefined): boolean {
  return one?.toLowerCase() === other?.toLowerCase();
}

async function wordsOfCommit(repoPath: string, commit: string) {
  const message = await showCommit(repoPath, commit, '%s%n%b');
  const [title = '', ...lines] = message.split('\n');
  return { title, description: lines.filter((line) => !line.startsWith('Dev-Triangle-')).join('\n') };
}

/** It is as public as the commit, so the goal stays out of it too. */
function body(task: TaskRecord, description: string): string {
  const { evidence, review } = resultOf(task);
  const remarks = [review?.summary ?? [], review?.findings ?? []]
    .flat()
    .flatMap((text) => withoutQuotes(text, task) || []);
  const said = review && [`Verdict: ${review.verdict ?? 'none'}`, ...remarks];
  return redact(
    [
      markdownSection('What changed', description.trim() && markdownFence(description)),
      markdownSection('Checked by machine', evidenceText(required(evidence, 'evidence'))),
      markdownSection('Said by the verifier', said && markdownItems(said)),
      markdownSection('Accepted risks', markdownItems(riskKindsOf(task))),
      `Dev Triangle job \`${task.id}\`\n`,
    ].join(''),
  );
}
