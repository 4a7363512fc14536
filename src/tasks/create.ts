import { delimiter } from 'node:path';
import type { Change } from '../../ledger/attempt.ts';
import type { LaunchSettings, ProviderConfig } from '../../ledger/common.ts';
import { asKind, type NewRecord } from '../../ledger/store.ts';
import { type Attempt, isCheckOnly, type TaskRecord } from '../../ledger/task.ts';
import { TriangleError } from '../base/errors.ts';
import { clip, oneLine } from '../base/text.ts';
import type { Suite } from '../checks/suites/suite.ts';
import { numberedKey } from '../core/attempts.ts';
import { queueOf } from '../core/landing.ts';
import { attemptOf } from '../core/rounds.ts';
import { launchSettings } from '../handoffs/launch-settings.ts';
import { loadProfile, type Profile } from '../providers/profile.ts';
import { enqueue, fingerprintsOf } from '../scheduler/queue.ts';
import { submit } from '../scheduler/scheduler.ts';
import { deadKeysOf } from '../scheduler/shutdown.ts';
import { mirrorVariables, pickVariables } from '../system/environment.ts';
import { currentBranch, repositoryRoot, resolveCommit } from '../system/git.ts';
import { deleteOwnRef, moveOwnRef, refOf } from '../system/own-refs.ts';
import type { Runtime } from '../system/runtime.ts';
import { dayBudget } from './budgets.ts';
import type { Lineup } from './lineup.ts';
import { notifying } from './listeners.ts';
import { cautionsAbout } from './providers.ts';
import type { IsSameRequest } from './request-key.ts';
import { ofSameRequest } from './request-key.ts';
import { suiteWarnings } from './suite-warning.ts';

export const DEFAULT_TIMEOUT_SEC = 3600;

type Derived = 'kind' | 'status' | 'provider' | 'launchSettings' | 'request' | 'attempts' | 'fallbacks';

/** A task that is given its change goes straight to the checks. */
type NewTask = Omit<NewRecord<TaskRecord>, Derived | 'warnings'> &
  Partial<Pick<Lineup, 'worker' | 'rivals' | 'fallbacks'>> &
  Pick<Attempt, 'session'> & { change?: Change; warnings?: string[] };

interface Context {
  profile: Profile;
  suite: Suite | undefined;
  isSame: IsSameRequest;
  /** Where it was asked for, which has the commits that the task is given. */
  checkout?: string;
}

