import type { JobView } from '../../api/job.ts';
import { jobPath } from '../api.ts';
import { size } from '../format.ts';
import { Problem } from '../parts/basics.tsx';
import { AgentPanel } from '../parts/panels.tsx';
import { useText } from './use-text.ts';

export function Report({ job }: { job: JobView }) {
  const { text, more, error } = useText(jobPath(job.id, 'report'));
  if (error) return <Problem>{error}</Problem>;
  if (text === undefined) return null;
  if (text.trim() === '') return <p class="empty">No agent has reported.</p>;
  return (
    <AgentPanel title="Report" agent={job.kind === 'task' ? (job.review ? job.verifier : 'an agent') : job.provider}>
      <pre class="prose">{text}</pre>
      {more && (
        <button type="button" onClick={more.load}>
          Show more ({size(more.bytes)} left)
        </button>
      )}
    </AgentPanel>
  );
}
