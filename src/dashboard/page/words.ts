import type { TaskReason } from '../../../ledger/task.ts';
import { inWords } from './format.ts';

export type Tone = 'good' | 'bad' | 'attention' | 'busy' | 'quiet';

/** What each reason is called, and what a person can do about it. */
export const REASONS: Record<TaskReason, { label: string; advice: string }> = {
  plan_approval: { label: 'Plan to approve', advice: 'Approve the plan, or reply to change it.' },
  question: { label: 'Question', advice: 'The worker goes on once you answer.' },
  auth: { label: 'Sign-in needed', advice: 'Sign in or set the key, then try again.' },
  quota: { label: 'Out of quota', advice: 'Try again when the quota allows it.' },
  push_needed: { label: 'Push needed', advice: 'Push the branch, then try again.' },
  checks_failed: { label: 'Checks failed', advice: 'It cannot land until the checks pass.' },
  could_not_check: { label: 'Could not check', advice: 'It cannot land unchecked. Put this right, then try again.' },
  no_checks: { label: 'No checks', advice: 'Run `dev-triangle init` and commit the file, then try again.' },
  no_changes: { label: 'No changes', advice: 'There is nothing to land. Say more, or cancel the task.' },
  conflict: { label: 'Conflict', advice: 'Nothing was changed. Clear it and land, or have the worker try again.' },
  checks_weakened: { label: 'Checks weakened', advice: 'The checks passed, but the change made them easier.' },
  flaky: { label: 'Flaky test', advice: 'A test passes only some of the time with this change.' },
  base_failing: { label: 'Base failing', advice: 'The only tests that fail also fail without the change.' },
  secret_in_patch: { label: 'Secret in patch', advice: 'The checks passed, but the change seems to hold a secret.' },
  verifier_rejected: { label: 'Verifier rejected', advice: 'The checks passed, but the verifier is against it.' },
  no_verdict: { label: 'No verdict', advice: 'The checks passed, but the verifier did not decide.' },
  not_committed: { label: 'Not committed', advice: 'The checks pass only with work that git does not have yet.' },
  timed_out: { label: 'Timed out', advice: 'It ran out of time.' },
  worker_failed: { label: 'Worker failed', advice: 'The worker could not finish.' },
  service_closed: { label: 'Service closed', advice: "The worker's service has shut down. Choose another worker." },
  dependency_failed: { label: 'Dependency failed', advice: 'A task that it waited for did not land.' },
};

const LABELS = new Map([
  ...Object.entries(REASONS).map(([reason, { label }]) => [reason, label] as const),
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
