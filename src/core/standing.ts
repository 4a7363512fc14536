import type { Risk } from '../../ledger/evidence.ts';
import type { TaskReason, TaskRecord, TaskStatus } from '../../ledger/task.ts';
import { clip } from '../base/text.ts';
import { resultOf } from './rounds.ts';

export interface Standing {
  status: TaskStatus;
  reason?: TaskReason;
  detail?: string;
}

/** Whether we ran the suite on exactly this change's tree, and it passed. Nothing else lets a change land. */
export function hasPassed(task: Pick<TaskRecord, 'attempts' | 'chosen'>): boolean {
  const { change, evidence } = resultOf(task);
  return evidence?.outcome === 'passed' && evidence.tree === change?.tree;
}

/** What a person would have to accept to land it. */
export function risksOf(task: TaskRecord): Risk[] {
  const { evidence, review } = resultOf(task);
  const risks = evidence?.risks ?? [];
  if (!task.verifier || !hasPassed(task) || review?.verdict === 'pass') return risks;
  const detail = clip(review?.summary ?? `${task.verifier.name} has not reviewed it.`, 600);
  return [...risks, { kind: review?.verdict === 'fail' ? 'verifier_rejected' : 'no_verdict', detail }];
}

export function riskKindsOf(task: TaskRecord): Risk['kind'][] {
  return [...new Set(risksOf(task).map(({ kind }) => kind))];
}

/** The status that the evidence and the review add up to. */
export function standingOf(task: TaskRecord): Standing {
  const { evidence } = resultOf(task);
  const status = 'NEEDS_REVIEW';
  if (evidence && evidence.outcome !== 'passed') return { status, reason: evidence.outcome, detail: evidence.detail };
  if (!hasPassed(task)) return { status, reason: 'could_not_check', detail: 'It has not been checked.' };
  const [risk] = risksOf(task);
  return risk ? { status, reason: risk.kind, detail: risk.detail } : { status: 'VERIFIED' };
}

/** What the worker has to put right, or undefined when nothing is its to repair. */
export function repairRequest(task: TaskRecord): string | undefined {
  const { evidence, review } = resultOf(task);
  if (evidence?.outcome === 'checks_failed') {
    const failed = evidence.commands.findLast(({ exitCode }) => exitCode !== 0);
    const isByTest = evidence.tests?.by === 'test' && evidence.tests.counts.failed;
    return [
      'Your change fails the checks. Find the cause and fix it, without weakening any test.',
      ...(failed ? [`Command: ${failed.command}\nExit code: ${failed.exitCode}`] : []),
      ...(evidence.baseAlreadyFailing && !isByTest ? ['The checks also fail without your change.'] : []),
      ...(evidence.tests?.by === 'test' ? [evidence.detail] : []),
      `${isByTest ? 'What the tests say' : 'From its output'}:\n${evidence.failingOutput ?? ''}`,
    ].join('\n\n');
  }
  if (review?.verdict !== 'fail') return undefined;
  const findings = review.findings.map((finding) => `- ${finding}`).join('\n');
  return `A reviewer rejected your change. Address this:\n\n${review.summary}\n\n${findings}`.trimEnd();
}
