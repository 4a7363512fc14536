import type { Change } from '../../../ledger/attempt.ts';
import type { TaskRecord } from '../../../ledger/task.ts';
import { listPaths } from '../../base/text.ts';
import { checkChange } from '../../checks/check-change.ts';
import { workplaceOf } from '../../core/attempts.ts';
import { attemptOf, changeOf, withAttempt, withResult } from '../../core/rounds.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { listSettings } from '../../system/git-config.ts';
import type { Runtime } from '../../system/runtime.ts';
import { parkWorkspace } from '../../workspaces/parking.ts';
import { changedPaths, workFolderOf } from '../change.ts';
import { stillConflicted } from '../rebase.ts';
import { held, type TaskStep } from '../step.ts';
import { withoutStaleWarnings } from '../suite-warning.ts';
import { withHistorySecrets } from '../verify/history-secrets.ts';
import { withLeftBehind } from '../verify/partial-snapshots.ts';

export const checkStep: TaskStep = async (claim, task) => {
  const change = changeOf(task);
  const unresolved = await stillConflicted(task.repoPath, change.commit, attemptOf(task).conflicts ?? []);
  if (unresolved.length > 0) return held(task, 'conflict', `Conflict markers remain in ${listPaths(unresolved)}.`);
  const dangling = await unregisteredRepositories(task.repoPath, change);
  if (dangling.length > 0) {
    const problem = `${listPaths(dangling)} is a git repository of its own, so its files are not in the change`;
    return held(task, 'could_not_check', `${problem}. Have its .git folder removed, or make it a submodule.`);
  }
  return { task: withAttempt(await examine(claim, task), { conflicts: undefined }), event: { type: 'checked' } };
};

/** The task with all that a machine can tell about its change. */
export async function examine({ runtime, signal }: Claim, task: TaskRecord): Promise<TaskRecord> {
  const change = changeOf(task);
  const { base, commit } = change;
  const { id: jobId, repoPath, suite, mayChangeTests, request } = task;
  const attempt = String(request.number);
  const occasion = task.status === 'LANDING' ? 'landing' : request.number > 1 ? 'again' : undefined;
  await parkWorkspace(workFolderOf(runtime.paths, task));
  const allowed = { mayChangeTests, reverts: task.undoes && [task.undoes.commit] };
  const job = { jobId, roundsOf: workplaceOf(task), attempt };
  const check = ({ commit, tree }: Pick<Change, 'commit' | 'tree'>) =>
    checkChange(runtime, {
      repoPath,
      base,
      commit,
      tree,
      suite,
      ...job,
      occasion,
      ...allowed,
      isPartial: tree !== change.tree,
      signal,
    });
  const ofTrees = await withLeftBehind(await check(change), task.partialSnapshots, check);
  const evidence = await withHistorySecrets(ofTrees, task, signal);
  const modelImpact = change.touchesModel ? await impactOnModel(runtime, repoPath, base, commit) : undefined;
  const warnings = withoutStaleWarnings(task.warnings, evidence.suite);
  return { ...withResult(task, { evidence, modelImpact }), warnings };
}

async function impactOnModel(runtime: Runtime, repoPath: string, base: string, commit: string) {
  const { modelImpactOf } = await import('../../sysml/change-impact.ts');
  const paths = await changedPaths(repoPath, base, commit);
  return modelImpactOf(runtime, { repoPath, base, commit, paths });
}

async function unregisteredRepositories(repoPath: string, { commit, nestedRepositories }: Change): Promise<string[]> {
  if (!nestedRepositories) return [];
  const declared = await listSettings(repoPath, ['--blob', `${commit}:.gitmodules`]).catch(() => []);
  const submodules = declared.flatMap(([key, value]) => (key.endsWith('.path') ? (value ?? []) : []));
  return nestedRepositories.filter((path) => !submodules.includes(path));
}
