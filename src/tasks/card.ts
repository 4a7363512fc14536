import { patchOf } from '../../ledger/artifacts.ts';
import type { Evidence } from '../../ledger/evidence.ts';
import type { Tests } from '../../ledger/findings.ts';
import type { LedgerRecord } from '../../ledger/store.ts';
import { isRunningStatus, type TaskRecord } from '../../ledger/task.ts';
import { TOOL_TERMS } from '../base/terms.ts';
import { testsLine } from '../base/test-words.ts';
import { clip, listPaths, tail } from '../base/text.ts';
import { type Action, shortTree } from '../core/actions.ts';
import { nextStepOf } from '../core/advice.ts';
import { keyOf } from '../core/attempts.ts';
import { budgetWarningsOf } from '../core/budget.ts';
import { isDelivered } from '../core/landing.ts';
import { waitsUntil } from '../core/limit-wait.ts';
import { isAsking } from '../core/retry.ts';
import { attemptOf, resultOf, roundNumber, roundOf, workerSaidOf } from '../core/rounds.ts';
import { spendingOf } from '../core/spending.ts';
import { risksOf } from '../core/standing.ts';
import { confinementOf } from '../core/totals.ts';
import { refOf } from '../system/own-refs.ts';
import type { Runtime } from '../system/runtime.ts';
import { attemptCards } from './attempt-cards.ts';
import { neighboursOf } from './land/neighbours.ts';
import { peopleOf } from './people.ts';

const TELL_OF_STRANDING = 'No runner can take it: tell the user what detail says.';

/**
 * What a person or an orchestrator needs in order to decide. `checks` is ours; `review` and `workerSaid` are claims.
 * The diff, the checks and the review are all of one round, `diff.round`.
 */
export async function currentCard(task: TaskRecord, runtime: Runtime) {
  const { artifacts, team } = runtime;
  const { id, status, landing } = task;
  const { session } = attemptOf(task);
  const result = resultOf(task);
  const { change, evidence, review } = result;
  const [risks, warnings, workerSaid] = [risksOf(task), warningsOf(task), workerSaidOf(task)];
  const patchPath = change && (await artifacts.localCopy(patchOf(keyOf(task))));
  // Where there was nothing to lose, gc removes the ref and the patch and leaves the record as it is.
  const isKept = change && ((!isDelivered(task) && change.files > 0) || patchPath !== undefined);
  const until = isRunningStatus(status) ? Date.now() : Date.parse(task.timeline.at(-1)?.at ?? '');
  const stranded = await team?.whyStranded(task);
  return {
    id,
    kind: task.kind,
    title: task.title,
    status,
    reason: task.reason,
    detail: stranded ?? landing?.problem ?? task.detail ?? undefined,
    stranded: stranded ? true : undefined,
    asked: isAsking(task) ? roundOf(task).asked : undefined,
    waitsUntil: waitsUntil(task),
    next: stranded ? TELL_OF_STRANDING : nextStepOf(task, TOOL_TERMS, toolCallOf),
    warnings: warnings.length > 0 ? warnings : undefined,
    sandboxed: confinementOf(task)?.sandboxed,
    repoPath: shownRepository(task),
    branch: task.branch,
    provider: task.provider,
    verifier: task.verifier?.name ?? 'none',
    runner: task.runner?.name,
    people: peopleOf(task),
    session: session && { id: session.id, url: session.url },
    // A team's refs are in a runner's mirror, and in nobody's checkout.
    ref: isKept && !task.remote ? refOf(keyOf(task)) : undefined,
    diff: change && {
      files: change.files,
      insertions: change.insertions,
      deletions: change.deletions,
      paths: change.paths,
      base: change.base,
      tree: change.tree,
      round: roundNumber(task, result),
      patchPath,
    },
    checks: evidence && checksOf(evidence, !team),
    risks: risks.map(({ kind }) => kind),
    riskDetails: risks.length > 0 ? risks : undefined,
    verdict: review?.verdict,
    review: review && {
      handoffId: review.handoffId,
      summary: clip(review.summary, 600),
      findings: review.findings.slice(0, 5).map((finding) => clip(finding, 300)),
    },
    workerSaid: workerSaid && clip(workerSaid, 400),
    modelImpact: result.modelImpact,
    choice: task.choice,
    attempts: attemptCards(task),
    land: task.land,
    undoes: task.undoes?.id,
    undoneBy: task.undoneBy,
    ...(await neighboursOf(runtime, task)),
    commit: isDelivered(task) ? landing?.commit : undefined,
    checkedTree: isDelivered(task) ? landing?.batch?.tree : undefined,
    pullRequest: landing?.url ?? task.pullRequest?.url,
    acceptedRisks: landing?.acceptedRisks.length ? landing.acceptedRisks : undefined,
    after: task.after.length > 0 ? task.after : undefined,
    rounds: roundNumber(task),
    createdAt: task.createdAt,
    updatedAt: task.updatedAt,
    elapsedSec: Math.round((until - Date.parse(task.createdAt ?? '')) / 1000) || 0,
    usage: spendingOf(task),
    budget: task.budget,
  };
}

