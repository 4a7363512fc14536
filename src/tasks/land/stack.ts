import type { TaskRecord } from '../../../ledger/task.ts';
import { hasCode, required } from '../../base/errors.ts';
import { checkChange } from '../../checks/check-change.ts';
import { changeOf } from '../../core/rounds.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { treeOf } from '../../system/git-queries.ts';
import { commitTree } from '../../system/snapshot.ts';
import { replay } from '../rebase.ts';
import { type Draft, draftCommit, reachesOutside } from './draft.ts';

/** One task's change on top of those before it. `commit` is only for building and checking the stack. */
export interface Layer extends Draft {
  task: TaskRecord;
  commit: string;
}

/**
 * Stacks the tasks on the branch's tip, and returns a stack whose top has passed. A task that conflicts, or with which
 * the stack fails, is left out. If that is the first, the stack is empty.
 */
export async function passingStack(claim: Claim, tip: string, tasks: TaskRecord[]) {
  const leftOut: TaskRecord[] = [];
  let stack: Layer[] = [];
  let waiting = tasks;
  while (waiting.length > 0) {
    const proven = stack.length;
    for (const task of waiting) {
      const layer = await unlessGitFails(layerOf(claim, task, tip, stack.at(-1)));
      if (layer) stack.push(layer);
      else if (stack.length === 0) return { stack, leftOut: [task] };
      else leftOut.push(task);
    }
    const height = await passingHeight(claim, tip, stack, proven);
    // Where the branch itself fails, no stack can pass.
    if (height === 0 && !(await tipPasses(claim, tip, stack))) return { stack: [], leftOut: tasks };
    const [culprit, ...above] = stack.slice(height).map(({ task }) => task);
    stack = stack.slice(0, height);
    if (culprit) leftOut.push(culprit);
    waiting = height > 0 ? above : [];
  }
  return { stack, leftOut };
}

/** A task whose commits git cannot work with meets that error again alone, where it stops no other. */
export function unlessGitFails<T>(work: Promise<T>): Promise<T | undefined> {
  return work.catch((error) => (hasCode(error, 'git_failed') ? undefined : Promise.reject(error)));
}

async function layerOf(claim: Claim, task: TaskRecord, tip: string, below?: Layer): Promise<Layer | undefined> {
  const { repoPath } = task;
  const parent = below?.commit ?? tip;
  const { tree, conflicts } = await replay(claim, task, changeOf(task).commit, parent);
  if (conflicts.length > 0 || tree === (below?.tree ?? (await treeOf(repoPath, tip)))) return undefined;
  const draft = await draftCommit(claim, task, { tip, parent, tree });
  if ('refusal' in draft || (await reachesOutside(repoPath, parent, tree, draft))) return undefined;
  return { ...draft, task, commit: await commitTree(repoPath, draft.tree, parent, draft.message) };
}

/** How many layers pass where one more does not, found by halving. The top is tried first, since it mostly passes. */
async function passingHeight(claim: Claim, tip: string, stack: Layer[], proven: number): Promise<number> {
  let [passing, failing] = [proven, stack.length + 1];
  for (let height = stack.length; height > passing; height = Math.floor((passing + failing) / 2)) {
    if (await passes(claim, tip, stack.slice(0, height))) passing = height;
    else failing = height;
  }
  return passing;
}

/** The tip's suite on the top layer, judged against the tip as any change is. */
async function passes({ runtime, jobId, signal }: Claim, base: string, layers: Layer[]): Promise<boolean> {
  const { task, commit, tree } = required(layers.at(-1), 'layer');
  const { outcome, risks } = await checkChange(runtime, {
    ...{ repoPath: task.repoPath, suite: task.suite, base, commit, tree, jobId, signal },
    attempt: `batch ${layers[0]?.task.request.number}`,
    occasion: 'batch',
    mayChangeTests: layers.flatMap((layer) => layer.task.mayChangeTests ?? []),
    reverts: layers.flatMap((layer) => layer.task.undoes?.commit ?? []),
  });
  return outcome === 'passed' && risks.length === 0;
}

async function tipPasses(claim: Claim, tip: string, [first]: Layer[]): Promise<boolean> {
  const layer = required(first, 'layer');
  return passes(claim, tip, [{ ...layer, commit: tip, tree: await treeOf(layer.task.repoPath, tip) }]);
}
