import type { Change, TaskRecord } from '../../../ledger/task.ts';
import { checkChange } from '../../checks/check-change.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { splitFields, tryGit } from '../../system/git.ts';
import { parkWorkspace } from '../../workspaces/parking.ts';
import { changedPaths, checkoutOf } from '../change.ts';
import { recorded, type Step } from '../machine.ts';
import { listPaths, stillConflicted } from '../rebase.ts';
import { hasPassed, repairOrRest } from '../standing.ts';
import { withoutStaleWarnings } from '../suite-warning.ts';
import { withHistorySecrets } from '../verify/history-secrets.ts';
import { withLeftBehind } from '../verify/left-behind.ts';

export const checkStep: Step = async (claim, task) => {
  const change = recorded(task.change, 'change');
  const unresolved = await stillConflicted(task.repoPath, change.commit, task.conflicts ?? []);
  if (unresolved.length > 0) {
    const detail = `Conflict markers remain in ${listPaths(unresolved)}.`;
    return { status: 'NEEDS_REVIEW', reason: 'conflict', detail };
  }
  const dangling = await unregisteredRepositories(task.repoPath, change);
  if (dangling.length > 0) {
    const problem = `${listPaths(dangling)} is a git repository of its own, so its files are not in the change`;
    const detail = `${problem}. Have its .git folder removed, or make it a submodule.`;
    return { status: 'NEEDS_REVIEW', reason: 'could_not_check', detail };
  }
  const found = { ...(await examine(claim, task, change)), conflicts: undefined };
  const checked = { ...task, ...found };
  const needsReview = task.verifier && !task.recheck && hasPassed(checked) && !task.review?.verdict;
  return { ...found, ...(needsReview ? { status: 'REVIEWING' } : repairOrRest(checked)) };
};

/** All that a machine can tell about a change. */
export async function examine({ runtime, signal }: Claim, task: TaskRecord, change: Change) {
  const { base, commit, touchesModel } = change;
  const { id: jobId, repoPath, suite, mayChangeTests } = task;
  const attempt = String(task.attempt);
  const occasion = task.status === 'LANDING' ? 'landing' : task.attempt > 0 ? 'again' : undefined;
  await parkWorkspace(checkoutOf(runtime.paths, jobId, 'work'));
  const check = ({ commit, tree }: Pick<Change, 'commit' | 'tree'>) =>
    checkChange(runtime, { repoPath, base, commit, tree, suite, jobId, attempt, occasion, mayChangeTests, signal });
  const ofTrees = await withLeftBehind(await check(change), task.partialSnapshots, check);
  const evidence = await withHistorySecrets(ofTrees, { repoPath, base, tip: task.unpushedTip, signal });
  const found = { evidence, warnings: withoutStaleWarnings(task.warnings, evidence.suite) };
  if (!touchesModel) return { ...found, modelImpact: undefined };
  const { modelImpactOf } = await import('../../sysml/change-impact.ts');
  const { changed: paths } = await changedPaths(repoPath, base, commit);
  return { ...found, modelImpact: await modelImpactOf(runtime, { repoPath, base, commit, paths }) };
}

async function unregisteredRepositories(repoPath: string, { commit, nestedRepositories }: Change): Promise<string[]> {
  if (!nestedRepositories) return [];
  const { stdout } = await tryGit(repoPath, [
    'config',
    '-z',
    '--blob',
    `${commit}:.gitmodules`,
    '--get-regexp',
    '\\.path$',
  ]);
  const submodules = splitFields(stdout).map((entry) => entry.slice(entry.indexOf('\n') + 1));
  return nestedRepositories.filter((path) => !submodules.includes(path));
}
