import { formatDuration } from '../../base/duration.ts';
import { plural } from '../../base/plural.ts';
import { dollars } from '../../base/spending.ts';
import type { TrackRecord } from '../../core/track-record.ts';
import { withQuery } from './api.ts';
import { distinctNames } from './format.ts';
import { Periods } from './inbox/periods.tsx';
import { useResource } from './live.ts';
import { Problem, useTitle } from './parts/basics.tsx';
import { Panel } from './parts/panels.tsx';
import { Runners } from './parts/runners.tsx';

const USUAL_HOURS = '720';
const PERIODS = { 'Last week': '168', 'Last month': undefined, 'Last year': '8760' };

export function WorkersPage({ hours }: { hours?: string }) {
  const path = withQuery('/api/workers', { hours: hours ?? USUAL_HOURS });
  const { data, problem } = useResource<{ workers: TrackRecord[] }>(path, { isCostly: true });
  useTitle('Workers');
  const records = data?.workers ?? [];
  const dearest = Math.max(0, ...records.map(({ costUsd }) => costUsd.mean ?? 0));
  return (
    <div class="stack">
      <div class="heading">
        <h1>Workers</h1>
        <Periods path="#/workers" periods={PERIODS} hours={hours} />
      </div>
      {problem && <Problem>{problem}</Problem>}
      <Runners />
      {[...distinctNames(records.map(({ repoPath }) => repoPath))].map(([repoPath, name]) => (
        <Panel key={repoPath} title={name}>
          <ul class="records">
            {records
              .filter((record) => record.repoPath === repoPath)
              .map((record) => (
                <Worker key={record.worker} record={record} dearest={dearest} />
              ))}
          </ul>
        </Panel>
      ))}
      {data && (
        <p class={records.length > 0 ? 'muted' : 'empty'}>
          {records.length > 0
            ? 'An attempt counts once its work has been judged. Time and cost are means for one attempt, of the worker’s own turns, and the cost is what the agent reported.'
            : 'No worker has a record in this time. Each delegated task adds to it.'}
        </p>
      )}
    </div>
  );
}

function Worker({ record, dearest }: { record: TrackRecord; dearest: number }) {
  const { worker, attempts, passedFirstTime, landed, undone, rounds, seconds, costUsd } = record;
  const facts = [
    plural(attempts, 'attempt'),
    rounds.mean !== undefined && `${rounds.mean.toFixed(1)} rounds`,
    seconds.mean !== undefined && formatDuration(seconds.mean * 1000),
  ];
  return (
    <li>
      <div>
        <h3>{worker}</h3>
        <p class="gist">{facts.filter(Boolean).join(' · ')}</p>
      </div>
      {landed.of === 0 ? (
        <p class="muted">Nothing has been judged yet.</p>
      ) : (
        <dl class="figures">
          <Share name="Passed first time" {...passedFirstTime} />
          <Share name="Landed" {...landed} more={undone.count > 0 ? `, ${undone.count} undone` : ''} />
          <Bar
            name="Cost"
            tone="busy"
            value={costUsd.mean === undefined ? 'Unknown' : dollars(costUsd.mean)}
            basis={
              costUsd.mean !== undefined && costUsd.unknown > 0 ? `unknown for ${costUsd.unknown} of ${landed.of}` : ''
            }
            fraction={costUsd.mean && costUsd.mean / dearest}
          />
        </dl>
      )}
    </li>
  );
}

function Share({ name, count, of, more = '' }: TrackRecord['landed'] & { name: string; more?: string }) {
  const value = `${Math.round((100 * count) / of)}%`;
  return <Bar name={name} tone="good" value={value} basis={`${count} of ${of}${more}`} fraction={count / of} />;
}

/** An unknown figure is hatched, since an empty bar would read as zero. */
function Bar(bar: { name: string; tone: string; value: string; basis: string; fraction: number | undefined }) {
  const { name, tone, value, basis, fraction } = bar;
  return (
    <div>
      <dt>{name}</dt>
      <dd>
        <strong>{value}</strong> <span class="muted">{basis}</span>
        <span class={fraction === undefined ? 'bar unknown' : `bar ${tone}`}>
          <span style={{ width: `${100 * (fraction ?? 0)}%` }} />
        </span>
      </dd>
    </div>
  );
}
