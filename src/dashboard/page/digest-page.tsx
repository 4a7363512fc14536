import { dollars, spendingText } from '../../base/spending.ts';
import type { DigestView } from '../api/digest.ts';
import { post, withQuery } from './api.ts';
import { Periods } from './inbox/periods.tsx';
import { usePlace } from './inbox/place.ts';
import { Gist, Section } from './inbox/rows.tsx';
import { useResource } from './live.ts';
import { Problem, useTitle } from './parts/basics.tsx';
import { useRequest } from './request.ts';

const PERIODS = { New: undefined, 'Last day': '24', 'Last week': '168' };

type Told = DigestView['landed'];

export function DigestPage({ hours }: { hours?: string }) {
  const digest = useResource<DigestView>(withQuery('/api/digest', { hours }), { ledgerOnly: true });
  const { data } = digest;
  const marking = useRequest();
  const place = usePlace('digest', data);
  useTitle('Digest');
  const problem = marking.error ?? digest.problem;
  const hasNews = data && (data.landed.count + data.other.count > 0 || data.needsYou.jobs.some(hasFailed));
  const section = (name: string, { count, jobs }: Told) => (
    <Section
      name={name}
      jobs={jobs}
      isInbox={name === 'Needs you'}
      note={note}
      more={count > jobs.length && `And ${(count - jobs.length).toLocaleString('en')} older ones.`}
    />
  );
  return (
    <div class="stack">
      <div class="heading">
        <h1>Digest</h1>
        <Periods path="#/digest" periods={PERIODS} hours={hours} />
        {hasNews && !hours && (
          <button type="button" class="end" onClick={() => marking.run(() => post('/api/digest', { upTo: data.upTo }))}>
            Mark as seen
          </button>
        )}
      </div>
      {problem && <Problem>{problem}</Problem>}
      {data && <Totals {...data} />}
      {data?.plans.map(({ path, needs }) => (
        <Problem key={path}>{`The run of ${path} has stopped. ${needs}`}</Problem>
      ))}
      {data && (
        <div {...place}>
          {section('Needs you', data.needsYou)}
          {section('Landed', data.landed)}
          {section('Cancelled', data.other)}
        </div>
      )}
    </div>
  );
}

function Totals({ needsYou, plans, landed, running, usage }: DigestView) {
  const silent = usage?.costUnknownFor?.join(', ');
  const cost = usage?.costUsd === undefined ? (silent ? 'Unknown' : 'None') : dollars(usage.costUsd);
  const totals = {
    'For you': needsYou.count + plans.length,
    Landed: landed.count,
    'Still running': running,
    Cost: cost,
  };
  return (
    <dl class="totals">
      {Object.entries(totals).map(([name, value]) => (
        <div key={name} class="panel">
          <dt>{name}</dt>
          <dd>
            {value}{' '}
            {name === 'Cost' && silent && usage?.costUsd !== undefined && <small>and unknown for {silent}</small>}
          </dd>
        </div>
      ))}
    </dl>
  );
}

function hasFailed({ status }: Told['jobs'][number]): boolean {
  return status === 'FAILED';
}

function note(job: Told['jobs'][number]) {
  const { usage, blockedBy } = job;
  return (
    <>
      {blockedBy && <span class="mark attention">Held up by {blockedBy}</span>}
      {usage?.costUsd !== undefined && <span>{spendingText(usage)}</span>}
      <Gist job={job} />
    </>
  );
}
