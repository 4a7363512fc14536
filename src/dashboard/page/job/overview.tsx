import type { ModelImpact } from '../../../../ledger/attempt.ts';
import type { Verdict } from '../../../../ledger/common.ts';
import { budgetWords } from '../../../base/spending.ts';
import type { HandoffView, JobView, SessionView, TaskView } from '../../api/job.ts';
import { usageText } from '../format.ts';
import { Ago, Bullets, OutsideLink, Paragraph } from '../parts/basics.tsx';
import { AgentPanel, Facts, MachinePanel, Panel } from '../parts/panels.tsx';
import { jobHref } from '../route.ts';
import { REASON_LABELS } from '../words.ts';
import { Checks } from './checks.tsx';
import { EarlierRounds, OfRound } from './rounds.tsx';
import { Timeline } from './timeline.tsx';

export function Overview({ job }: { job: JobView }) {
  return (
    <div class="columns">
      <div class="stack">
        {job.kind === 'task' && <TaskPanels task={job} />}
        {job.kind === 'handoff' && <HandoffPanels handoff={job} />}
        {job.kind === 'session' && <SessionPanels session={job} />}
        {job.notes.length > 0 && (
          <Panel title="Notes">
            {job.notes.map(({ at, text }, index) => (
              <p key={index} class="prose">
                {text} <Ago at={at} />
              </p>
            ))}
          </Panel>
        )}
      </div>
      <div class="stack">
        {job.timeline.length > 0 && <Timeline job={job} />}
        <Panel title="Details">
          <Facts
            rows={{ ...factsOf(job), Repository: job.repoPath, Created: job.createdAt && <Ago at={job.createdAt} /> }}
          />
        </Panel>
      </div>
    </div>
  );
}

function TaskPanels({ task }: { task: TaskView }) {
  const { review, workerSaid, modelImpact, warnings = [] } = task;
  return (
    <>
      {warnings
        .filter((warning) => warning !== task.refusedStop)
        .map((warning) => (
          <Paragraph key={warning} class="notice attention" text={warning} />
        ))}
      {task.diff && task.diff.round < task.rounds && (
        <p class="notice quiet">
          The diff, the checks and the review are of round {task.diff.round}. Round {task.rounds} has no change of its
          own.
        </p>
      )}
      <Checks task={task} />
      {modelImpact && <Impact {...modelImpact} />}
      {review && (
        <AgentPanel
          title="Review"
          agent={task.verifier}
          aside={
            <OfRound task={task} round={task.diff?.round}>
              <VerdictWord verdict={review.verdict} />
            </OfRound>
          }
        >
          <p class="prose">{review.summary}</p>
          <Bullets items={review.findings} />
        </AgentPanel>
      )}
      {workerSaid && (
        <AgentPanel
          title="Worker's summary"
          agent={task.provider}
          aside={<OfRound task={task} round={task.workerSaidIn} />}
        >
          <p class="prose">{workerSaid}</p>
        </AgentPanel>
      )}
      <EarlierRounds task={task} />
      <Panel title="Goal">
        <p class="prose">{task.goal}</p>
        <Bullets items={task.acceptanceCriteria} />
      </Panel>
    </>
  );
}

function Impact({ changed, affected, requirements, brokenReferences, lostTraces, warnings, note }: ModelImpact) {
  const names = (list: string[] = []) => list.length > 0 && list.map((name) => <code key={name}>{name}</code>);
  const rows = {
    'Lost traces': names(lostTraces),
    Changed: names(changed) || 'No element',
    Affected: names(affected),
    Requirements: names(requirements),
    'Broken references': names(brokenReferences),
    Warnings: names(warnings),
  };
  return (
    <MachinePanel title="Model impact">
      <div class="names">
        <Facts rows={rows} />
      </div>
      {note && <p class="muted">{note}</p>}
    </MachinePanel>
  );
}

function HandoffPanels({ handoff: { result, provider, id } }: { handoff: HandoffView }) {
  if (!result) {
    return (
      <p class="empty">
        {provider} has given no report. <a href={jobHref(id, 'log')}>Read the log</a>
      </p>
    );
  }
  const list = (items: string[]) => items.length > 0 && <Bullets items={items} />;
  return (
    <AgentPanel title="Result" agent={provider} aside={result.verdict && <VerdictWord verdict={result.verdict} />}>
      <p class="prose">{result.summary}</p>
      <Facts
        rows={{
          Recommendation: result.recommendation,
          Findings: list(result.findings),
          'Says it ran': list(result.commandsRun),
          'Follow-ups': list(result.followUps),
        }}
      />
    </AgentPanel>
  );
}

function SessionPanels({ session: { phase, said, provider, prompt } }: { session: SessionView }) {
  return (
    <>
      {said && phase !== 'plan_approval' && phase !== 'question' && (
        <AgentPanel title="Last word" agent={provider}>
          <p class="prose">{said}</p>
        </AgentPanel>
      )}
      <Panel title="Prompt">
        <p class="prose">{prompt ?? 'It was not recorded.'}</p>
      </Panel>
    </>
  );
}

/** In the agent's colour whatever it says: a verdict is a claim. */
function VerdictWord({ verdict }: { verdict?: Verdict }) {
  return <span class="pill claim end">{verdict ? `Says ${verdict}` : 'No verdict'}</span>;
}

function factsOf(job: JobView) {
  if (job.kind === 'session') return { Provider: job.provider, Session: job.url && <OutsideLink url={job.url} /> };
  if (job.kind === 'handoff') {
    const { provider, role, round, exitCode, usage } = job;
    return { Provider: provider, Role: role, Round: round, 'Exit code': exitCode?.toString(), Usage: usageText(usage) };
  }
  const link = (id: string) => (
    <a key={id} class="line" href={jobHref(id)}>
      {id}
    </a>
  );
  return {
    Worker: job.provider,
    'Why this one': job.attempts ? undefined : job.choice,
    Verifier: job.verifier,
    Runner: job.runner,
    'Delegated by': job.people?.delegated,
    'Answered by': job.people?.answered?.join(', '),
    'Accepted by': job.people?.accepted,
    'Landed by': job.people?.landed,
    'Cancelled by': job.people?.cancelled,
    Sandbox: job.sandboxed === undefined ? undefined : job.sandboxed ? 'Yes' : 'No',
    Usage: usageText(job.usage),
    Budget: budgetWords(job.budget ?? {}) || undefined,
    Session: job.session?.url && <OutsideLink url={job.session.url} />,
    Undoes: job.undoes && link(job.undoes),
    After: job.after?.map(link),
    Landing: job.queue ? `Place ${job.queue.place} of ${job.queue.waiting}` : job.land && 'By itself',
    'Conflicts with': job.conflictsWith?.map(link),
    Accepted: job.acceptedRisks?.map((kind) => REASON_LABELS[kind]).join(', '),
    Ref: job.ref && <code>{job.ref}</code>,
  };
}
