import { diffLines } from 'diff';
import { type Evidence, riskKindSchema, type SuiteRun } from '../../../ledger/evidence.ts';
import type { Tests } from '../../../ledger/findings.ts';
import type { LedgerRecord } from '../../../ledger/store.ts';
import { isRunningStatus, type TaskRecord } from '../../../ledger/task.ts';
import { ago, clockTime, formatDuration } from '../../base/duration.ts';
import { budgetWords, type Spending, spendingText } from '../../base/spending.ts';
import { findingLine, testsLine } from '../../base/test-words.ts';
import { plural } from '../../base/text.ts';
import { isRecord } from '../../base/validate.ts';
import { shortTree } from '../../core/actions.ts';
import { waitsUntil } from '../../core/limit-wait.ts';
import { attemptOf, resultOf, roundNumber, workerSaidOf } from '../../core/rounds.ts';
import { spendingOf } from '../../core/spending.ts';
import { confinementOf } from '../../core/totals.ts';
import { endingText } from '../../jobs/wording.ts';
import { attemptCards } from '../../tasks/attempt-cards.ts';
import { shownRepository, warningsOf } from '../../tasks/card.ts';
import type { Neighbours } from '../../tasks/land/neighbours.ts';
import { peopleOf } from '../../tasks/people.ts';
import type { Screen } from '../screen.ts';
import { facts, shortPath, statusLook, statusText } from './format.ts';
import { Page } from './page.ts';
import { suggestionsFor } from './suggestions.ts';

const OUTPUT_LINES = 15;
const NAMED_TESTS = 8;
/** With these reasons, `detail` repeats what a section below says. */
const TOLD_BELOW: string[] = ['plan_approval', 'question', ...riskKindSchema.options];
/** With these, it is what an agent said or printed. */
const AGENT_WORDS = ['worker_failed', 'no_changes', 'auth', 'quota'];

export interface Card extends Neighbours {
  record: LedgerRecord;
  /** Adds the goal, the timeline and the notes. */
  whole?: boolean;
  /** What a wait has learnt and the record does not hold. */
  blockedBy?: string;
  heard?: string;
  /** Why no runner can take it. */
  lack?: string;
}

/** A job for a person to decide on, with what a machine checked kept apart from what an agent said. */
export function renderCard(
  screen: Screen,
  { record, whole, blockedBy, heard, lack, queue, conflictsWith }: Card,
): string {
  const page = new Page(screen);
  const { mark, paint } = statusLook(screen, record.kind, record.status);
  page.text(record.title, page.colors.bold);
  page.item(mark, statusText(record), paint, paint);
  page.text(facts(record.id, ...origin(record), spendingText(usageOfJob(record))), page.colors.dim);
  if (record.kind === 'task') for (const line of [roles(record), people(record)]) page.text(line, page.colors.dim);

  if (lack) page.item('!', lack, page.colors.yellow);
  if (queue) page.text(`Place ${queue.place} of ${queue.waiting} in the merge queue.`);
  if (conflictsWith)
    page.item('!', `It conflicts with ${conflictsWith.join(', ')}, also ready to land.`, page.colors.yellow);
  if (record.kind === 'task') describeTask(page, record, whole);
  else describeOther(page, record, heard);
  if (whole) describeHistory(page, record);

  const suggestions = suggestionsFor(record, blockedBy);
  if (suggestions.length > 0) page.section('Next');
  page.suggest(suggestions);
  return page.toString();
}

function origin(record: LedgerRecord) {
  const place = shortPath(shownRepository(record) ?? '');
  if (record.kind !== 'task') return [record.provider, place, ago(record.updatedAt)];
  const { branch, status, timeline, createdAt } = record;
  const round = roundNumber(record);
  const end = isRunningStatus(status) ? Date.now() : Date.parse(timeline.at(-1)?.at ?? '');
  const took = formatDuration(end - Date.parse(createdAt ?? ''));
  return [branch ? `${place} (${branch})` : place, round > 1 && `round ${round}`, took];
}

function roles(task: TaskRecord): string {
  const [{ worker }, { verifier }] = [attemptOf(task), task];
  const budget = budgetWords(task.budget ?? {});
  const unconfined = confinementOf(task)?.sandboxed === false && 'not sandboxed';
  return [
    worker && `worker ${worker.name}`,
    `verifier ${verifier?.name ?? 'none'}`,
    task.runner && `runner ${task.runner.name}`,
    unconfined,
    task.land && 'lands by itself',
    budget && `budget ${budget}`,
  ]
    .filter(Boolean)
    .join(', ');
}

function people(task: TaskRecord): string {
  const deeds = Object.entries(peopleOf(task) ?? {});
  return deeds.flatMap(([deed, who]) => (who ? `${deed} by ${[who].flat().join(' and ')}` : [])).join(', ');
}

function usageOfJob(record: LedgerRecord): Spending | undefined {
  return record.kind === 'task' ? spendingOf(record) : record.kind === 'handoff' ? record.lastRun?.usage : undefined;
}

