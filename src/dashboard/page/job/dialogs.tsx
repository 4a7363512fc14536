import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { plural } from '../../../base/plural.ts';
import type { JobView, TaskView } from '../../api/job.ts';
import { Problem } from '../parts/basics.tsx';
import { REASON_LABELS } from '../words.ts';
import { DiffStat } from './diff.tsx';
import { useAction } from './use-action.ts';

export function LandDialog({ task: current, onClose }: { task: TaskView; onClose(): void }) {
  // Consent is to the change as it was when the dialog opened. The server refuses any other.
  const [{ id, tree, branch, diff, risks, riskDetails = [] }] = useState(current);
  const [mode, setMode] = useState('merge');
  const [accepted, setAccepted] = useState<number[]>([]);
  const toggle = (index: number) =>
    setAccepted(accepted.includes(index) ? accepted.filter((each) => each !== index) : [...accepted, index]);
  const modeChoice = (value: string, label: string) => (
    <label>
      <input type="radio" name="mode" checked={mode === value} onChange={() => setMode(value)} />
      <span>{label}</span>
    </label>
  );
  return (
    <ActionDialog
      title="Land this change"
      jobId={id}
      action="land"
      body={{ mode, tree, acceptRisks: [...new Set(risks)] }}
      confirm={mode === 'pr' ? 'Open pull request' : 'Land'}
      isReady={accepted.length === riskDetails.length}
      onClose={onClose}
    >
      <p>
        {diff && plural(diff.files, 'file')} {diff && <DiffStat {...diff} />}. If <code>{branch}</code> has moved, the
        checks run again first.
      </p>
      <fieldset>
        <legend>How</legend>
        {modeChoice('merge', `Commit to ${branch}`)}
        {modeChoice('pr', 'Push a branch and open a pull request')}
      </fieldset>
      {riskDetails.length > 0 && (
        <fieldset class="risks">
          <legend>Accept each risk to land it</legend>
          {riskDetails.map(({ kind, detail }, index) => (
            <label key={index}>
              <input type="checkbox" checked={accepted.includes(index)} onChange={() => toggle(index)} />
              <span>
                <strong>{REASON_LABELS[kind]}</strong> <span class="prose">{detail}</span>
              </span>
            </label>
          ))}
        </fieldset>
      )}
    </ActionDialog>
  );
}

export function CancelDialog({ job, onClose }: { job: JobView; onClose(): void }) {
  const title = `Cancel this ${job.kind}`;
  return (
    <ActionDialog title={title} jobId={job.id} action="cancel" body={{}} confirm={title} isReady onClose={onClose}>
      <p>Whatever is running for it is stopped. The work so far is kept.</p>
    </ActionDialog>
  );
}

interface ActionDialogProps {
  title: string;
  jobId: string;
  action: 'land' | 'cancel';
  body: object;
  confirm: string;
  isReady: boolean;
  onClose(): void;
  children: ComponentChildren;
}

function ActionDialog({ title, jobId, action, body, confirm, isReady, onClose, children }: ActionDialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const { run, isBusy, error } = useAction(jobId);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const submit = async (event: Event) => {
    event.preventDefault();
    if (isReady && (await run(action, body))) dialog.current?.close();
  };
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <form class="stack" onSubmit={submit}>
        <h2>{title}</h2>
        {children}
        {error && <Problem>{error}</Problem>}
        <div class="buttons end">
          <button type="button" onClick={() => dialog.current?.close()}>
            Go back
          </button>
          <button type="submit" class={action === 'land' ? 'primary' : 'danger'} disabled={!isReady || isBusy}>
            {confirm}
          </button>
        </div>
      </form>
    </dialog>
  );
}