/** A team's task names its remote, since its mirror is no place for a person. */
export function shownRepository<R extends LedgerRecord>(record: R): R['repoPath'] {
  return (record.kind === 'task' && record.remote) || record.repoPath;
}

export function warningsOf(task: TaskRecord): string[] {
  const { paths, keptIn } = attemptOf(task).ignoredFiles ?? {};
  const where = task.runner ? `on the runner ${task.runner.name}` : `in ${keptIn}`;
  const ignored = paths ? [`The change lacks what git ignores: ${listPaths(paths)}. Kept ${where}.`] : [];
  const own = new Set([...task.warnings, ...(attemptOf(task).warnings ?? []), ...budgetWarningsOf(task)]);
  return [...own, ...ignored, ...(confinementOf(task)?.notices ?? [])];
}

function toolCallOf({ name, attempt, tree, asked, risks }: Action): string {
  if (attempt) return `${TOOL_TERMS[name]} ${attempt} and tree "${shortTree(tree ?? '')}"`;
  const consent = risks?.length ? ` and, only if the user accepts them, acceptRisks ${JSON.stringify(risks)}` : '';
  if (tree) return `${TOOL_TERMS[name]} with tree "${shortTree(tree)}"${consent}`;
  return TOOL_TERMS[name] + (asked ? ` and asked "${asked}"` : '');
}

function checksOf(
  { risks: _risks, detail: _detail, failingOutput, commands, tests, ...facts }: Evidence,
  areLogsHere: boolean,
) {
  const shown = (runs: Evidence['commands']) =>
    runs.map((run) => ({ ...run, logPath: areLogsHere ? run.logPath : undefined }));
  const last = shown(commands.slice(-10)).map(({ confinement: _confinement, ...command }) => command);
  // Failed tests come first in it, and a log ends with what matters.
  const output = failingOutput && (tests?.failed ? clip : tail)(failingOutput, 1000);
  const baseTestsRun = facts.baseTestsRun && {
    ...facts.baseTestsRun,
    commands: shown(facts.baseTestsRun.commands),
    failingOutput: facts.baseTestsRun.failingOutput && clip(facts.baseTestsRun.failingOutput, 1000),
  };
  return { ...facts, tests: tests && testsOf(tests), commands: last, failingOutput: output, baseTestsRun };
}

/** Old against new for the first few. Messages are in `failingOutput`. */
function testsOf({ newTests: _forThePage, ...tests }: Tests) {
  const named = tests.named.slice(0, 8).map(({ message: _message, before, after, ...finding }, index) => ({
    ...finding,
    ...(index < 3 && { before: before && clip(before, 300), after: after && clip(after, 300) }),
  }));
  return { summary: testsLine(tests), ...tests, named };
}
