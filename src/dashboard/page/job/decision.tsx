import { useEffect, useState } from 'preact/hooks';
import { plural } from '../../../base/plural.ts';
import type { JobView } from '../../api/job.ts';
import { UndoDialog } from '../inbox/put-right.tsx';
import { OutsideLink, Paragraph, Problem } from '../parts/basics.tsx';
import { AgentPanel } from '../parts/panels.tsx';
import { jobHref } from '../route.ts';
import { useStored } from '../stored.ts';
import { describeStatus } from '../words.ts';
import { act, useJobRequest, withdrawn } from './action.ts';
import { CancelDialog, LandDialog } from './dialogs.tsx';
import { openReply } from './drafts.ts';
import { ReplyForm, useReply } from './reply-form.tsx';
import { useKeys } from './use-keys.ts';

/** Where the job stands, and what can be done about it. With `isUnread`, its change is not the one that was read. */
export function Decision({ job, isUnread }: { job: JobView; isUnread: boolean }) {
  const { approve, retry, recheck, land, cancel, undo } = job.actions;
  const [dialog, setDialog] = useState<'land' | 'cancel' | 'undo'>();
  const request = useJobRequest(job);
  const { run, isBusy, error } = request;
  const reply = useReply(job, request);
  const asked = askedBy(job);
  const isAnswer = asked !== undefined && !approve;
  const isWriting = reply.text || reply.stray || (job.actions.reply && (reply.isStarted || isAnswer));
  const detail = job.kind === 'session' ? job.problem : asked || isRisk(job) ? undefined : job.detail;
  const seen = job.kind === 'task' ? { tree: job.tree, asked: job.asked } : {};
  const { isOtherPlan, markPlanRead } = usePlanRead(job);
  // The check of a snapshot could be cancelled, but it is over and holds nothing up.
  const isDone = job.kind === 'task' && job.group === 'finished';
  const show = (name?: typeof dialog) => {
    request.forget();
    setDialog(name);
  };
  const shared = { request, onClose: () => show() };
  const button = (label: string, onClick: () => void, style = '', isHeld = false) => (
    <button type="button" class={style} disabled={isBusy || isHeld} onClick={onClick}>
      {label}
    </button>
  );
  const unsent = reply.comments.length;
  useKeys({ r: job.actions.reply && (() => openReply(job)), l: land && !isUnread && (() => show('land')) });

  return (
    <section class={`decision ${describeStatus(job.kind, job.status, job.reason).tone}`} aria-label="Next step">
      <div class="decision-line">
        <div>
          <Paragraph class="advice" text={adviceFor(job)} />
          {detail && <Paragraph class="prose" text={detail} />}
          {job.kind === 'task' && job.pullRequest && <OutsideLink url={job.pullRequest} />}
          {job.kind === 'task' && job.undoneBy && <a href={jobHref(job.undoneBy)}>Open the task that undoes it</a>}
        </div>
        <div class="buttons">
          {approve &&
            button(
              reply.message ? 'Approve plan and send' : 'Approve plan',
              () => reply.send({ approvePlan: true }),
              'primary',
              isOtherPlan,
            )}
          {land && button('Land…', () => show('land'), job.status === 'VERIFIED' ? 'primary' : '', isUnread)}
          {retry && button('Try again', () => run(() => act(job, 'reply', seen)))}
          {recheck && button('Check again', () => run(() => act(job, 'reply', { recheck: true, ...seen })))}
          {/* It stays while its form is open, or a double click would fall on the button that took its place. */}
          {job.actions.reply &&
            !isAnswer &&
            button(unsent ? `Reply with ${plural(unsent, 'comment')}…` : 'Reply…', () => openReply(job))}
          {undo && button('Undo…', () => show('undo'))}
          {cancel && !isDone && button('Cancel…', () => show('cancel'), 'danger')}
        </div>
      </div>
      {isOtherPlan && (
        <p role="status">
          <strong>This plan has replaced the one that you read. It has not been approved.</strong>{' '}
          {button('I have read it', markPlanRead)}
        </p>
      )}
      {asked && (
        <AgentPanel title={approve ? 'Plan' : 'Question'} agent={job.provider}>
          <p class="prose">{asked}</p>
        </AgentPanel>
      )}
      {isWriting && <ReplyForm job={job} reply={reply} isAnswer={isAnswer} isBusy={isBusy} />}
      {job.kind === 'task' && job.refusedStop && <Problem>{job.refusedStop}</Problem>}
      {job.kind === 'task' && job.landingProblem && <Problem>{`It did not land. ${job.landingProblem}`}</Problem>}
      {error && !dialog && <Problem>{error}</Problem>}
      {dialog === 'land' && job.kind === 'task' && <LandDialog task={job} unsent={unsent} {...shared} />}
      {dialog === 'undo' && job.kind === 'task' && (
        <UndoDialog
          {...shared}
          title={job.title}
          landed={job}
          act={() => act(job, 'undo')}
          obstacle={withdrawn(job, 'undo')}
        />
      )}
      {dialog === 'cancel' && <CancelDialog job={job} {...shared} />}
    </section>
  );
}

/** The first plan that this browser shows counts as read. One that replaces it may do so just before a click. */
function usePlanRead(job: JobView) {
  const [read, setRead] = useStored<string>(`plan:${job.id}`);
  const plan = job.actions.approve && 'asked' in job ? job.asked : undefined;
  useEffect(() => {
    if (plan && !read) setRead(plan);
  }, [plan]);
  return { isOtherPlan: plan !== undefined && read !== undefined && plan !== read, markPlanRead: () => setRead(plan) };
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
