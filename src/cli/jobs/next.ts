import { awaitsReport } from '../../../ledger/handoff.ts';
import type { SessionRecord } from '../../../ledger/session.ts';
import type { LedgerRecord } from '../../../ledger/store.ts';
import { isRunningStatus, type TaskRecord } from '../../../ledger/task.ts';
import { groupOf } from '../../jobs/groups.ts';
import { refOf } from '../../system/own-refs.ts';
import { hasPassed, risksOf } from '../../tasks/standing.ts';
import { shellWord } from './format.ts';

/** Something to do, and the command that does it, if there is one. */
export interface Step {
  command?: string;
  why: string;
}

type Offer = (name: string, why: string, rest?: string) => Step;

/** What a card's `next` says, as commands to type. */
export function nextSteps(record: LedgerRecord, blockedBy?: string): Step[] {
  const offer: Offer = (name, why, rest) => ({
    command: ['dev-triangle', name, shellWord(record.id), rest].filter(Boolean).join(' '),
    why,
  });
  if (blockedBy) return [{ command: `dev-triangle show ${blockedBy}`, why: 'it starts once that task has landed' }];
  const watch = [offer('wait', 'wait for the result'), offer('logs', 'watch it work', '-f')];
  if (record.kind === 'session') return sessionSteps(record, offer);
  if (record.kind === 'task') return isRunningStatus(record.status) ? watch : taskSteps(record, offer);
  if (awaitsReport(record)) return watch;
  return [record.submittedResult ? offer('logs', 'read its report', '--report') : offer('logs', 'see what happened')];
}

function taskSteps(task: TaskRecord, offer: Offer): Step[] {
  const { id, status, reason, change, worker, session } = task;
  if (status === 'LANDED') return [];
  if (status === 'PR_OPENED') return [{ why: 'Review and merge the pull request.' }];
  if (status === 'CANCELLED' || status === 'FAILED') {
    const takeUp = { command: `dev-triangle verify ${refOf(id)}`, why: 'take up its work, in its repository' };
    const work = change?.files
      ? [takeUp]
      : session?.url
        ? [verifySession(session.id, 'take up its patch, if any')]
        : [];
    return [...(status === 'FAILED' ? [offer('logs', 'see what happened')] : []), ...work];
  }
  const tell = (why: string) => (worker ? [offer('reply', why, '"…"')] : []);
  const output = offer('logs', 'read the whole output', '--checks');
  const recheck = offer('reply', 'check again, once the branch is mended', '--recheck');
  // A snapshot is fixed, so only a new one shows what the user has put right since.
  const isSnapshot = task.origin === 'working_tree';
  const again = (why: string) => (isSnapshot ? { why: `Verify again ${why}.` } : offer('reply', `go on, ${why}`));

  switch (reason) {
    case 'plan_approval':
      return [offer('reply', 'approve the plan', '--approve'), ...tell('ask for another')];
    case 'question':
      return tell('answer the question');
    case 'auth':
      return [offer('reply', 'go on, once you have signed in or set the key')];
    case 'quota':
      return [offer('reply', 'go on, once the quota allows it')];
    case 'push_needed':
      return [offer('reply', 'go on, once you have pushed the branch')];
    case 'checks_failed': {
      const mend = worker ? offer('reply', 'have the worker try again') : { why: 'Fix the code and verify again.' };
      return [output, mend, ...(task.evidence?.baseAlreadyFailing && !isSnapshot ? [recheck] : [])];
    }
    case 'could_not_check':
      return [...(task.evidence ? [output] : []), again('once that is put right')];
    case 'no_checks':
      return [{ command: 'dev-triangle init', why: 'declare the checks' }, again('once they are committed')];
    case 'no_changes':
      return [...tell('say more'), offer('cancel', 'drop it')];
    case 'conflict': {
      const retry = hasPassed(task) ? [offer('land', 'try again, once the way is clear', acceptances(task))] : [];
      return [...retry, worker ? offer('reply', 'have the worker resolve it') : offer('cancel', 'drop it')];
    }
  }
  if (!change?.files || task.isOnBranch) return [];
  const read = offer('diff', 'read the change');
  if (isSnapshot) return [read, { why: 'A snapshot does not land: commit the files yourself.' }];
  if (!task.branch) return [read, { why: 'HEAD was detached. To land it, check out a branch and verify again.' }];
  if (status === 'VERIFIED') return [read, offer('land', `commit it to ${task.branch}`)];
  const retry =
    reason === 'no_verdict'
      ? [offer('reply', 'have it reviewed again')]
      : reason === 'base_failing'
        ? [recheck]
        : worker && [offer('reply', 'ask for a repair')];
  return [read, ...(retry ?? []), offer('land', 'land it despite the risks', acceptances(task))];
}

function acceptances(task: TaskRecord): string {
  const kinds = [...new Set(risksOf(task).map(({ kind }) => kind))];
  return kinds.length > 0 ? `--accept-risk ${kinds.join(',')}` : '';
}

function sessionSteps({ id, kind, status }: SessionRecord, offer: Offer): Step[] {
  if (status === 'CANCELLED' || status === 'FAILED') return [];
  if (groupOf({ kind, status }) === 'needs_you') {
    return [
      offer('logs', 'read what it asks', '--report'),
      { why: "Answer on the session's page, or through your agent." },
    ];
  }
  if (status !== 'COMPLETED') return [offer('wait', 'ask the service, and wait for the result')];
  return [offer('diff', 'read the change'), verifySession(id, 'have it checked')];
}

function verifySession(id: string, why: string): Step {
  return { command: `dev-triangle verify --session ${shellWord(id)}`, why: `${why}, in its repository` };
}
