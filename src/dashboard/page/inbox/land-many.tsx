import { useState } from 'preact/hooks';
import { plural } from '../../../base/plural.ts';
import type { Landings } from '../../api/land-shown.ts';
import type { Row } from '../../api/list.ts';
import { post } from '../api.ts';
import { Badge, Paragraph } from '../parts/basics.tsx';
import { Confirm } from '../parts/confirm.tsx';
import { Radios } from '../parts/fields.tsx';
import { hasSeen, hasSeenOnlyOthers } from '../seen.ts';
import type { Tone } from '../words.ts';
import { Gist } from './rows.tsx';

/** A row as it was when the dialog opened, and the tree that was chosen. */
export interface Choice {
  job: Row;
  tree: string | undefined;
}

interface LandManyProps {
  choices: Choice[];
  /** The rows that can land now. */
  ready: Row[];
  onSent(): void;
  onClose(): void;
}

const MODES = { merge: 'Commit each to its branch', pr: 'Open a pull request for each' };

export function LandManyDialog({ choices, ready, onSent, onClose }: LandManyProps) {
  const [mode, setMode] = useState('merge');
  // Once sent, they leave `ready` because they are landing, which must not read as their having been replaced.
  const [sent, setSent] = useState<Choice[]>();
  const [answers, setAnswers] = useState<Landings['jobs']>();
  const problemOf = ({ job, tree }: Choice) => {
    if (!ready.some((now) => now.id === job.id && now.task?.tree === tree))
      return 'It has changed since you chose it. Look at it again.';
    return hasSeenOnlyOthers(job.id, tree) ? 'It is not the change that you read. Open its diff first.' : undefined;
  };
  const current = sent ?? choices.filter((choice) => !problemOf(choice));

  async function land(): Promise<boolean> {
    setSent(current);
    const tasks = current.map(({ job, tree }) => ({ id: job.id, tree }));
    const { jobs } = await post<Landings>('/api/land', { tasks, mode }).catch((error) => {
      setSent(undefined);
      throw error;
    });
    setAnswers(jobs);
    onSent();
    return jobs.every(({ error }) => !error);
  }

  const verb =
    mode === 'pr' ? `Open ${plural(current.length, 'pull request')}` : `Land ${plural(current.length, 'change')}`;
  return (
    <Confirm
      title="Land these changes"
      confirm={answers || !current[0] ? undefined : verb}
      act={land}
      onClose={onClose}
    >
      <p>
        Each passed with no risk. They are checked together before a branch moves, and one that fails holds up no other.
      </p>
      <ul class="choices boxed-list" aria-live="polite">
        {choices.map((choice) => (
          <Chosen
            key={choice.job.id}
            {...choice}
            leftOut={current.includes(choice) ? undefined : (problemOf(choice) ?? 'It was not sent.')}
            answer={answers?.find(({ id }) => id === choice.job.id)}
          />
        ))}
      </ul>
      {!answers && (
        <fieldset>
          <legend>How</legend>
          <Radios name="mode" value={mode} options={MODES} onChange={setMode} />
        </fieldset>
      )}
    </Confirm>
  );
}

function Chosen({ job, tree, leftOut, answer }: Choice & { leftOut?: string; answer?: Landings['jobs'][number] }) {
  const problem = leftOut ?? answer?.error;
  const [tone, word]: [Tone, string] = problem
    ? ['bad', 'Left out']
    : answer
      ? ['good', 'Queued']
      : hasSeen(job.id, tree)
        ? ['quiet', 'Diff opened']
        : ['attention', 'Diff not opened'];
  return (
    <li>
      <strong>{job.title}</strong>
      <Badge tone={tone}>{word}</Badge>
      <span class="gist">
        <span>
          {job.repository} <code>{job.task?.branch}</code>
        </span>
        <span>
          tree <code>{tree?.slice(0, 10)}</code>
        </span>
        {!leftOut && <Gist job={job} />}
      </span>
      {(problem ? [problem] : (job.task?.warnings ?? [])).map((text) => (
        <Paragraph key={text} class={`mark ${problem ? 'bad' : 'attention'}`} text={text} />
      ))}
    </li>
  );
}
