import { useRef } from 'preact/hooks';
import type { JobView, TaskView } from '../../api/job.ts';
import { useSeen } from '../seen.ts';
import { diffHref } from './diff/address.ts';

/** Whether a change was read or offered for landing here, and another has taken its place that nobody has opened. */
export function useIsUnread(id: string, job: JobView | undefined): boolean {
  const seen = useSeen(id);
  const firstOffered = useRef<string | undefined>(undefined);
  // A landing moves the change onto the branch, which gives it a new tree and no new content.
  if (job?.kind !== 'task' || !job.tree || /^(LANDING|LANDED|PR_OPENED)$/.test(job.status)) return false;
  if (job.actions.land) firstOffered.current ??= job.tree;
  return !seen.includes(job.tree) && (seen.length > 0 || (firstOffered.current ?? job.tree) !== job.tree);
}

export function Unread({ task: { id, tree, diff, changes } }: { task: TaskView }) {
  const read = useSeen(id).flatMap((each) => changes.findLast((change) => change.tree === each) ?? []);
  const last = read.findLast(({ isTaken }) => isTaken);
  return (
    <p class="notice attention unread" role="status">
      <span>
        <strong>The change is not the one that you saw.</strong> It is now that of round {diff?.round}, and can land
        once you have opened it.
      </span>
      {last && <a href={diffHref(id, { tree, since: last.tree })}>What changed since round {last.round}</a>}
      <a href={diffHref(id, { tree })}>Open the new change</a>
    </p>
  );
}
