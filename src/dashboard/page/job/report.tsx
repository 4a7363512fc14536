import { useState } from 'preact/hooks';
import { RESULT_MARKER } from '../../../../ledger/result-marker.ts';
import type { readJob } from '../../../jobs/read.ts';
import type { JobView } from '../../api/job.ts';
import { jobPath, withQuery } from '../api.ts';
import { size } from '../format.ts';
import { AgentPanel } from '../parts/panels.tsx';
import { Failed } from './failed.tsx';
import { OfRound } from './rounds.tsx';
import { useFetch } from './use-fetch.ts';

const MARKER_LINE = new RegExp(`\\n${RESULT_MARKER}\\s*$`);

type TextPage = Awaited<ReturnType<typeof readJob>>;

/** From its start, a page at a time. */
export function Report({ job }: { job: JobView }) {
  const [earlier, setEarlier] = useState<{ text?: string; offset: number }>({ offset: 0 });
  const { data, error, retry } = useFetch<TextPage>(withQuery(jobPath(job.id, 'report'), { offset: earlier.offset }));
  const text = data ? (earlier.text ?? '') + data.text : earlier.text;
  const { nextOffset, totalBytes = 0 } = data ?? {};
  if (error) return <Failed message={error.message} retry={retry} />;
  if (text === undefined) return null;
  if (text.trim() === '') return <p class="empty">No agent has reported.</p>;
  const task = job.kind === 'task' ? job : undefined;
  const aside = task && <OfRound task={task} round={task.report?.round ?? task.workerSaidIn} />;
  return (
    <AgentPanel title="Report" agent={task?.report?.provider ?? job.provider} aside={aside}>
      <pre class="prose">{text.replace(MARKER_LINE, '')}</pre>
      {nextOffset !== undefined && (
        <button type="button" onClick={() => setEarlier({ text, offset: nextOffset })}>
          Show more ({size(totalBytes - nextOffset)} left)
        </button>
      )}
    </AgentPanel>
  );
}
