import type { JobView } from '../../api/job.ts';
import { jobPath } from '../api.ts';
import { folderName } from '../format.ts';
import { useResource } from '../live.ts';
import { Ago, Problem, Status, useTitle } from '../parts/basics.tsx';
import { jobHref, listHref, useRoute } from '../route.ts';
import { Attempts } from './attempts.tsx';
import { Decision } from './decision.tsx';
import { DiffTab } from './diff/diff-tab.tsx';
import { DiffStat } from './diff/stat.tsx';
import { JobLog } from './log.tsx';
import { Overview } from './overview.tsx';
import { Report } from './report.tsx';
import { Unread, useIsUnread } from './unread.tsx';
import { useKeys } from './use-keys.ts';

const TABS = { '': 'Overview', diff: 'Diff', attempts: 'Attempts', log: 'Log', report: 'Report' };

export function JobPage({ id, tab }: { id: string; tab: string }) {
  const { data, error, problem } = useResource<{ job: JobView }>(jobPath(id));
  const job = data?.job;
  useTitle(job?.title || id);
  const isLeftOut = { diff: job?.kind === 'handoff', attempts: job?.kind !== 'task' || !job.attempts };
  const tabs = Object.entries(TABS).filter(([name]) => !((name === 'diff' || name === 'attempts') && isLeftOut[name]));
  const current = tabs.some(([name]) => name === tab) ? tab : '';
  const isUnread = useIsUnread(id, job);
  const at = tabs.findIndex(([name]) => name === current);
  const turn = (step: number) => () => location.assign(jobHref(id, tabs.at((at + step) % tabs.length)?.[0]));
  useKeys({ ']': turn(1), '[': turn(-1) });

  return (
    <div class="stack">
      <header class="job-heading">
        <nav class="crumbs" aria-label="Breadcrumb">
          <a href={listHref()}>Jobs</a>
          {job?.kind === 'handoff' && job.taskId && <a href={jobHref(job.taskId)}>{job.taskId}</a>}
          <span>{id}</span>
        </nav>
        {(job || error) && <h1>{job?.title || id}</h1>}
        {job && (
          <p class="meta">
            <span role="status" aria-label="Status">
              <Status kind={job.kind} status={job.status} reason={job.reason} />
            </span>
            {job.repoPath && <span title={job.repoPath}>{folderName(job.repoPath)}</span>}
            {job.kind === 'task' && job.branch && <code>{job.branch}</code>}
            <Ago at={job.updatedAt} />
          </p>
        )}
      </header>
      {problem && <Problem>{problem}</Problem>}
      {job && (
        <>
          <Decision job={job} isUnread={isUnread} />
          {isUnread && job.kind === 'task' && <Unread task={job} />}
          <nav class="tabs" aria-label="Parts of the job">
            {tabs.map(([name, label]) => (
              <a key={name} href={jobHref(id, name)} aria-current={name === current ? 'page' : undefined}>
                {label} {name === 'diff' && job.kind === 'task' && job.diff && <DiffStat {...job.diff} />}
              </a>
            ))}
          </nav>
          <Part job={job} tab={current} />
        </>
      )}
    </div>
  );
}

/** A key names the content, so that a part is read again exactly when it has changed. */
function Part({ job, tab }: { job: JobView; tab: string }) {
  const { query } = useRoute();
  if (tab === 'diff') return <DiffTab key={job.kind === 'session' && job.updatedAt} job={job} query={query} />;
  if (tab === 'attempts' && job.kind === 'task') return <Attempts task={job} withDiffs />;
  if (tab === 'log') return <JobLog job={job} attempt={query.attempt} />;
  if (tab === 'report') return <Report key={job.timeline.length} job={job} />;
  return (
    <>
      {job.kind === 'task' && job.attempts && <Attempts task={job} />}
      <Overview job={job} />
    </>
  );
}
