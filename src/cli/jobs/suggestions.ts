import { awaitsReport } from '../../../ledger/handoff.ts';
import type { SessionRecord } from '../../../ledger/session.ts';
import type { LedgerRecord } from '../../../ledger/store.ts';
import { hasStopped, isCheckOnly, isRunningStatus, type TaskRecord } from '../../../ledger/task.ts';
import { type Action, actionsOf, shortTree } from '../../core/actions.ts';
import { adviceOf, leftSessionOf, purposeOf } from '../../core/advice.ts';
import { awaitsReset } from '../../core/limit-wait.ts';
import { resultOf } from '../../core/rounds.ts';
import { hasPassed } from '../../core/standing.ts';
import type { Entry } from '../../jobs/digest/digest.ts';
import { groupOf } from '../../jobs/groups.ts';
import { shellWord } from './format.ts';
import { COMMANDS, verifyCommand } from './terms.ts';

/** Something to do, and the command that does it, if there is one. */
export interface Suggestion {
  command?: string;
  why: string;
}

type Offer = (name: string, why: string, ...rest: (string | undefined)[]) => Suggestion;

/** What a card's `next` says, as commands to type. */
export function suggestionsFor(record: LedgerRecord, blockedBy?: string): Suggestion[] {
  const offer: Offer = (name, why, ...rest) => ({
    command: ['dev-triangle', name, shellWord(record.id), ...rest].filter(Boolean).join(' '),
    why,
  });
  if (blockedBy) return [{ command: `dev-triangle show ${blockedBy}`, why: 'it starts once that task has landed' }];
  const watch = [offer('wait', 'wait for the result'), offer('logs', 'watch it work', '-f')];
  if (record.kind === 'session') return forSession(record, offer);
  if (record.kind === 'task' && awaitsReset(record)) return [{ why: adviceOf(record) }, offer('retry', 'try at once')];
  if (record.kind === 'task') return isRunningStatus(record.status) ? watch : forTask(record, offer);
  if (awaitsReport(record)) return watch;
  return [record.submittedResult ? offer('logs', 'read its report', '--report') : offer('logs', 'see what happened')];
}

/** The one command for a line of the digest. A line has no room for a plan or a risk, so those are first shown. */
export function commandFor({ id, blockedBy, stranded, actions }: Entry, shorten = (whole: string) => whole): string {
  if (stranded && !blockedBy) return 'dev-triangle runners';
  const target = shellWord(shorten(blockedBy ?? id));
  const [best] = actions;
  const needsReading = actions.some(({ name, risks }) => name === 'approve' || risks?.length);
  if (!best || needsReading) return `dev-triangle show ${target}`;
  return ['dev-triangle', COMMANDS[best.name][0], target, ...flagsOf(best)].filter(Boolean).join(' ');
}

function forTask(task: TaskRecord, offer: Offer): Suggestion[] {
  if (task.undoneBy) return [{ command: `dev-triangle show ${task.undoneBy}`, why: 'see the task that undoes it' }];
  if (task.status === 'LANDED') return [];
  const session = leftSessionOf(task);
  const advised = actionsOf(task).filter(({ isAdvised }) => isAdvised);
  return [
    { why: adviceOf(task) },
    ...worthReading(task, offer),
    ...advised.map((action) => offer(COMMANDS[action.name][0], purposeOf(action, task), ...flagsOf(action))),
    ...(task.reason === 'budget' && task.budget ? [offer('retry', 'give the task a new total', "--budget '…'")] : []),
    ...(isMendable(task) ? [offer('open', 'fix it by hand')] : []),
    ...(session ? [{ command: verifyCommand(session), why: 'take up its work, in its repository' }] : []),
  ];
}

function isMendable(task: TaskRecord): boolean {
  return ['checks_failed', 'conflict', 'verifier_rejected'].includes(task.reason ?? '') && !isCheckOnly(task);
}

function worthReading(task: TaskRecord, offer: Offer): Suggestion[] {
  const { change, evidence } = resultOf(task);
  if (task.status === 'FAILED') return [offer('logs', 'see what happened')];
  if (task.status !== 'VERIFIED' && task.status !== 'NEEDS_REVIEW') return [];
  if (hasPassed(task)) return change?.files ? [offer('diff', 'read the change')] : [];
  return evidence?.commands.length ? [offer('logs', 'read the whole output', '--checks')] : [];
}

/** A copied command names what this card showed, so it is refused if that has been replaced since. */
function flagsOf({ name, attempt, tree, asked, risks = [] }: Omit<Action, 'isAdvised'>): (string | undefined)[] {
  const accepted = risks.join(',');
  return [
    COMMANDS[name][1],
    attempt?.toString(),
    accepted && `--accept-risk ${accepted}`,
    tree && `--tree ${shortTree(tree)}`,
    asked && `--asked ${asked}`,
  ];
}

function forSession({ id, kind, status }: SessionRecord, offer: Offer): Suggestion[] {
  if (hasStopped(status)) return [];
  if (groupOf({ kind, status }) === 'needs_you') {
    return [
      offer('logs', 'read what it asks', '--report'),
      { why: "Answer on the session's page, or through your agent." },
    ];
  }
  if (status !== 'COMPLETED') return [offer('wait', 'ask the service, and wait for the result')];
  return [offer('diff', 'read the change'), { command: verifyCommand(id), why: 'have it checked, in its repository' }];
}
