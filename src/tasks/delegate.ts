import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { newId, requireAs } from '../../ledger/store.ts';
import type { TaskRecord } from '../../ledger/task.ts';
import { readBudget } from '../base/budget.ts';
import { TriangleError } from '../base/errors.ts';
import { REDACTED } from '../base/redact.ts';
import { oneLine } from '../base/text.ts';
import { type Arguments, parseArguments } from '../base/tool.ts';
import { copyMatcher } from '../checks/running/copy-files.ts';
import { findSuite } from '../checks/suites/suite.ts';
import { taskIdIn } from '../core/attempts.ts';
import { clonesRemote } from '../providers/registry.ts';
import { refuseInsideWorker } from '../scheduler/queue.ts';
import { folderWithin } from '../system/folder-within.ts';
import { uncommittedIn } from '../system/git-queries.ts';
import type { Runtime } from '../system/runtime.ts';
import { budgetWarnings } from './budgets.ts';
import { createTask, DEFAULT_TIMEOUT_SEC, destinationOf, openRepository, profileFor, titleOf } from './create.ts';
import { delegateInput } from './input.ts';
import { requireMeans } from './land/request.ts';
import { isAuto, lineupFor, withOneOrMany } from './lineup.ts';
import { filesFromTop } from './named-files.ts';
import { readyProvider } from './providers.ts';
import { remoteOf, wasPushed } from './remote.ts';
import { hasChoices, taskOfKey } from './request-key.ts';

/**
 * Queues a goal for a worker, and answers at once with whatever would otherwise waste the worker's time. `unneeded`
 * holds the absolute paths of files that the worker can do without, whose edits deserve no warning. `start` is a
 * commit to start from in place of HEAD.
 */
export async function delegateTask(
  runtime: Runtime,
  given: Arguments<typeof delegateInput>,
  unneeded: readonly string[] = [],
  start?: string,
): Promise<TaskRecord> {
  refuseInsideWorker(runtime.env);
  const args = withOneOrMany(parseArguments('task_delegate', z.object(delegateInput), given));
  const { repoPath, branch, ...checkedOut } = await openRepository(args.repoPath);
  const head = start ?? checkedOut.head;
  const destination = await destinationOf(runtime, repoPath, branch);
  const { goal, acceptanceCriteria = [], maxRepairs, timeoutSec = DEFAULT_TIMEOUT_SEC, requestKey, land } = args;
  const folder = await folderWithin(repoPath, args.repoPath);
  const files = await filesFromTop(repoPath, folder, args.files ?? []);
  const after = [...new Set(args.after?.map(taskIdIn))];
  const request = {
    origin: 'delegate' as const,
    repoPath: destination.repoPath,
    goal,
    acceptanceCriteria,
    files,
    maxRepairs,
    timeoutSec,
    after,
  };
  const commitSubject = args.title && oneLine(args.title);
  const isSame = (task: TaskRecord) =>
    task.commitSubject === commitSubject &&
    isDeepStrictEqual(task, { ...task, ...request }) &&
    task.land === land &&
    // A reply may have given it another budget since.
    (!args.budget || task.request.number > 1 || isDeepStrictEqual(task.budget, readBudget(args.budget))) &&
    hasChoices(task, isAuto(args.worker) ? { ...args, worker: undefined } : args);
  const earlier = await taskOfKey(runtime, args.requestKey, isSame);
  if (earlier) return earlier;

  if (!branch) {
    const problem = `HEAD is detached in ${repoPath}, so the work would have nowhere to land`;
    throw new TriangleError('detached_head', `${problem}. Check out a branch (git switch -c NAME).`);
  }
  await runtime.team?.requirePushed(repoPath, branch, head);
  if (land === 'pr') await requireMeans(runtime, { repoPath, branch }, 'pr');
  const profile = await profileFor(runtime, destination.repoPath);
  const { passedOver, ...lineup } = await lineupFor(runtime, profile, destination.repoPath, args);
  const { worker, rivals, fallbacks } = lineup;
  const verifier = await readyProvider(runtime, profile, 'verifier', args.verifier, worker);
  for (const id of after) await requireAs(runtime.store, 'task', id);

  const suite = await findSuite(repoPath, head, args.suite);
  const budget = readBudget(args.budget ?? profile.budget?.task);
  const agents = [worker, ...rivals, ...fallbacks, ...(verifier ? [verifier] : [])];
  const warnings = [...passedOver, ...(await budgetWarnings(runtime, budget, agents))];
  if (await hasEdits(repoPath, unneeded, suite?.copy ?? []))
    warnings.push('There are uncommitted edits. The worker starts from the last commit and will not see them.');
  if (args.goal.includes(REDACTED)) warnings.push(`What looked like a secret in the goal now reads ${REDACTED}.`);
  for (const each of [worker, ...rivals]) {
    if (!(await clonesRemote(each))) continue;
    const remote = await remoteOf(repoPath, branch);
    if (!remote || !(await wasPushed(repoPath, remote, head))) {
      warnings.push(`${each.name} works from a pushed branch, and ${branch} is ahead of its remote or has none.`);
    }
  }

  return createTask(
    runtime,
    {
      ...request,
      ...destination,
      ...lineup,
      suite: args.suite,
      mayChangeTests: args.mayChangeTests,
      requestKey,
      land,
      id: newId('task'),
      title: titleOf(commitSubject ?? goal),
      commitSubject,
      askedFrom: folder === '.' ? undefined : folder,
      base: after.length > 0 ? undefined : head,
      budget,
      verifier,
      warnings,
    },
    { profile, suite, isSame, checkout: repoPath },
  );
}

/** The worker does see the untracked files in `copied`. */
async function hasEdits(repoPath: string, unneeded: readonly string[], copied: string[]): Promise<boolean> {
  const edits = await uncommittedIn(repoPath, unneeded.length + copied.length > 0 ? 'all' : 'normal');
  const isCopied = copyMatcher(copied);
  return edits.some(
    ({ path, isUntracked }) => !(isUntracked && isCopied(path)) && !unneeded.includes(join(repoPath, path)),
  );
}
