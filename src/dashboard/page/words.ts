import type { TaskReason } from '../../../ledger/task.ts';
import { inWords } from './format.ts';

export type Tone = 'good' | 'bad' | 'attention' | 'busy' | 'quiet';

export const REASON_LABELS: Record<TaskReason, string> = {
  plan_approval: 'Plan to approve',
  question: 'Question',
  auth: 'Sign-in needed',
  quota: 'Usage limit',
  budget: 'Budget reached',
  push_needed: 'Push needed',
  checks_failed: 'Checks failed',
  could_not_check: 'Could not check',
  no_checks: 'No checks',
  no_changes: 'No changes',
  conflict: 'Conflict',
  hook_refused: 'Hook refused',
  checks_weakened: 'Checks weakened',
  flaky: 'Flaky test',
  base_failing: 'Base failing',
  secret_in_patch: 'Secret in patch',
  verifier_rejected: 'Verifier rejected',
  no_verdict: 'No verdict',
  not_committed: 'Not committed',
  timed_out: 'Timed out',
  worker_failed: 'Worker failed',
  service_closed: 'Service closed',
  dependency_failed: 'Dependency failed',
};

const LABELS = new Map([
  ...Object.entries(REASON_LABELS),
  ['PR_OPENED', 'Pull request'],
  ['AWAITING_PLAN_APPROVAL', 'Plan to approve'],
  ['AWAITING_USER_FEEDBACK', 'Question'],
  ['DEGRADED_NO_RESULT', 'No report'],
  ['READY', 'Not started'],
]);

const TONES: [Tone, RegExp][] = [
  ['busy', /^(QUEUED|WORKING|CHECKING|REVIEWING|LANDING|RUNNING|LAUNCHED|AWAITING_RESULT|PLANNING|IN_PROGRESS)$/],
  ['attention', /^(NEEDS_\w+|AWAITING_\w+|PAUSED|READY)$/],
  ['bad', /FAILED|TIMED_OUT|DEGRADED/],
];

/** Green is for what a machine has checked, so an agent that calls its own handoff VERIFIED does not get it. */
export function describeStatus(kind: string, status: string, reason?: string | null): { label: string; tone: Tone } {
  const label = (reason && LABELS.get(reason)) || LABELS.get(status) || inWords(status);
  if (kind === 'task' && /^(VERIFIED|LANDED|PR_OPENED)$/.test(status)) return { label, tone: 'good' };
  if (reason === 'checks_failed') return { label, tone: 'bad' };
  return { label, tone: TONES.find(([, pattern]) => pattern.test(status))?.[0] ?? 'quiet' };
}
