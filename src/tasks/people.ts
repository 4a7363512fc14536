import { memberOf, type TaskRecord } from '../../ledger/task.ts';
import { isDelivered } from '../core/landing.ts';

/** In a team, who did what, in the order in which it is told. Undefined for a task that nobody has signed. */
export function peopleOf(task: TaskRecord) {
  const { timeline, status, landing } = task;
  const who = (event: string) => timeline.flatMap((entry) => (entry.event === event && entry.by) || []);
  const [delegated, answered, askedToLand] = [memberOf(task), [...new Set(who('reply'))], who('land').at(-1)];
  if (!timeline.some(({ by }) => by)) return undefined;
  return {
    delegated,
    answered: answered.length > 0 ? answered : undefined,
    accepted: landing?.acceptedRisks.length ? askedToLand : undefined,
    // One that lands by itself does so on the word of whoever delegated it.
    landed: isDelivered(task) ? (askedToLand ?? delegated) : undefined,
    cancelled: status === 'CANCELLED' ? who('cancel').at(-1) : undefined,
  };
}
