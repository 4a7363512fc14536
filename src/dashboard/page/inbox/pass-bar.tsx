import type { ListView } from '../../api/list.ts';
import { withQuery } from '../api.ts';
import { useResource } from '../live.ts';
import { Status } from '../parts/basics.tsx';
import { jobHref } from '../route.ts';
import { currentPass, openNext, waitingAfter, waitingPath } from './next.ts';

/** Above a job that was opened from the inbox: what became of the last decision, and what is left. */
export function PassBar({ id }: { id: string }) {
  const { data } = useResource<ListView>(waitingPath(), { ledgerOnly: true });
  const { decided } = currentPass();
  const [next] = data ? waitingAfter(id, data) : [];
  const { count = 0, jobs = [] } = data?.groups[0] ?? {};
  const others = count - Number(jobs.some((job) => job.id === id));
  return (
    <nav class="pass" aria-label="Inbox">
      <span role="status">{decided && decided !== id && <Decided id={decided} />}</span>
      {data && <span class="muted end">{next ? `${others} more for you` : 'Nothing else needs you'}</span>}
      {next && (
        <button type="button" data-key="." title={next.title} onClick={() => openNext(next)}>
          Skip
        </button>
      )}
    </nav>
  );
}

function Decided({ id }: { id: string }) {
  const { data } = useResource<ListView>(withQuery('/api/jobs', { search: id }), { ledgerOnly: true });
  const [job] = data?.groups.flatMap(({ jobs }) => jobs) ?? [];
  if (!job) return null;
  return (
    <>
      <Status kind={job.kind} status={job.status} reason={job.reason} />
      <a href={jobHref(id)}>{job.title || id}</a>
      {job.task?.detail && (
        <span class="muted" title={job.task.detail}>
          {job.task.detail}
        </span>
      )}
    </>
  );
}
