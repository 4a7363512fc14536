import type { Risk } from '../../ledger/evidence.ts';
import type { TaskRecord } from '../../ledger/task.ts';
import { clip } from '../base/text.ts';
import { repairRequest } from './briefs.ts';
import type { TaskPatch } from './machine.ts';

/** Whether we ran the suite on exactly this change's tree, and it passed. Nothing else lets a change land. */
export function hasPassed({ change, evidence }: Pick<TaskRecord, 'change' | 'evidence'>): boolean {
  return evidence?.outcome === 'passed' && evidence.tree === change?.tree;
}

/** What a person would have to accept to land it. */
export function risksOf(task: TaskRecord): Risk[] {
  const { evidence, verifier, review } = task;
  const risks = [...(evidence?.risks ?? [])];
  if (!verifier || !hasPassed(task) || review?.verdict === 'pass') return risks;
  const detail = clip(review?.summary ?? `${verifier.name} has not reviewed it.`, 600);
  return [...risks, { kind: review?.verdict === 'fail' ? 'verifier_rejected' : 'no_verdict', detail }];
}

/** The status that the evidence and the review add up to. */
export function standing(task: TaskRecord): TaskPatch {
  const { evidence } = task;
  if (evidence && evidence.outcome !== 'passed') {
    return { status: 'NEEDS_REVIEW', reason: evidence.outcome, detail: evidence.detail };
  }
  if (!hasPassed(task))
    return { status: 'NEEDS_REVIEW', reason: 'could_not_check', detail: 'It has not been checked.' };
  const [risk] = risksOf(task);
  return risk ? { status: 'NEEDS_REVIEW', reason: risk.kind, detail: risk.detail } : { status: 'VERIFIED' };
}

/** Sends failed checks or a rejection back to the worker while repairs remain. Otherwise the task comes to rest. */
export function repairOrRest(task: TaskRecord): TaskPatch {
  const text = repairRequest(task);
  if (!text || !task.worker || task.recheck || task.repairs >= task.maxRepairs) return standing(task);
  const round = task.round + 1;
  return {
    status: 'WORKING',
    detail: task.evidence?.outcome === 'checks_failed' ? 'Repairing failed checks.' : 'Repairing after a rejection.',
    round,
    repairs: task.repairs + 1,
    message: { key: `${task.id}-round-${round}`, text },
  };
}