/** Records the task and starts it if a slot is free. */
export async function createTask(
  runtime: Runtime,
  { worker, session, change, rivals = [], fallbacks = [], warnings = [], ...fields }: NewTask,
  { profile, suite, isSame, checkout }: Context,
): Promise<TaskRecord> {
  const settingsOf = (...workers: (ProviderConfig | undefined)[]) =>
    launchSettings(runtime, profile.maxParallel, [...workers, fields.verifier], suite?.env);
  const keysOf = async (...workers: (ProviderConfig | undefined)[]) => (await settingsOf(...workers)).keys;
  // It waits only for the keys of the workers that start now.
  const settings = { ...(await settingsOf(worker, ...rivals, ...fallbacks)), keys: await keysOf(worker, ...rivals) };
  const chosen = rivals.length > 0 ? 0 : undefined;
  const attemptBy = async (each: ProviderConfig | undefined, number: number): Promise<Attempt> => ({
    ...{ number, worker: each, session, rounds: [{ handoffIds: [], change }] },
    ...(rivals.length > 0 && { jobId: numberedKey(fields.id, number), keys: await keysOf(each) }),
  });
  const inLine = async (each: ProviderConfig) => ({ worker: each, keys: await keysOf(each) });
  // Whoever asks for a mere check stays for its result.
  const told = isCheckOnly(fields) ? undefined : await notifying(runtime, profile, checkout ?? fields.repoPath);
  // The user may take the base off their branch and collect garbage, while the task waits or works.
  if (fields.base && !change && !runtime.team) await moveOwnRef(fields.repoPath, fields.id, fields.base);
  const task: NewRecord<TaskRecord> = {
    ...fields,
    ...enqueue({}, settings, { ...queueOf({ ...fields, status: 'QUEUED', chosen }), after: fields.after }),
    warnings: [
      ...suiteWarnings(suite),
      ...warnings,
      ...(await cautionsAbout(profile, [worker, ...rivals, fields.verifier])),
      ...(told?.warnings ?? []),
    ],
    notifies: told?.notifies,
    dayBudget: runtime.team && (await dayBudget(runtime)),
    kind: 'task',
    status: 'QUEUED',
    provider: [worker, ...rivals].map((each) => each?.name ?? 'none').join(', '),
    launchSettings: settings,
    checkKeys: (await launchSettings(runtime, profile.maxParallel, [], suite?.env)).keys,
    request: { number: 1, step: change ? 'CHECKING' : 'WORKING', repairs: 0 },
    attempts: [await attemptBy(worker, 1), ...(await Promise.all(rivals.map((each, at) => attemptBy(each, at + 2))))],
    chosen,
    fallbacks: fallbacks.length > 0 ? await Promise.all(fallbacks.map(inLine)) : undefined,
  };
  await runtime.team?.shareWork(task, checkout);
  const { record } = await submit(runtime, () => runtime.store.create(task));
  // Another call with the same key has won the race.
  if (record.id !== fields.id && !runtime.team) await deleteOwnRef(fields.repoPath, refOf(fields.id));
  return record.id === fields.id ? asKind('task', record) : ofSameRequest(record, isSame);
}

/** For a task that a person sets going again, perhaps after installing a program, or setting a key or a mirror. */
export async function renewedSettings(runtime: Runtime, task: TaskRecord): Promise<LaunchSettings> {
  const { maxParallel, environment, keys, fingerprints } = task.launchSettings;
  const here = await launchSettings(runtime, maxParallel, [attemptOf(task).worker, task.verifier]);
  const folders = [environment.PATH, here.environment.PATH].flatMap((path) => path?.split(delimiter) ?? []);
  const PATH = [...new Set(folders)].filter(Boolean).join(delimiter);
  // Only an answer to `auth` replaces a key. Any other request may come from some other project's shell.
  const replaced = task.reason === 'auth' ? fingerprintsOf(keys, runtime.env) : {};
  const dead = await deadKeysOf(task);
  return {
    maxParallel,
    environment: { ...pickVariables(here.environment, mirrorVariables(here.environment)), ...environment, PATH },
    keys: [...new Set([...keys, ...here.keys])].filter((key) => !dead.includes(key)),
    fingerprints: { ...here.fingerprints, ...fingerprints, ...replaced },
  };
}

export async function openRepository(path: string) {
  const repoPath = await repositoryRoot(path);
  const [head, branch] = await Promise.all([resolveCommit(repoPath, 'HEAD'), currentBranch(repoPath)]);
  if (!head) throw new TriangleError('no_commit', `${repoPath} has no commit yet. Make a first commit.`);
  return { repoPath, head, branch };
}

/** How a task names the repository and the branch of a checkout. In a team, those are the remote's. */
export async function destinationOf({ team }: Runtime, checkout: string, branch: string | undefined) {
  return team ? team.repositoryOf(checkout, branch) : { repoPath: checkout, branch };
}

/** The profile in force. A member of a team who has chosen none takes the roles of a runner. */
export async function profileFor(runtime: Runtime, repoPath: string): Promise<Profile> {
  const profile = await loadProfile(runtime);
  return profile.worker ? profile : { ...profile, ...(await runtime.team?.rolesFor(repoPath)) };
}

export function titleOf(goal: string): string {
  const firstLine = goal.split('\n').map(oneLine).find(Boolean) ?? 'Untitled';
  return clip(firstLine.replace(/^#{1,6} /, ''), 72);
}
