import { useState } from 'preact/hooks';
import type { Risk } from '../../../../ledger/evidence.ts';
import { plural } from '../../../base/plural.ts';
import type { JobView, TaskView } from '../../api/job.ts';
import { Confirm, type DialogProps } from '../parts/confirm.tsx';
import { Radios } from '../parts/fields.tsx';
import { REASON_LABELS } from '../words.ts';
import { act, withdrawn } from './action.ts';
import { DiffStat } from './diff/stat.tsx';

export function LandDialog({ task, unsent, ...shared }: DialogProps & { task: TaskView; unsent: number }) {
  const { branch, diff, risks, riskDetails = [] } = task;
  // Consent is to the change as it was when the dialog opened, and to each risk as it was worded when it was ticked.
  const [tree] = useState(task.tree);
  const [accepted, setAccepted] = useState<string[]>([]);
  const [mode, setMode] = useState('merge');
  const isAccepted = ({ detail }: Risk) => accepted.includes(detail);
  const toggle = (risk: Risk) =>
    setAccepted(isAccepted(risk) ? accepted.filter((each) => each !== risk.detail) : [...accepted, risk.detail]);
  const modes = { merge: `Commit to ${branch}`, pr: 'Push a branch and open a pull request' };
  const isReplaced = task.tree !== tree && task.status !== 'LANDING' && task.group !== 'finished';
  return (
    <Confirm
      {...shared}
      title="Land this change"
      act={() => act(task, 'land', { mode, tree, acceptRisks: [...new Set(risks)] })}
      confirm={mode === 'pr' ? 'Open pull request' : 'Land'}
      obstacle={
        isReplaced
          ? 'The change was replaced while this was open. Go back and read the new one.'
          : withdrawn(task, 'land')
      }
      isHeld={!riskDetails.every(isAccepted)}
    >
      <p>
        {diff && task.rounds > 1 && `Round ${diff.round}: `}
        {diff && plural(diff.files, 'file')} {diff && <DiffStat {...diff} />}. If <code>{branch}</code> has moved, the
        checks run again first.
      </p>
      {unsent > 0 && <p class="notice attention">You have {plural(unsent, 'comment')} that the worker has not had.</p>}
      <fieldset>
        <legend>How</legend>
        <Radios name="mode" value={mode} options={modes} onChange={setMode} />
      </fieldset>
      {riskDetails.length > 0 && (
        <fieldset class="risks">
          <legend>Accept each risk to land it</legend>
          {riskDetails.map((risk, index) => (
            <label key={index}>
              <input type="checkbox" checked={isAccepted(risk)} onChange={() => toggle(risk)} />
              <span>
                <strong>{REASON_LABELS[risk.kind]}</strong> <span class="prose">{risk.detail}</span>
              </span>
            </label>
          ))}
        </fieldset>
      )}
    </Confirm>
  );
}

export function CancelDialog({ job, ...shared }: DialogProps & { job: JobView }) {
  const title = `Cancel this ${job.kind}`;
  return (
    <Confirm
      {...shared}
      title={title}
      confirm={title}
      isDanger
      act={() => act(job, 'cancel')}
      obstacle={withdrawn(job, 'cancel')}
    >
      <p>Whatever is running for it is stopped. The work so far is kept.</p>
    </Confirm>
  );
}
