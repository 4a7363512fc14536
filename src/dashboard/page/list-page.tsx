import { useLayoutEffect, useState } from 'preact/hooks';
import { GROUP_NAMES } from '../../jobs/wording.ts';
import type { ListView, Row } from '../api/list.ts';
import { withQuery } from './api.ts';
import { Filters, type Href } from './inbox/filters.tsx';
import { NeedsYou } from './inbox/needs-you.tsx';
import { rowLinks, usePlace } from './inbox/place.ts';
import { Section } from './inbox/rows.tsx';
import { useResource } from './live.ts';
import { Problem, useTitle } from './parts/basics.tsx';
import { Welcome } from './parts/welcome.tsx';
import { jobHref, type Route } from './route.ts';

const STEP = 100;
const MAX_ROWS = 2000;

export function ListPage({ query: { search, group, repoPath, provider, status, limit } }: { query: Route['query'] }) {
  const filter = { search, group, repoPath, provider, status };
  const path = withQuery('/api/jobs', { ...filter, limit: limit ?? (group && STEP) });
  const { data, error, problem, isBehind } = useResource<ListView>(path, { keep: true, ledgerOnly: true });
  const [needsYou, running, finished] = data?.groups ?? [];
  useTitle(needsYou?.count ? `(${needsYou.count}) Jobs` : 'Jobs');
  const place = usePlace('list', data);
  const leaveSearch = useLeavingSearch(isBehind ? undefined : data);
  const href: Href = (change) => withQuery('#/', { ...filter, ...change });
  const more = (shown?: ListView['groups'][number]) =>
    shown?.jobs[0] &&
    shown.count > shown.jobs.length && <More {...shown} isAlone={group === shown.group} href={href} />;

  if (data?.total === 0 && !error) return <Welcome />;
  const isFiltered = Boolean(search || repoPath || provider || status);
  const isClear = needsYou?.count === 0 && !isFiltered && (!group || group === 'needs_you');
  return (
    <>
      <h1 class="unseen">Jobs</h1>
      <Filters list={data} filter={filter} href={href} onLeave={leaveSearch} />
      {problem && <Problem>{problem}</Problem>}
      <div class="results" aria-busy={isBehind} {...place}>
        {isClear && <p class="all-clear">Nothing needs you.</p>}
        <NeedsYou jobs={needsYou?.jobs ?? []} more={more(needsYou)} />
        <Section
          name="Merge queue"
          jobs={inQueueOrder(running?.jobs ?? [])}
          note={placeInQueue}
          more={running?.jobs.at(-1)?.queue && more(running)}
        />
        <Section
          name={GROUP_NAMES.running}
          jobs={running?.jobs.filter(({ queue }) => !queue) ?? []}
          more={more(running)}
        />
        <Section name={GROUP_NAMES.finished} jobs={finished?.jobs ?? []} more={more(finished)} />
        {!isClear && data?.groups.every(({ jobs }) => jobs.length === 0) && (
          <p class="empty">
            No job matches. <a href="#/">Clear the filters</a>
          </p>
        )}
      </div>
    </>
  );
}

/** A key that leaves the search box waits for the results of what was typed. Enter opens a job that is alone in them. */
function useLeavingSearch(results: ListView | undefined): (key: string) => void {
  const [key, setKey] = useState<string>();
  useLayoutEffect(() => {
    if (!key || !results) return;
    setKey(undefined);
    const [first, second] = rowLinks();
    if (key === 'Enter' && first && !second) first.click();
    else if (key === 'Enter' && results.exact) location.hash = jobHref(results.exact);
    else first?.focus();
  }, [key, results]);
  return setKey;
}

function inQueueOrder(running: Row[]): Row[] {
  return running
    .filter(({ queue }) => queue)
    .sort((a, b) => a.repoPath?.localeCompare(b.repoPath ?? '') || (a.queue?.place ?? 0) - (b.queue?.place ?? 0));
}

function placeInQueue({ queue, task }: Row): string {
  return `${queue?.place} of ${queue?.waiting}, for ${task?.branch}`;
}

function More({ group, count, jobs, isAlone, href }: ListView['groups'][number] & { isAlone: boolean; href: Href }) {
  const limit = String(Math.min(isAlone ? jobs.length + STEP : STEP, MAX_ROWS));
  const rest = (count - jobs.length).toLocaleString('en');
  return jobs.length < MAX_ROWS ? (
    <a href={href({ group, limit })}>Show more ({rest})</a>
  ) : (
    <>Search for the other {rest}.</>
  );
}
