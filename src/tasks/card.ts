import type { Evidence } from '../../ledger/evidence.ts';
import type { Tests } from '../../ledger/findings.ts';
import { isRunningStatus, type TaskReason, type TaskRecord } from '../../ledger/task.ts';
import type { HomePaths } from '../base/home.ts';
import { testsLine } from '../base/test-words.ts';
import { clip, tail } from '../base/text.ts';
import { refOf } from '../system/own-refs.ts';
import { patchPathOf } from './change.ts';
import { confinementOf } from './confinement.ts';
import { listPaths } from './rebase.ts';
import { hasPassed, risksOf } from './standing.ts';

/** What a person or an orchestrator needs in order to decide. `checks` is ours; `review` and `workerSaid` are claims. */
export function taskCard(task: TaskRecord, paths: HomePaths) {
  const { id, status, change, evidence, review, landing } = task;
  const risks = risksOf(task);
  const { sandboxed } = confinementOf(task) ?? {};
  const warnings = warningsOf(task);
  const until = isRunningStatus(status) ? Date.now() : Date.parse(task.timeline.at(-1)?.at ?? '');
  return {
    id,
    kind: task.kind,
    title: task.title,
    status,
    reason: task.reason,
    detail: landing?.problem ?? task.detail ?? undefined,
    next: nextAction(task),
    warnings: warnings.length > 0 ? warnings : undefined,
    sandboxed,
    repoPath: task.repoPath,
    branch: task.branch,
    provider: task.provider,
    verifier: task.verifier?.name ?? 'none',
    session: task.session && { id: task.session.id, url: task.session.url },
    ref: change && refOf(id),
    diff: change && {
      files: change.files,
      insertions: change.insertions,
      deletions: change.deletions,
      paths: change.paths,
      base: change.base,
      patchPath: patchPathOf(paths, id),
    },
    checks: evidence && checksOf(evidence),
    risks: risks.map(({ kind }) => kind),
    riskDetails: risks.length > 0 ? risks : undefined,
    verdict: review?.verdict,
    review: review && {
      handoffId: review.handoffId,
      summary: clip(review.summary, 600),
      findings: review.findings.slice(0, 5).map((finding) => clip(finding, 300)),
    },
    workerSaid: task.workerSaid && clip(task.workerSaid, 400),
    modelImpact: task.modelImpact,
    commit: status === 'LANDED' || status === 'PR_OPENED' ? landing?.commit : undefined,
    pullRequest: landing?.url,
    acceptedRisks: landing?.acceptedRisks.length ? landing.acceptedRisks : undefined,
    after: task.after.length > 0 ? task.after : undefined,
    rounds: task.round,
    createdAt: task.createdAt,
    updatedAt: task.updatedAt,
    elapsedSec: Math.round((until - Date.parse(task.createdAt ?? '')) / 1000) || 0,
    usage: task.usage,
  };
}

export function warningsOf(task: TaskRecord): string[] {
  const { paths, keptIn } = task.ignoredFiles ?? {};
  const ignored = paths ? [`The change lacks what git ignores: ${listPaths(paths)}. Kept in ${keptIn}.`] : [];
  return [...task.warnings, ...ignored, ...(confinementOf(task)?.notices ?? [])];
}

function checksOf({ risks: _risks, detail: _detail, failingOutput, commands, tests, ...facts }: Evidence) {
  const shown = commands.slice(-10).map(({ confinement: _confinement, ...command }) => command);
  // Failed tests come first in it, and a log ends with what matters.
  const output = failingOutput && (tests?.failed ? clip : tail)(failingOutput, 1000);
  const baseTestsRun = facts.baseTestsRun && {
    ...facts.baseTestsRun,
    failingOutput: facts.baseTestsRun.failingOutput && clip(facts.baseTestsRun.failingOutput, 1000),
  };
  return { ...facts, tests: tests && testsOf(tests), commands: shown, failingOutput: output, baseTestsRun };
}

/** Old against new for the first few. Messages are in `failingOutput`. */
function testsOf(tests: Tests) {
  const named = tests.named.slice(0, 8).map(({ message: _message, before, after, ...finding }, index) => ({
    ...finding,
    ...(index < 3 && { before: before && clip(before, 300), after: after && clip(after, 300) }),
  }));
  return { summary: testsLine(tests), ...tests, named };
}

/** A change without a worker is a fixed snapshot, which no reply can improve. */
const OWN_TO_MEND: TaskReason[] = ['checks_failed', 'no_checks', 'conflict'];

const RETRY = 'then call task_reply to go on.';

const NEXT_BY_REASON: Partial<Record<TaskReason, string>> = {
  plan_approval: 'Read the plan in detail. Call task_reply with approvePlan: true, or with a message to change it.',
  question: 'Answer the question in detail with task_reply.',
  auth: `Sign in or set the key, ${RETRY}`,
  quota: `Wait until the quota allows it, ${RETRY}`,
  push_needed: `Push the branch, ${RETRY}`,
  checks_failed: 'It cannot land. job_read with part "checks" has the output; task_reply asks for another try.',
  could_not_check: `It cannot land unchecked. Put right what detail names, ${RETRY}`,
  no_checks: `It cannot land unchecked. Run \`dev-triangle init\` and commit the file, ${RETRY}`,
  no_changes: 'There is nothing to land. Say more with task_reply, or call job_cancel.',
  conflict:
    'Nothing was changed. Clear what detail names and call task_land again, or task_reply to have the worker resolve it.',
};

export function nextAction(task: TaskRecord): string {
  const { id, status, reason, change } = task;
  if (isRunningStatus(status)) return 'Call job_wait.';
  if (status === 'LANDED') return 'Nothing: it has landed.';
  if (status === 'PR_OPENED') return 'Review and merge the pull request.';
  if (status === 'CANCELLED' || status === 'FAILED') {
    if (change?.files) return `The work is kept. To take it up, call task_verify with ref ${refOf(id)}.`;
    if (task.session?.url) return `If the session has a patch, call task_verify with session ${task.session.id}.`;
    return task.requestKey ? 'Delegate it again, with a new requestKey.' : 'Delegate it again.';
  }
  if (reason === 'conflict' && !task.worker && hasPassed(task)) {
    return 'Nothing was changed. Clear what detail names and call task_land again, or update the change and call task_verify.';
  }
  const isFixed = task.origin === 'working_tree' || (!task.worker && reason !== 'no_checks');
  if (isFixed && reason && OWN_TO_MEND.includes(reason)) {
    return 'It did not pass. Put right what detail names, then call task_verify again.';
  }
  const byReason = reason && NEXT_BY_REASON[reason];
  if (byReason) return byReason;
  if (change?.files === 0 || task.isOnBranch) return 'Nothing: there is no change to land.';
  if (task.origin === 'working_tree')
    return `${reason ? 'Weigh the risks. ' : ''}Commit the files yourself: a snapshot does not land.`;
  if (status === 'VERIFIED') return 'Call task_land.';
  const risks = JSON.stringify(risksOf(task).map(({ kind }) => kind));
  const retry = reason === 'base_failing' ? 'with recheck: true once the branch is mended' : 'for another try';
  return `Show the user the risks. Call task_reply ${retry} or, if they accept, task_land with acceptRisks ${risks}.`;
}
