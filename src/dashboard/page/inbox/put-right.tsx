import type { Row } from '../../api/list.ts';
import { jobPath, post } from '../api.ts';
import { jobHref } from '../route.ts';
import { Confirm } from './confirm.tsx';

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

export function PutRightDialog({ job: { id, title, task }, onClose }: { job: Row; onClose(): void }) {
  const send = (action: string, body: object) => () => post(jobPath(id, action), body).then(() => true);
  return task?.commit ? (
    <Confirm title="Undo this task" confirm="Undo" act={send('undo', {})} onClose={onClose}>
      <strong>{title}</strong>
      <p>
        A new task reverts <code>{task.commit.slice(0, 10)}</code> on <code>{task.branch}</code>. It lands by itself
        once it is verified, and waits for you if later work needs the change.
      </p>
    </Confirm>
  ) : (
    <Confirm
      title="Try this task again"
      confirm="Try again"
      act={send('reply', { tree: task?.tree })}
      onClose={onClose}
    >
      <strong>{title}</strong>
      <p>
        It goes on from the work that was kept, and so do the tasks that failed only because of it.
        {task?.landsByItself && ' It lands by itself once it is verified.'}
      </p>
    </Confirm>
  );
}
