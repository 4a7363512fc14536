import type { Group } from '../../jobs/groups.ts';
import type { ListView } from '../api/list.ts';
import { withQuery } from './api.ts';
import { distinctName, folderName } from './format.ts';
import { useResource } from './live.ts';
import { Ago, Problem, Status, useTitle } from './parts/basics.tsx';
import { Welcome } from './parts/welcome.tsx';
import { jobHref, type Route, replaceRoute } from './route.ts';

const GROUP_NAMES: Record<Group, string> = { needs_you: 'Needs you', running: 'Running', finished: 'Finished' };
const STEP = 100;
const MAX_ROWS = 2000;

type Filter = Route['query'];
type Href = (change: Filter) => string;

export function ListPage({ query: { search, group, repoPath, provider, limit } }: { query: Filter }) {
  const filter = { search, group, repoPath, provider };
  const path = withQuery('/api/jobs', { ...filter, limit: limit ?? (group && STEP) });
  const { data, error } = useResource<ListView>(path, { keep: true, ledgerOnly: true });
  const waiting = data?.groups.find((each) => each.group === 'needs_you')?.count;
  useTitle(waiting ? `(${waiting}) Jobs` : 'Jobs');
  const href: Href = (change) => withQuery('#/', { ...filter, ...change });

  if (data?.total === 0 && !error) return <Welcome />;
  const shown = data?.groups.filter(({ jobs }) => jobs.length > 0) ?? [];
  return (
    <>
      <h1 class="unseen">Jobs</h1>
      <Filters list={data} filter={filter} href={href} />
      {error && error.code !== 'unreachable' && <Problem>{error.message}</Problem>}
      {shown.map((each) => (
        <GroupList key={each.group} {...each} isAlone={group === each.group} href={href} />
      ))}
      {data && shown.length === 0 && (
        <p class="empty">
          No job matches. <a href="#/">Clear the filters</a>
        </p>
      )}
    </>
  );
}

function Filters({ list, filter, href }: { list?: ListView; filter: Filter; href: Href }) {
  const { groups = [], repositories = [], providers = [] } = list ?? {};
  const choice = (name: string, label: string, all: string, values: string[]) => (
    <select
      aria-label={label}
      value={filter[name] ?? ''}
      onChange={(event) => replaceRoute(href({ [name]: event.currentTarget.value }))}
    >
      <option value="">{all}</option>
      {values.map((value) => (
        <option key={value} value={value}>
          {distinctName(value, values)}
        </option>
      ))}
    </select>
  );
  return (
    <div class="filters">
      <nav class="segments" aria-label="Groups">
        <a href={href({ group: undefined })} aria-current={filter.group ? undefined : 'true'}>
          All
        </a>
        {groups.map(({ group, count }) => (
          <a key={group} href={href({ group })} aria-current={filter.group === group ? 'true' : undefined}>
            {GROUP_NAMES[group]} <span class="count">{count.toLocaleString('en')}</span>
          </a>
        ))}
      </nav>
      <input
        type="search"
        aria-label="Search"
        placeholder="Search titles, ids and repositories"
        maxLength={200}
        value={filter.search ?? ''}
        onInput={(event) => replaceRoute(href({ search: event.currentTarget.value }))}
      />
      {choice('repoPath', 'Repository', 'All repositories', repositories)}
      {choice('provider', 'Provider', 'All providers', providers)}
    </div>
  );
}

function GroupList({
  group,
  count,
  jobs,
  isAlone,
  href,
}: ListView['groups'][number] & { isAlone: boolean; href: Href }) {
  const limit = String(Math.min(isAlone ? jobs.length + STEP : STEP, MAX_ROWS));
  const rest = (count - jobs.length).toLocaleString('en');
  return (
    <section class={`group ${group}`} aria-label={GROUP_NAMES[group]}>
      <h2>{GROUP_NAMES[group]}</h2>
      <ul class="rows">
        {jobs.map((job) => (
          <li key={job.id}>
            <a class="row" href={jobHref(job.id)}>
              <Status kind={job.kind} status={job.status} reason={job.reason} />
              <span class="title">{job.title || job.id}</span>
              <span class="meta">
                {job.repoPath && <span title={job.repoPath}>{folderName(job.repoPath)}</span>}
                <span>{job.kind === 'task' ? job.provider : `${job.provider} ${job.kind}`}</span>
              </span>
              <Ago at={job.updatedAt} />
            </a>
          </li>
        ))}
        {count > jobs.length && (
          <li class="more">
            {jobs.length < MAX_ROWS ? (
              <a href={href({ group, limit })}>Show more ({rest})</a>
            ) : (
              `Search for the other ${rest}.`
            )}
          </li>
        )}
      </ul>
    </section>
  );
}
