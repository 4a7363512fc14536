import { useEffect } from 'preact/hooks';
import type { JobView } from '../../api/job.ts';
import { jobPath } from '../api.ts';
import { folderName } from '../format.ts';
import { useResource } from '../live.ts';
import { Ago, Problem, Status, useTitle } from '../parts/basics.tsx';
import { jobHref, listHref } from '../route.ts';
import { hasSeen, markSeen, useSeen } from '../seen.ts';
import { Decision } from './decision.tsx';
import { Diff, DiffStat } from './diff.tsx';
import { Log } from './log.tsx';
import { Overview } from './overview.tsx';
import { Report } from './report.tsx';

const TABS = { '': 'Overview', diff: 'Diff', log: 'Log', report: 'Report' };

export function JobPage({ id, tab }: { id: string; tab: string }) {
  const { data, error } = useResource<{ job: JobView }>(jobPath(id));
  const job = data?.job;
  useTitle(job?.title || id);
  const tabs = Object.entries(TABS).filter(([name]) => name !== 'diff' || job?.kind !== 'handoff');
  const current = tabs.some(([name]) => name === tab) ? tab : '';
  const tree = job?.kind === 'task' ? job.tree : undefined;
  const isReplaced = useSeen(id).length > 0 && !hasSeen(id, tree);
  useEffect(() => void (current === 'diff' && tree && markSeen(id, tree)), [current, tree]);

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
      {error && error.code !== 'unreachable' && <Problem>{error.message}</Problem>}
      {job && (
        <>
          <Decision job={job} />
          {isReplaced && <p class="notice attention">The change is no longer the one that you read.</p>}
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
  if (tab === 'diff' && job.kind === 'task' && job.diff?.files && !job.diff.patchPath) {
    return (
      <p class="empty">
        The patch has been removed. In its repository, run <code>git show {job.commit?.slice(0, 10)}</code>.
      </p>
    );
  }
  if (tab === 'diff') return <Diff key={job.kind === 'task' ? job.tree : job.updatedAt} id={job.id} />;
  if (tab === 'log') return <Log path={jobPath(job.id, 'log')} label="Log" isLive={job.group === 'running'} />;
  if (tab === 'report') return <Report key={job.timeline.length} job={job} />;
  return <Overview job={job} />;
}
