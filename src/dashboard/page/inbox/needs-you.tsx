import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { Row } from '../../api/list.ts';
import { hasSeen } from '../seen.ts';
import { useStored } from '../stored.ts';
import { type Choice, LandManyDialog } from './land-many.tsx';
import { Gist, Section } from './rows.tsx';

const MAX_LANDED_AT_ONCE = 100;

export function NeedsYou({ jobs, more }: { jobs: Row[]; more: ComponentChildren }) {
  // By id, the tree that a row showed when it was ticked. A tick is for that tree alone.
  const [ticks = {}, setTicks] = useStored<Record<string, string | undefined>>('ticks');
  const [choices, setChoices] = useState<Choice[]>();
  const ready = jobs.filter(({ task }) => task?.isReady);
  const ticked = jobs.filter(({ id }) => ticks[id]);
  const isTicked = ({ id, task }: Row) => ticks[id] === task?.tree;
  // A teammate's task lands only when it is ticked.
  const offered = (ticked.length > 0 ? ticked : ready.filter((job) => !job.isTeammates)).slice(0, MAX_LANDED_AT_ONCE);
  const choose = () => setChoices(offered.map((job) => ({ job, tree: ticks[job.id] ?? job.task?.tree })));

  const box = (job: Row) =>
    job.task?.isReady && (
      <input
        type="checkbox"
        data-key="x"
        aria-label={`Select ${job.title}`}
        checked={isTicked(job)}
        onChange={() => setTicks({ ...ticks, [job.id]: isTicked(job) ? undefined : job.task?.tree })}
      />
    );
  const note = (job: Row) =>
    job.task && (
      <>
        {ticks[job.id] && !isTicked(job) && <span class="mark attention">Replaced since you selected it</span>}
        {hasSeen(job.id, job.task.tree) && <span>Diff opened</span>}
        <Gist job={job} />
      </>
    );
  const buttons = offered.length > 0 && (
    <span class="buttons end">
      {ticked.length > 0 && (
        <button type="button" onClick={() => setTicks({})}>
          Select none
        </button>
      )}
      <button type="button" class="primary" data-key="l" onClick={choose}>
        Land {offered.length} {ticked.length > 0 ? 'selected' : 'verified'}…
      </button>
    </span>
  );
  return (
    <>
      <Section name="Needs you" isInbox {...{ jobs, note, more }} aside={buttons} lead={ready[0] && box} />
      {choices && (
        <LandManyDialog
          choices={choices}
          ready={ready}
          onSent={() => setTicks({})}
          onClose={() => setChoices(undefined)}
        />
      )}
    </>
  );
}
