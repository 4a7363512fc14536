import type { Row } from '../../api/list.ts';
import { jobPath, post } from '../api.ts';
import { Confirm, type DialogProps } from '../parts/confirm.tsx';
import { jobHref } from '../route.ts';

/** The button of a task that can be undone or taken up again. */
export function PutRightButton({ job, onClick }: { job: Row; onClick(): void }) {
  const { commit, undoneBy, canRetry } = job.task ?? {};
  if (undoneBy) return <a href={jobHref(undoneBy)}>See its undo</a>;
  if (!commit && !canRetry) return null;
  const [label, key] = commit ? ['Undo', 'u'] : ['Retry', 'r'];
  return (
    <button type="button" data-key={key} aria-label={`${label} ${job.title}`} onClick={onClick}>
      {label}…
    </button>
  );
}

/** `job` is the row as it was when the dialog opened, and `now` as the list has it. */
export function PutRightDialog({ job, now, onClose }: { job: Row; now: Row | undefined; onClose(): void }) {
  const { id, title, status, task } = job;
  const isSame = now?.status === status && now.task?.tree === task?.tree && !now.task?.undoneBy;
  const shared = {
    onClose,
    obstacle: isSame ? undefined : 'The task has changed while this was open. Look at it again.',
  };
  return task?.commit ? (
    <UndoDialog {...shared} title={title} landed={task} act={() => post(jobPath(id, 'undo'), {})} />
  ) : (
    <Confirm
      {...shared}
      title="Try this task again"
      confirm="Try again"
      act={() => post(jobPath(id, 'reply'), { tree: task?.tree })}
    >
      <strong>{title}</strong>
      <p>
        It goes on from the work that was kept, and so do the tasks that failed only because of it.
        {task?.landsByItself && ' It lands by itself once it is verified.'}
      </p>
    </Confirm>
  );
}

interface UndoProps extends DialogProps {
  title: string | undefined;
  landed: { commit?: string; branch?: string };
  act(): Promise<unknown>;
}

export function UndoDialog({ title, landed: { commit, branch }, ...shared }: UndoProps) {
  return (
    <Confirm {...shared} title="Undo this task" confirm="Undo">
      <strong>{title}</strong>
      <p>
        A new task reverts <code>{commit?.slice(0, 10)}</code> on <code>{branch}</code>. It lands by itself once it is
        verified, and waits for you if later work needs the change.
      </p>
    </Confirm>
  );
}