function describeTask(page: Page, task: TaskRecord, whole: boolean | undefined): void {
  const { reason = '', detail, landing } = task;
  const result = resultOf(task);
  const { change, evidence, modelImpact } = result;
  if (AGENT_WORDS.includes(reason)) page.quote(detail);
  else if (detail && detail !== evidence?.detail && !TOLD_BELOW.includes(reason)) page.text(detail);
  if (landing?.problem) page.item('✗', `It did not land. ${landing.problem}`, page.colors.red);
  if (landing?.acceptedRisks.length) page.text(`Accepted risks: ${landing.acceptedRisks.join(', ')}`);
  page.text(attemptOf(task).session?.url);
  if (task.attempts.length === 1) page.text(task.choice);
  if (task.undoes) page.text(`It undoes ${task.undoes.id}.`);
  if (task.status === 'QUEUED' && !task.base && task.after.length > 0)
    page.text(`It starts after ${task.after.join(', ')}.`);
  for (const warning of warningsOf(task)) page.item('!', warning, page.colors.yellow);

  if (whole && (task.goal.trim() !== task.title || task.acceptanceCriteria.length > 0)) {
    page.section('Goal');
    page.quote(task.goal);
    for (const criterion of task.acceptanceCriteria) page.item('-', criterion);
  }
  describeAttempts(page, task);
  if (change && (change.files > 0 || evidence)) {
    const { files, insertions, deletions, paths } = change;
    const size = files > 0 ? `${plural(files, 'file')}, +${insertions} -${deletions}` : 'none';
    const round = roundNumber(task, result);
    page.section(
      'Change',
      facts(size, round < roundNumber(task) && `as of round ${round}, with its checks and review`),
    );
    for (const path of paths) page.text(path);
    if (files > paths.length) page.text(`and ${files - paths.length} more`, page.colors.dim);
  }
  if (evidence) describeChecks(page, evidence);
  if (modelImpact) {
    const { changed, affected, requirements, brokenReferences: broken, lostTraces, warnings, note } = modelImpact;
    page.section('Effect on the SysML model');
    for (const loss of lostTraces ?? []) page.text(loss, page.colors.red);
    for (const warning of warnings ?? []) page.item('warning:', warning, page.colors.yellow);
    for (const [label, names] of Object.entries({ changed, affected, requirements, broken })) {
      if (names.length > 0) page.item(`${label}:`, names.join(', '), label === 'broken' ? page.colors.red : String);
    }
    page.text(note);
  }
  describeClaims(page, task);
  if (reason === 'question' || reason === 'plan_approval') {
    page.section(reason === 'question' ? 'Question' : 'Plan', `from ${task.provider}`);
    page.quote(detail);
  }
}

function describeAttempts(page: Page, task: TaskRecord): void {
  const attempts = attemptCards(task);
  if (!attempts) return;
  page.section('Attempts', '`diff` and `logs` take --attempt N');
  page.text(task.choice);
  for (const { number, worker, chosen, diff, rounds, usage, ...attempt } of attempts) {
    const size = diff && diff.files > 0 && `${plural(diff.files, 'file')}, +${diff.insertions} -${diff.deletions}`;
    const line = facts(worker, statusText(attempt), size, rounds > 1 && plural(rounds, 'round'), spendingText(usage));
    page.item(`${chosen ? '→' : ' '} ${number}`, line, String, chosen ? page.colors.bold : String);
    if (!chosen && attempt.reason === 'question') page.quote(attempt.detail);
  }
}

function describeChecks(page: Page, evidence: Evidence): void {
  const { tree, suite, outcome, detail, tests, baseTestsRun } = evidence;
  // Where new tests are counted, their line says this.
  const testsBite = tests?.added ? undefined : evidence.newTestsFailWithoutChange;
  const { green, red, yellow } = page.colors;
  page.section('Checked by machine', facts(`tree ${shortTree(tree)}`, suite && `suite ${suite.name}, ${suite.source}`));
  describeRun(page, evidence);
  if (tests) describeTests(page, tests);
  if (outcome !== 'passed' && !(outcome === 'checks_failed' && (tests?.by !== 'test' || tests.counts.failed))) {
    page.item('✗', detail ?? outcome, red);
  }
  if (evidence.baseAlreadyFailing && !tests?.counts.failed)
    page.item('!', 'The checks also fail without this change.', yellow);
  if (baseTestsRun?.outcome === 'passed') page.item('✓', 'The tests as they were before also pass.', green);
  if (testsBite) page.item('✓', 'The new tests fail without the rest of the change.', green);
  if (testsBite === false) page.item('!', 'The new tests also pass without the rest of the change.', yellow);
  for (const risk of evidence.risks) page.item('!', `${risk.kind}: ${risk.detail}`, yellow);
}

