import { useState } from 'preact/hooks';
import type { JobView } from '../../api/job.ts';
import { OutsideLink, Problem, Sentence } from '../parts/basics.tsx';
import { AgentPanel } from '../parts/panels.tsx';
import { describeStatus } from '../words.ts';
import { CancelDialog, LandDialog } from './dialogs.tsx';
import { useAction } from './use-action.ts';

/** Where the job stands, and what can be done about it. */
export function Decision({ job }: { job: JobView }) {
  const { approve, reply, retry, recheck, land, cancel } = job.actions;
  const [dialog, setDialog] = useState<'land' | 'cancel'>();
  const [message, setMessage] = useState<string>();
  const { run, isBusy, error } = useAction(job.id);
  const asked = askedBy(job);
  const isAnswering = asked !== undefined && !approve;
  const isWriting = reply && (message !== undefined || isAnswering);
  const detail = job.kind === 'session' ? job.problem : asked || isRisk(job) ? undefined : job.detail;
  // Sent with every reply, so that the server refuses one to something that the page no longer shows.
  const seen = job.kind === 'task' ? { tree: job.tree, asked: job.asked } : {};
  // The check of a snapshot could be cancelled, but it is over and holds nothing up.
  const isDone = job.kind === 'task' && job.group === 'finished';
  const close = () => setDialog(undefined);
  const send = async (event: Event) => {
    event.preventDefault();
    if (message?.trim() && (await run('reply', { message, ...seen }))) setMessage(undefined);
  };
  const button = (label: string, onClick: () => void, style = '') => (
    <button type="button" class={style} disabled={isBusy} onClick={onClick}>
      {label}
    </button>
  );

  return (
    <section class={`decision ${describeStatus(job.kind, job.status, job.reason).tone}`} aria-label="Next step">
      <div class="decision-line">
        <div>
          <p class="advice">
            <Sentence text={adviceFor(job)} />
          </p>
          {detail && (
            <p class="prose">
              <Sentence text={detail} />
            </p>
          )}
          {job.kind === 'task' && job.pullRequest && <OutsideLink url={job.pullRequest} />}
        </div>
        <div class="buttons">
          {approve && button('Approve plan', () => run('reply', { approvePlan: true, ...seen }), 'primary')}
          {land && button('Land…', () => setDialog('land'), job.status === 'VERIFIED' ? 'primary' : '')}
          {retry && button('Try again', () => run('reply', seen))}
          {recheck && button('Check again', () => run('reply', { recheck: true, ...seen }))}
          {reply && !isWriting && button('Reply…', () => setMessage(''))}
          {cancel && !isDone && button('Cancel…', () => setDialog('cancel'), 'danger')}
        </div>
      </div>
      {asked && (
        <AgentPanel title={approve ? 'Plan' : 'Question'} agent={job.provider}>
          <p class="prose">{asked}</p>
        </AgentPanel>
      )}
      {isWriting && (
        <form class="reply" onSubmit={send}>
          <textarea
            aria-label={`Message to ${job.provider}`}
            placeholder={isAnswering ? 'Your answer' : 'What should change?'}
            rows={3}
            maxLength={100_000}
            ref={isAnswering ? undefined : takeFocus}
            value={message ?? ''}
            onInput={(event) => setMessage(event.currentTarget.value)}
            onKeyDown={(event) => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && send(event)}
          />
          <div class="buttons">
            <button type="submit" class="primary" disabled={isBusy || !message?.trim()}>
              Send
            </button>
            {!isAnswering && button('Discard', () => setMessage(undefined))}
          </div>
        </form>
      )}
      {job.kind === 'task' && job.landingProblem && <Problem>{`It did not land. ${job.landingProblem}`}</Problem>}
      {error && <Problem>{error}</Problem>}
      {dialog === 'land' && job.kind === 'task' && <LandDialog task={job} onClose={close} />}
      {dialog === 'cancel' && <CancelDialog job={job} onClose={close} />}
    </section>
  );
}

function takeFocus(element: HTMLElement | null): void {
  element?.focus();
}

/** The plan or question that the agent waits on. */
function askedBy(job: JobView): string | undefined {
  const [what, text] = job.kind === 'session' ? [job.phase, job.said] : [job.reason, job.detail];
  return what === 'plan_approval' || what === 'question' ? (text ?? '') : undefined;
}

/** A risk's detail is in the panel of whoever found it. */
function isRisk(job: JobView): boolean {
  return job.kind === 'task' && Boolean(job.riskDetails?.some(({ detail }) => detail === job.detail));
}

function adviceFor(job: JobView): string {
  if (job.kind === 'task') return job.advice;
  if (job.status === 'CANCELLED') return 'It was cancelled.';
  if (askedBy(job) !== undefined) return 'The worker goes on once you answer.';
  if (job.kind === 'session' && job.phase === 'done') {
    return `Nothing has checked this work. In its repository, run \`dev-triangle verify --session ${job.id}\`.`;
  }
  if (job.kind === 'handoff' && job.taskId) return `One run of ${job.provider} for ${job.taskId}.`;
  if (job.group === 'running') return `${job.provider} is at work.`;
  return `This ${job.kind} is outside a task, so no machine checks its work.`;
}
