import * as z from 'zod';
import { withNote } from '../../ledger/common.ts';
import { riskKindSchema } from '../../ledger/evidence.ts';
import { asKind, requireRecord, updateAs } from '../../ledger/store.ts';
import { awaitsDecision, isRunningStatus, type TaskRecord } from '../../ledger/task.ts';
import { TriangleError } from '../base/errors.ts';
import { type Arguments, type Caller, parseArguments } from '../base/tool.ts';
import { findSuite } from '../checks/suites/suite.ts';
import { enqueue, refuseInsideWorker } from '../scheduler/queue.ts';
import { waitUntil } from '../scheduler/wait-until.ts';
import { refOf } from '../system/own-refs.ts';
import { findProgram } from '../system/process.ts';
import type { Runtime } from '../system/runtime.ts';
import { renewedSettings } from './create.ts';
import { landInput } from './input.ts';
import { requireRemote } from './land/pull-request.ts';
import { requireStillLanded } from './land/still-landed.ts';
import { hasPassed, risksOf } from './standing.ts';

const ASKED_ALREADY = ['LANDING', 'LANDED', 'PR_OPENED'];

/** Asks for the landing and waits up to `waitSec` for it. Asking again is harmless. */
export async function landTask(
  runtime: Runtime,
  given: Arguments<typeof landInput>,
  waitSec: number,
  caller: Partial<Caller> = {},
): Promise<TaskRecord> {
  refuseInsideWorker(runtime.env);
  const { jobId, mode, acceptRisks = [] } = parseArguments('task_land', z.object(landInput), given);
  const { store } = runtime;
  const read = async () => asKind('task', await requireRecord(store, jobId));
  const seen = await read();
  if (seen.status === 'LANDED') await requireStillLanded(seen);
  if (mode === 'pr' && !ASKED_ALREADY.includes(seen.status)) {
    acceptedRisks(seen, acceptRisks);
    await requireRemote(seen);
    if (!(await findProgram('gh', runtime.env))) {
      throw new TriangleError(
        'program_not_found',
        'gh was not found. Install the GitHub CLI, or land with mode merge.',
      );
    }
  }
  const settings = await renewedSettings(runtime, seen);
  // No agent runs in a landing, so it needs only the variables that the checks see.
  const suite = seen.base ? await findSuite(seen.repoPath, seen.base, seen.suite).catch(() => undefined) : undefined;
  const keys = settings.keys.filter((name) => suite?.env.includes(name));

  await updateAs(store, 'task', jobId, (task) => {
    if (ASKED_ALREADY.includes(task.status) || task.supervision?.resumeStatus === 'LANDING') return undefined;
    const accepted = acceptedRisks(task, acceptRisks);
    const { commit, parent } = task.landing?.mode === mode ? task.landing : {};
    return {
      ...enqueue(task, { ...settings, keys }, { lane: `land ${task.repoPath}` }),
      ...(accepted.length > 0 && withNote(task, `Accepted for tree ${task.change?.tree}: ${accepted.join(', ')}.`)),
      status: 'LANDING',
      attempt: task.attempt + 1,
      landing: { mode, acceptedRisks: accepted, commit, parent },
    };
  });

  const { value: task } = await waitUntil(runtime, waitSec, caller, async () => {
    const value = await read();
    return { value, done: !isRunningStatus(value.status), progress: `${jobId} is ${value.status}` };
  });
  if (task.landing?.problem)
    throw new TriangleError('landing_failed', `${jobId} did not land. ${task.landing.problem}`);
  return task;
}

/** Throws unless the task may land with these acceptances. */
function acceptedRisks(task: TaskRecord, named: string[]) {
  const { id, status, reason, change } = task;
  const where = change?.files ? ` The work is in ${refOf(id)}.` : '';
  const refuse = (code: string, problem: string) => new TriangleError(code, `${id} cannot land: ${problem}${where}`);
  if (isRunningStatus(status) || task.supervision?.resumeStatus) {
    throw refuse('wrong_status', `it is ${status}. Call job_wait first.`);
  }
  if (!awaitsDecision(status)) throw refuse('wrong_status', `it is ${status}.`);
  if (task.origin === 'working_tree') {
    throw refuse('not_landable', 'it is a snapshot of your working tree. Commit the files yourself.');
  }
  if (task.isOnBranch) throw refuse('not_landable', `its commits are on ${task.branch} already.`);
  if (change?.files === 0) throw refuse('not_landable', 'it has no changes (no_changes).');
  if (status === 'NEEDS_INPUT' && !hasPassed(task)) {
    throw refuse('not_verified', `it waits for you (${reason}). Answer with task_reply first.`);
  }
  if (!hasPassed(task)) {
    const problem = `its checks have not passed (${reason}), and that cannot be waived.`;
    throw refuse('not_verified', `${problem} task_reply asks for another try.`);
  }
  if (!task.branch) throw refuse('detached_head', 'HEAD was detached. Check out a branch and verify again.');

  const unknown = named.filter((name) => !riskKindSchema.safeParse(name).success);
  if (unknown.length > 0) {
    const allowed = riskKindSchema.options.join(', ');
    throw new TriangleError(
      'invalid_arguments',
      `acceptRisks cannot name ${unknown.join(', ')}. It takes: ${allowed}.`,
    );
  }
  const risks = risksOf(task).map(({ kind }) => kind);
  const open = risks.filter((kind) => !named.includes(kind));
  if (open.length === 0) return risks;
  throw refuse(
    'risks_not_accepted',
    `it has the risks ${open.join(', ')}. Name each in acceptRisks to land it anyway.`,
  );
}
