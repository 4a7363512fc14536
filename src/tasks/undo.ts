import { newId, requireAs } from '../../ledger/store.ts';
import { jobTrailer, type TaskRecord } from '../../ledger/task.ts';
import { hasCode, TriangleError } from '../base/errors.ts';
import { redact } from '../base/redact.ts';
import { findSuite } from '../checks/suites/suite.ts';
import { attemptOf } from '../core/rounds.ts';
import { loadProfile } from '../providers/profile.ts';
import { CLOUD_KINDS } from '../providers/registry.ts';
import { refuseInsideWorker } from '../scheduler/queue.ts';
import { resolveCommit } from '../system/git.ts';
import { newestCommitSaying, showCommit } from '../system/git-queries.ts';
import type { Runtime } from '../system/runtime.ts';
import { createTask, titleOf } from './create.ts';
import { requireStillLanded } from './land/still-landed.ts';
import { branchTip } from './rebase.ts';
import { authorIn } from './remote.ts';
import { taskOfKey } from './request-key.ts';

/** Queues the task that reverts a landed one, and lands by itself. There is only ever one. */
export async function undoTask(runtime: Runtime, id: string): Promise<TaskRecord> {
  refuseInsideWorker(runtime.env);
  const landed = await requireAs(runtime.store, 'task', id);
  await runtime.team?.fetchWork(landed);
  const requestKey = `undo:${id}`;
  const isSame = ({ undoes }: TaskRecord) => undoes?.id === id;
  const earlier = await taskOfKey(runtime, requestKey, isSame);
  if (earlier?.status === 'LANDED') await requireStillLanded(earlier);
  if (earlier) return earlier;

  const { repoPath, remote, branch, verifier, timeoutSec } = landed;
  const author = remote ? await authorIn(repoPath) : undefined;
  const { commit, tip } = await findLanding(landed);
  const subject = redact(await showCommit(repoPath, commit, '%s'));
  const suite = await findSuite(repoPath, tip, landed.suite);
  const { worker } = attemptOf(landed);
  return createTask(
    runtime,
    {
      ...{ repoPath, remote, author, branch, verifier, timeoutSec, requestKey },
      id: newId('task'),
      title: titleOf(`Revert "${subject}"`),
      goal: `Revert "${subject}"\n\nTake back the commit ${commit}, with the tests that it added. Keep all that later commits did.`,
      acceptanceCriteria: [],
      files: [],
      after: [],
      suite: landed.suite,
      origin: 'undo',
      undoes: { id, commit },
      land: 'auto',
      // Where later work needs the change, the easiest repair is to put it back. That is for a person to decide.
      maxRepairs: 0,
      // One in the cloud would not see the revert.
      worker: worker && !CLOUD_KINDS.includes(worker.kind) ? worker : undefined,
    },
    { profile: await loadProfile(runtime), suite, isSame },
  );
}

async function findLanding(task: TaskRecord): Promise<{ commit: string; tip: string }> {
  const { id, status, repoPath, branch, landing } = task;
  if (status !== 'LANDED') {
    const next = status === 'PR_OPENED' ? ' Close or revert its pull request.' : '';
    throw new TriangleError('wrong_status', `${id} is ${status}, and only a landed task can be undone.${next}`);
  }
  const tip = await branchTip(task);
  await requireStillLanded(task).catch((error) => {
    if (!hasCode(error, 'no_longer_landed')) throw error;
    throw new TriangleError(
      'no_longer_landed',
      `${branch} no longer has the change of ${id}. There is nothing to undo.`,
    );
  });
  // After a rebase, git may have collected the commit that landed. Its successor has the same trailer.
  const commit =
    (landing?.commit && (await resolveCommit(repoPath, landing.commit))) ||
    (await newestCommitSaying(repoPath, jobTrailer(id), [tip]));
  return { commit, tip };
}
