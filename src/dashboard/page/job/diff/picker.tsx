import type { RoundView, TaskView } from '../../../api/job.ts';
import { Select } from '../../parts/fields.tsx';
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
  const whole = changes.map((each) => [diffHref(id, { tree: each.tree }), roundName(task, each)] as const);
  const steps = earlier.map(({ tree: since, round }) => {
    const name = `Round ${shown?.round} since round ${round}${seen.includes(since) ? ', which you read' : ''}`;
    return [diffHref(id, { tree: shown?.tree, since }), name] as const;
  });
  const options = [...whole, ...steps];
  return <Select label="What to show" value={diffHref(id, compared)} options={options} onChange={replaceRoute} />;
}
