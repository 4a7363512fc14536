import { resolve } from 'node:path';
import type { TaskRecord } from '../../../ledger/task.ts';
import { hasCode, TriangleError } from '../../base/errors.ts';
import { exists } from '../../base/files.ts';
import { userPath } from '../../base/home.ts';
import { oneLine } from '../../base/text.ts';
import { cancelJob } from '../../jobs/cancel.ts';
import { currentRecord, recordAnswer } from '../../jobs/get.ts';
import { whyStranded } from '../../jobs/list.ts';
import { listedRepository, recordedPaths } from '../../jobs/repository.ts';
import { resolveId } from '../../jobs/resolve-id.ts';
import { runningIn } from '../../jobs/wait-for-jobs.ts';
import type { Runtime } from '../../system/runtime.ts';
import { currentCard } from '../../tasks/card.ts';
import { delegateTask } from '../../tasks/delegate.ts';
import { neighboursOf } from '../../tasks/land/neighbours.ts';
import { replyToTask } from '../../tasks/reply.ts';
import { verifyChange } from '../../tasks/verify.ts';
import { type OutputOptions, printResult } from '../output.ts';
import { screenOf } from '../screen.ts';
import { action, jobAction } from './action.ts';
import { shortPath } from './format.ts';
import { interruptible } from './interrupt.ts';
import { textInput } from './text-input.ts';
import { printCards, type WaitFlags, watchJobs } from './watch.ts';

interface TaskFlags extends WaitFlags {
  repo: string;
  verifier?: string;
  suite?: string;
  mayChangeTests?: string[];
  requestKey?: string;
}

interface DelegateFlags extends TaskFlags {
  fromFile?: string;
  list?: boolean;
  title?: string;
  worker?: string[];
  accept?: string[];
  file?: string[];
  maxRepairs?: number;
  budget?: string;
  agentTimeout?: number;
  after?: string[];
  land?: boolean;
  pr?: boolean;
}

export const delegate = action(async (runtime, typed: string | undefined, flags: DelegateFlags) => {
  const goal = await textInput(typed, flags.fromFile);
  if (goal === undefined) {
    throw new TriangleError('invalid_arguments', 'Give a goal, as in: dev-triangle delegate "Fix the date parser"');
  }
  const { title, worker: workers, accept: acceptanceCriteria, file: files, maxRepairs, budget } = flags;
  const after = await resolveIds(runtime, flags.after ?? []);
  const land = flags.pr ? 'pr' : flags.land ? 'auto' : undefined;
  const limits = { maxRepairs, budget, timeoutSec: flags.agentTimeout };
  const args = { ...common(flags), ...limits, title, workers, acceptanceCriteria, files, after, land } as const;
  if (flags.fromFile !== undefined || flags.list) {
    const { delegateList, listIn } = await import('./delegate-list.ts');
    const list = listIn(flags.fromFile ?? '-', goal, flags.list);
    if (list) return delegateList(runtime, list, args, flags);
  }
  await start(runtime, flags, () => delegateTask(runtime, { ...args, goal: goal.trim() }));
});

interface VerifyFlags extends TaskFlags {
  patch?: string;
  session?: string;
  base?: string;
  goal?: string;
}

export const verify = action(async (runtime, ref: string | undefined, flags: VerifyFlags) => {
  const { patch, session, base, goal } = flags;
  // An unset variable in a script must not pass for the working tree.
  if ([ref, patch, session, base].includes('')) {
    throw new TriangleError('invalid_arguments', 'An argument is empty. Give it a value, or leave it out.');
  }
  const args = { ...common(flags), ref, patchPath: patch && userPath(patch), session, base, goal };
  await start(runtime, { ...flags, wait: true, onlyVerified: true }, () =>
    verifyChange(runtime, args).catch(async (error) => {
      if (!ref || !hasCode(error, 'unknown_ref') || !(await exists(resolve(ref)))) throw error;
      throw new TriangleError(
        'unknown_ref',
        `${ref} is a path, not a ref. Give a folder as --repo, a patch as --patch.`,
      );
    }),
  );
});

interface ReplyFlags extends WaitFlags {
  fromFile?: string;
  approve?: boolean;
  budget?: string;
  recheck?: boolean;
  attempt?: number;
  tree?: string;
  asked?: string;
}

export const reply = jobAction(async (runtime, jobId, typed: string | undefined, flags: ReplyFlags) => {
  const message = (await textInput(typed, flags.fromFile))?.trim();
  const { approve: approvePlan, recheck, attempt, tree, asked, budget } = flags;
  await start(runtime, flags, () =>
    replyToTask(runtime, { jobId, message, approvePlan, recheck, attempt, tree, asked, budget }),
  );
});

export const wait = action(async (runtime, typed: string[], flags: WaitFlags & { repo: string }) => {
  const ids = typed.length > 0 ? await resolveIds(runtime, typed) : await runningIn(runtime, flags.repo);
  if (ids.length > 0) return interruptible((signal) => watchJobs(runtime, ids, { flags, signal }));
  printResult({ jobs: [], timedOut: false }, flags, () => '');
  const [place] = await recordedPaths(runtime, flags.repo);
  const what = runtime.team ? 'Nothing of yours' : 'Nothing';
  process.stderr.write(`${what} is running in ${shortPath(listedRepository(runtime, place))}.\n`);
});

export const show = jobAction(async (runtime, jobId, flags: OutputOptions) => {
  const record = await currentRecord(runtime, jobId);
  const neighbours = record.kind === 'task' ? await neighboursOf(runtime, record) : {};
  const lack = await whyStranded(runtime, record);
  printCards(await recordAnswer(record, runtime), [{ record, whole: true, lack, ...neighbours }], flags);
});

export const cancel = jobAction(async (runtime, jobId, flags: OutputOptions) => {
  const record = await cancelJob(runtime, jobId, new AbortController().signal);
  printCards(await recordAnswer(record, runtime), [{ record }], flags);
  if (record.status !== 'CANCELLED') process.stderr.write('It was already over, so nothing was cancelled.\n');
});

function common({ repo, verifier, suite, mayChangeTests, requestKey }: TaskFlags) {
  return { repoPath: userPath(repo), verifier, suite, mayChangeTests, requestKey };
}

export async function resolveIds({ store }: Runtime, typed: string[]): Promise<string[]> {
  return [...new Set(await Promise.all(typed.map((id) => resolveId(store, id))))];
}

/** Sets a task going. Without a wait, a pipe gets only the id, so that a script can keep it. */
export function start(runtime: Runtime, flags: WaitFlags, begin: () => Promise<TaskRecord>) {
  return interruptible(async (signal) => {
    const task = await begin();
    if (flags.wait) {
      return watchJobs(runtime, [task.id], { flags, signal }, ({ jobs: [job], timedOut }) => ({ job, timedOut }));
    }
    const lack = await whyStranded(runtime, task);
    if (flags.json || screenOf(process.stdout).isTerminal) {
      return printCards({ job: await currentCard(task, runtime) }, [{ record: task, lack }], flags);
    }
    process.stdout.write(`${task.id}\n`);
    for (const warning of task.warnings.concat(lack ?? [])) process.stderr.write(`warning: ${oneLine(warning)}\n`);
  });
}
