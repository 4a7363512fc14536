import type { JobView } from '../../api/job.ts';
import { jobPath } from '../api.ts';
import { size } from '../format.ts';
import { AgentPanel } from '../parts/panels.tsx';
import { Failed } from './failed.tsx';
import { RoundTag } from './rounds.tsx';
import { useText } from './use-text.ts';

const MARKER_LINE = /\nDEV_TRIANGLE_RESULT_READY\s*$/;

export function Report({ job }: { job: JobView }) {
  const { text, more, error, retry } = useText(jobPath(job.id, 'report'));
  if (error) return <Failed message={error} retry={retry} />;
  if (text === undefined) return null;
  if (text.trim() === '') return <p class="empty">No agent has reported.</p>;
  const task = job.kind === 'task' ? job : undefined;
  const aside = task && (
    <span class="end aside">
      <RoundTag task={task} round={task.report?.round ?? task.workerSaidIn} />
    </span>
  );
  return (
    <AgentPanel title="Report" agent={task?.report?.provider ?? job.provider} aside={aside}>
      <pre class="prose">{text.replace(MARKER_LINE, '')}</pre>
      {more && (
        <button type="button" onClick={more.load}>
          Show more ({size(more.bytes)} left)
        </button>
      )}
    </AgentPanel>
  );
}
