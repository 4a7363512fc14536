import { plural } from '../../base/plural.ts';
import type { DigestView } from '../api/digest.ts';
import { post, withQuery } from './api.ts';
import { dollars } from './format.ts';
import { useRequest } from './inbox/confirm.tsx';
import { usePlace } from './inbox/place.ts';
import { Gist, Section } from './inbox/rows.tsx';
import { useResource } from './live.ts';
import { Problem, useTitle } from './parts/basics.tsx';

const PERIODS = [
  ['New', undefined],
  ['Last day', '24'],
  ['Last week', '168'],
];

type Told = DigestView['landed'];

export function DigestPage({ hours }: { hours?: string }) {
  const { data, error } = useResource<DigestView>(withQuery('/api/digest', { hours }), { ledgerOnly: true });
  const marking = useRequest();
  const place = usePlace('digest', data);
  useTitle('Digest');
  const problem = marking.error ?? (error?.code === 'unreachable' ? undefined : error?.message);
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
        <nav class="segments" aria-label="Period">
          {PERIODS.map(([label, value]) => (
            <a key={label} href={withQuery('#/digest', { hours: value })} aria-current={hours === value || undefined}>
              {label}
            </a>
          ))}
        </nav>
        {hasNews && !hours && (
          <button type="button" class="end" onClick={() => marking.run(() => post('/api/digest', { upTo: data.upTo }))}>
            Mark as seen
          </button>
        )}
      </div>
      {problem && <Problem>{problem}</Problem>}
      {data && <Totals {...data} />}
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

function Totals({ needsYou, landed, running, usage, unknownCost }: DigestView) {
  const cost = usage?.costUsd === undefined ? (unknownCost ? 'Unknown' : 'None') : dollars(usage.costUsd);
  const totals = { 'For you': needsYou.count, Landed: landed.count, 'Still running': running, Cost: cost };
  return (
    <dl class="totals">
      {Object.entries(totals).map(([name, value]) => (
        <div key={name} class="panel">
          <dt>{name}</dt>
          <dd>
            {value}{' '}
            {name === 'Cost' && usage?.costUsd !== undefined && unknownCost > 0 && (
              <small>and unknown for {plural(unknownCost, 'task')}</small>
            )}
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
  const { task, usage, blockedBy } = job;
  return (
    <>
      {blockedBy && <span class="mark attention">Held up by {blockedBy}</span>}
      {task?.commit && (
        <span>
          <code>{task.commit.slice(0, 10)}</code> on {task.branch}
        </span>
      )}
      {usage?.costUsd !== undefined && <span>{dollars(usage.costUsd)}</span>}
      <Gist job={job} />
    </>
  );
}