function describeTests(page: Page, tests: Tests): void {
  page.item('·', testsLine(tests), page.colors.dim, page.colors.bold);
  for (const finding of tests.named.slice(0, NAMED_TESTS)) {
    const { what, before, after, message } = finding;
    page.item('·', findingLine(finding), page.colors.dim);
    if (before && after) page.quote(oldAgainstNew(before, after));
    else if (what === 'altered' && message) page.quote(excerpt(message));
  }
}

function oldAgainstNew(before: string, after: string): string {
  const marked = diffLines(`${before}\n`, `${after}\n`).map(({ value, added, removed }) =>
    value.replace(/^(?=.)/gm, added ? '+ ' : removed ? '- ' : '  '),
  );
  return marked.join('');
}

function describeRun(page: Page, { commands, failingOutput }: SuiteRun): void {
  for (const run of commands) {
    const { command, phase, exitCode, durationMs, timedOut, reused } = run;
    const ending = (timedOut || exitCode !== 0) && endingText(run);
    const text = facts(command, phase === 'setup' && 'setup', reused && 'reused', ending, formatDuration(durationMs));
    page.item(ending ? '✗' : '✓', text, ending ? page.colors.red : page.colors.green);
  }
  page.quote(failingOutput && excerpt(failingOutput));
}

/** Runners end with a summary or a stack, so the lines around the first failure say more than the last ones. */
function excerpt(output: string): string {
  const lines = output.split('\n').filter((line) => line.trim() && !/\bnode:internal\//.test(line));
  const failure = lines.findIndex((line) => /^\W*(not ok|FAIL|✖|E {3})|Error\b/.test(line));
  const last = Math.max(lines.length - OUTPUT_LINES, 0);
  const start = failure === -1 ? last : Math.min(failure, last);
  const cut = (isCut: boolean) => (isCut ? ['…'] : []);
  return [...cut(start > 0), ...lines.slice(start, start + OUTPUT_LINES), ...cut(start < last)].join('\n');
}

function describeClaims(page: Page, task: TaskRecord): void {
  const { provider, verifier, detail } = task;
  const [{ review }, workerSaid] = [resultOf(task), workerSaidOf(task)];
  const said = workerSaid && !detail?.includes(workerSaid) ? workerSaid : undefined;
  if (said || review) page.section('Said by agents', 'their word, not evidence');
  if (said) {
    page.text(`${provider}, the worker:`);
    page.quote(said);
  }
  if (review) {
    const verdict = review.verdict ? `says ${review.verdict}` : 'gave no verdict';
    page.text(`${verifier?.name}, the verifier, ${verdict}:`, review.verdict === 'pass' ? String : page.colors.yellow);
    page.quote(withFindings(review));
  }
}

function describeOther(page: Page, record: Exclude<LedgerRecord, TaskRecord>, heard: string | undefined): void {
  page.quote(record.detail);
  if (record.kind === 'session') page.text(record.external?.url);
  if (record.kind === 'handoff' && record.taskId) page.text(`It is part of ${record.taskId}.`);
  const result = record.kind === 'handoff' ? record.submittedResult : undefined;
  if (!result && !heard) return;
  page.section('Said by the agent', 'its word, not evidence');
  page.text(facts(result?.verdict && `verdict: ${result.verdict}`));
  page.quote(result ? withFindings(result) : heard);
  page.quote(result?.recommendation && `Recommendation: ${result.recommendation}`);
}

function withFindings({ summary, findings }: { summary: string; findings: string[] }): string {
  return [summary, ...findings.map((finding) => `- ${finding}`)].join('\n');
}

function describeHistory(page: Page, record: LedgerRecord): void {
  const { timeline, notes } = record;
  const start = Date.parse(timeline[0]?.at ?? '');
  const offsets = timeline.map(({ at }) => `+${formatDuration(Date.parse(at) - start)}`);
  const width = Math.max(0, ...offsets.map((offset) => offset.length));
  if (timeline.length > 0) page.section('Timeline', `from ${new Date(start).toLocaleString('sv-SE')}`);
  for (const [index, entry] of timeline.entries()) {
    page.item((offsets[index] ?? '').padStart(width), stepText(record, entry), page.colors.dim);
  }
  if (notes.length > 0) page.section('Notes');
  for (const note of notes) page.quote(String(isRecord(note) ? (note.text ?? JSON.stringify(note)) : note));
}

/** A step of the timeline, with whoever takes it. */
export function stepText(record: LedgerRecord, entry: LedgerRecord['timeline'][number]) {
  const { status, round = 1 } = entry;
  const verifier = record.kind === 'task' ? record.verifier?.name : undefined;
  const who = status === 'WORKING' ? (entry.worker ?? record.provider) : status === 'REVIEWING' ? verifier : undefined;
  const until = record.kind === 'task' && entry === record.timeline.at(-1) && waitsUntil(record);
  return facts(
    statusText(entry),
    who,
    entry.by && `by ${entry.by}`,
    until && `goes on ${clockTime(until)}`,
    round > 1 && isRunningStatus(status) && `round ${round}`,
  );
}
