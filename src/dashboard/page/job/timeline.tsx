import { formatDuration } from '../../../base/duration.ts';
import type { JobView, TaskView } from '../../api/job.ts';
import { useNow } from '../live.ts';
import { Panel } from '../parts/panels.tsx';
import { jobHref } from '../route.ts';
import { describeStatus } from '../words.ts';

interface Stage {
  round?: number;
  /** Who had the job. */
  role?: string;
  label: string;
  style: string;
  href?: string;
  at: string;
  lasted?: number;
}

export function Timeline({ job }: { job: JobView }) {
  const steps = stepsOf(job, useNow(1000));
  const rounds = [...new Set(steps.map(({ round }) => round))];
  const total = steps.reduce((sum, { lasted = 0 }) => sum + lasted, 0);
  return (
    <Panel title="Timeline" aside={<span class="muted end">{formatDuration(total)}</span>}>
      {rounds.map((round) => (
        <div key={round}>
          {job.kind === 'task' && <h3>Round {round}</h3>}
          <ol class="timeline">
            {steps
              .filter((step) => step.round === round)
              .map(({ role, label, style, href, at, lasted }, index) => (
                <li key={index} class={style}>
                  <span>
                    {role && <strong>{role} </strong>}
                    {href ? <a href={href}>{label}</a> : label}
                  </span>
                  <time class="end" dateTime={at} title={new Date(at).toString()}>
                    {lasted !== undefined && formatDuration(lasted)}
                  </time>
                </li>
              ))}
          </ol>
        </div>
      ))}
    </Panel>
  );
}

function stepsOf(job: JobView, now: number): Stage[] {
  return job.timeline.map(({ at, status, reason, round }, index) => {
    const next = job.timeline[index + 1];
    const until = next ? Date.parse(next.at) : job.group === 'running' ? now : undefined;
    const { label, tone } = describeStatus(job.kind, status, reason);
    const style = tone === 'busy' && next ? 'quiet' : tone;
    const step = { round, label, style, at, lasted: until && until - Date.parse(at) };
    return job.kind === 'task' ? { ...step, ...roleIn(job, index) } : step;
  });
}

function roleIn({ timeline, runs, provider, verifier }: TaskView, index: number): Partial<Stage> {
  const [entry, next] = timeline.slice(index);
  if (!entry) return {};
  const run = runs.findLast(({ createdAt }) => createdAt && createdAt >= entry.at && (!next || createdAt <= next.at));
  const agent = { ...(next && { style: 'by-agent' }), href: run && jobHref(run.id) };
  if (entry.status === 'WORKING') return { ...agent, role: 'Worker', label: provider };
  if (entry.status === 'REVIEWING') {
    return { ...agent, role: 'Verifier', label: run?.verdict ? `${verifier} says ${run.verdict}` : verifier };
  }
  if (entry.status === 'CHECKING') return { role: 'Checks', ...(next ? checksOutcome(next) : { label: 'running' }) };
  if (!entry.status.startsWith('NEEDS_')) return {};
  return {
    role: next ? 'Needed you:' : 'Needs you:',
    label: describeStatus('task', entry.status, entry.reason).label.toLowerCase(),
    style: 'attention',
  };
}

/** A round may be checked several times and keeps only its last evidence, so an outcome is read from where the task went next. */
function checksOutcome({ status, reason }: TaskView['timeline'][number]): Partial<Stage> {
  if (status === 'REVIEWING' || status === 'VERIFIED') return { label: 'passed', style: 'good' };
  if (reason === 'checks_failed') return { label: 'failed', style: 'bad' };
  return status === 'WORKING' ? { label: 'sent it back', style: 'bad' } : { label: '' };
}
