import type { RoundView, TaskView } from '../../../api/job.ts';
import { replaceRoute } from '../../route.ts';
import { useSeen } from '../../seen.ts';
import { type Compared, diffHref } from './address.ts';

export function roundName({ changes }: TaskView, { attempt, round }: RoundView): string {
  return changes.some((other) => other.attempt !== attempt) ? `Attempt ${attempt}, round ${round}` : `Round ${round}`;
}

/** Chooses a round's change, whole or against an earlier round of the same attempt. */
export function Picker({ task, shown, compared }: { task: TaskView; shown?: RoundView; compared: Compared }) {
  const { id, changes } = task;
  const seen = useSeen(id);
  if (changes.length < 2) return null;
  const earlier = changes.filter(({ attempt, round }) => attempt === shown?.attempt && round < shown.round);
  const options = [
    ...changes.map((each) => ({ href: diffHref(id, { tree: each.tree }), label: roundName(task, each) })),
    ...earlier.map(({ tree: since, round }) => ({
      href: diffHref(id, { tree: shown?.tree, since }),
      label: `Round ${shown?.round} since round ${round}${seen.includes(since) ? ', which you read' : ''}`,
    })),
  ];
  return (
    <select
      aria-label="What to show"
      value={diffHref(id, compared)}
      onChange={(event) => replaceRoute(event.currentTarget.value)}
    >
      {options.map(({ href, label }) => (
        <option key={label} value={href}>
          {label}
        </option>
      ))}
    </select>
  );
}
