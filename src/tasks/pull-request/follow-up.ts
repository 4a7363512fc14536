import type { PullRequest, TaskRecord } from '../../../ledger/task.ts';
import { TriangleError } from '../../base/errors.ts';
import { withLanding } from '../../core/landing.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { isAncestor } from '../../system/git.ts';
import type { Outcome } from '../step.ts';
import { headBranchOf, pushHead, remoteHead } from './head.ts';
import { viewOpen } from './view.ts';

const SUBJECT = 'Address the feedback on the pull request';

/** The task as a later commit of its pull request is worded from. The first subject has been used. */
export function asFollowUp(task: TaskRecord): TaskRecord {
  return { ...task, title: SUBJECT, goal: `${SUBJECT}\n\n${task.goal}`, commitSubject: undefined, undoes: undefined };
}

/** Adds a commit to the open pull request. If somebody else has pushed meanwhile, the task has to catch up first. */
export async function pushFollowUp(
  claim: Claim,
  task: TaskRecord,
  pull: PullRequest,
  commit: string,
): Promise<Outcome> {
  const { url } = pull;
  const proposed = (detail: string): Outcome => ({
    task: withLanding(task, { url }),
    event: { type: 'proposed', detail },
  });
  if (commit === pull.head) return proposed(`${url} Nothing changed, so nothing was pushed.`);
  const head = await remoteHead(claim, task);
  if (head && (await isAncestor(task.repoPath, commit, head))) return proposed(url);

  await viewOpen(task, url, 'land', claim.signal);
  if (!head) throw new TriangleError('branch_missing', `The branch of ${url} is gone. Restore it, then land again.`);
  if (head !== pull.head) {
    const detail = `Somebody else has pushed to ${headBranchOf(task)}, and the change has to take that in.`;
    return { task, event: { type: 'bounced', reason: 'conflict', detail } };
  }
  await pushHead(claim, task, head, commit);
  return proposed(url);
}
