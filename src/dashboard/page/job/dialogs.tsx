import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Risk } from '../../../../ledger/evidence.ts';
import { plural } from '../../../base/plural.ts';
import type { JobView, TaskView } from '../../api/job.ts';
import { Problem } from '../parts/basics.tsx';
import { jobHref } from '../route.ts';
import { describeStatus, REASON_LABELS } from '../words.ts';
import { DiffStat } from './diff/stat.tsx';
import type { Acting, ActionRoute } from './use-action.ts';

interface Shared {
  acting: Acting;
  onClose(): void;
}

export function LandDialog({ task, unsent, ...shared }: Shared & { task: TaskView; unsent: number }) {
  const { branch, diff, risks, riskDetails = [] } = task;
  // Consent is to the change as it was when the dialog opened, and to each risk as it was worded when it was ticked.
  const [tree] = useState(task.tree);
  const [accepted, setAccepted] = useState<string[]>([]);
  const [mode, setMode] = useState('merge');
  const isAccepted = ({ detail }: Risk) => accepted.includes(detail);
  const toggle = (risk: Risk) =>
    setAccepted(isAccepted(risk) ? accepted.filter((each) => each !== risk.detail) : [...accepted, risk.detail]);
  const modeChoice = (value: string, label: string) => (
    <label>
      <input type="radio" name="mode" checked={mode === value} onChange={() => setMode(value)} />
      <span>{label}</span>
    </label>
  );
  const isReplaced = task.tree !== tree && task.status !== 'LANDING' && task.group !== 'finished';
  return (
    <ActionDialog
      {...shared}
      title="Land this change"
      job={task}
      action="land"
      body={{ mode, tree, acceptRisks: [...new Set(risks)] }}
      confirm={mode === 'pr' ? 'Open pull request' : 'Land'}
      obstacle={isReplaced ? 'The change was replaced while this was open. Go back and read the new one.' : undefined}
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
        {modeChoice('merge', `Commit to ${branch}`)}
        {modeChoice('pr', 'Push a branch and open a pull request')}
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
    </ActionDialog>
  );
}

export function CancelDialog({ job, ...shared }: Shared & { job: JobView }) {
  const title = `Cancel this ${job.kind}`;
  return (
    <ActionDialog {...shared} title={title} job={job} action="cancel" confirm={title}>
      <p>Whatever is running for it is stopped. The work so far is kept.</p>
    </ActionDialog>
  );
}

export function UndoDialog({ task, ...shared }: Shared & { task: TaskView }) {
  return (
    <ActionDialog {...shared} title="Undo this change" job={task} action="undo" confirm="Undo">
      <p>
        A new task reverts <code>{task.commit?.slice(0, 10)}</code>. It lands on <code>{task.branch}</code> by itself if
        the checks pass without the change.
      </p>
    </ActionDialog>
  );
}

interface ActionDialogProps extends Shared {
  title: string;
  job: JobView;
  action: Exclude<ActionRoute, 'reply'>;
  body?: object;
  confirm: string;
  /** Why what the dialog says holds no longer. */
  obstacle?: string;
  isHeld?: boolean;
  children: ComponentChildren;
}

function ActionDialog({ title, job, action, body = {}, confirm, acting, children, ...props }: ActionDialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const { label } = describeStatus(job.kind, job.status, job.reason);
  const withdrawn = job.actions[action] ? undefined : `This is no longer possible. The ${job.kind} is now: ${label}.`;
  // The job changes under the dialog's own action too.
  const obstacle = acting.isBusy ? undefined : (props.obstacle ?? withdrawn);
  const isReady = !obstacle && !props.isHeld && !acting.isBusy;
  const submit = async (event: Event) => {
    event.preventDefault();
    const outcome = isReady && (await acting.run(action, body));
    if (!outcome) return;
    dialog.current?.close();
    if (outcome.id !== job.id) location.hash = jobHref(outcome.id);
  };
  return (
    <dialog ref={dialog} aria-label={title} onClose={props.onClose}>
      <form class="stack" onSubmit={submit}>
        <h2>{title}</h2>
        {obstacle ? <Problem>{obstacle}</Problem> : children}
        {!obstacle && acting.error && <Problem>{acting.error}</Problem>}
        <div class="buttons end">
          <button type="button" onClick={() => dialog.current?.close()}>
            Go back
          </button>
          <button type="submit" class={action === 'cancel' ? 'danger' : 'primary'} disabled={!isReady}>
            {confirm}
          </button>
        </div>
      </form>
    </dialog>
  );
}
