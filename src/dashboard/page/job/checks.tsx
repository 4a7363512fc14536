import { useState } from 'preact/hooks';
import type { Evidence, SuiteRun } from '../../../../ledger/evidence.ts';
import { formatDuration } from '../../../base/duration.ts';
import { endingText } from '../../../jobs/wording.ts';
import type { DiffView } from '../../api/diff/diffs.ts';
import type { TaskView } from '../../api/job.ts';
import { jobPath } from '../api.ts';
import { Bullets, Icon, Paragraph } from '../parts/basics.tsx';
import { MachinePanel, Panel } from '../parts/panels.tsx';
import { diffHref, filesPath } from './diff/address.ts';
import { marksOf } from './diff/marks.ts';
import { Findings } from './evidence.tsx';
import { Log } from './log.tsx';
import { OfRound, Outcome } from './rounds.tsx';
import { useFetch } from './use-fetch.ts';

const SUITE_SOURCES = {
  declared: 'as the base declares it',
  inferred: "inferred from the base's manifests",
  change: 'which the change itself brings',
};

export function Checks({ task }: { task: TaskView }) {
  const { id, checks, status, tree } = task;
  const hasPlaces = checks?.risks.length || checks?.tests?.named.length || checks?.tests?.newTests?.length;
  const { data } = useFetch<DiffView>(tree && hasPlaces ? filesPath(id, { tree }) : undefined);
  if (!checks) {
    return (
      <Panel title="Checks">
        <p class="muted">
          {status === 'CHECKING' ? 'Running now. The log follows them.' : 'Nothing has been checked.'}
        </p>
      </Panel>
    );
  }
  const { commands, baseTestsRun, risks, tests } = checks;
  const aside = (
    <OfRound task={task} round={task.diff?.round}>
      <Outcome {...checks} />
    </OfRound>
  );
  return (
    <MachinePanel title="Checks" aside={aside}>
      <Findings
        {...{ tests, risks }}
        marks={marksOf(data?.files ?? [], { tests, risks, review: undefined })}
        hrefOf={({ key }) => diffHref(id, { tree, mark: key })}
      />
      <Commands jobId={id} run={checks} first={0} />
      {baseTestsRun && (
        <>
          <h3>The base's own tests, against the new code</h3>
          <Commands jobId={id} run={baseTestsRun} first={commands.length} />
        </>
      )}
      <div class="muted">
        <Bullets items={findings(checks)} />
      </div>
    </MachinePanel>
  );
}

function Commands({ jobId, run, first }: { jobId: string; run: SuiteRun; first: number }) {
  if (run.commands.length === 0) return <Paragraph class="prose" text={run.detail ?? ''} />;
  return (
    <div class="commands boxed-list">
      {run.commands.map((command, index) => (
        <Command key={command.logPath} run={command} path={jobPath(jobId, 'checks', first + index, 'log')} />
      ))}
    </div>
  );
}

function Command({ run, path }: { run: SuiteRun['commands'][number]; path: string }) {
  const { command, phase, exitCode, reused, durationMs } = run;
  const tone = exitCode === 0 ? 'good' : 'bad';
  const [isOpen, setOpen] = useState(tone === 'bad');
  return (
    <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <span class={`mark ${tone}`}>
          <Icon name={tone} />
        </span>
        <code>{command}</code>
        <span class="muted end">
          {phase === 'setup' && 'setup · '}
          {reused && 'reused · '}
          {endingText(run)} · {formatDuration(durationMs)}
        </span>
      </summary>
      {isOpen && <Log path={path} label={`Output of ${command}`} isLive={false} />}
    </details>
  );
}

function findings({ suite, tree, tests, baseAlreadyFailing, newTestsFailWithoutChange }: Evidence): string[] {
  const either = (fact: boolean | undefined, yes: string, no: string) => (fact === undefined ? [] : [fact ? yes : no]);
  return [
    ...either(baseAlreadyFailing, 'The base fails as well.', 'The base passes, so the change is the cause.'),
    ...either(
      tests?.added ? undefined : newTestsFailWithoutChange,
      'The new tests fail without the change.',
      'The new tests pass without the change too, so they do not show that it works.',
    ),
    ...(suite ? [`Suite “${suite.name}”, ${SUITE_SOURCES[suite.source]}, on tree ${tree.slice(0, 10)}.`] : []),
  ];
}
