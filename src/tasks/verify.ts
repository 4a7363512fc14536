import { basename, resolve } from 'node:path';
import * as z from 'zod';
import { newId } from '../../ledger/store.ts';
import type { PartialSnapshot, TaskRecord } from '../../ledger/task.ts';
import { TriangleError } from '../base/errors.ts';
import { exists, readBytes } from '../base/files.ts';
import { ensureHome, userPath } from '../base/home.ts';
import { redact, registerVariables } from '../base/redact.ts';
import { type Arguments, parseArguments } from '../base/tool.ts';
import { findSuite } from '../checks/suites/suite.ts';
import { attemptOf, resultOf } from '../core/rounds.ts';
import { type Profile, resolveProvider } from '../providers/profile.ts';
import { CLOUD_KINDS, loadCloudWorker } from '../providers/registry.ts';
import { refuseInsideWorker } from '../scheduler/queue.ts';
import { isAncestor, resolveCommit } from '../system/git.ts';
import { showCommit } from '../system/git-queries.ts';
import type { Runtime } from '../system/runtime.ts';
import { hasUncommittedSubmoduleEdits, snapshotTree } from '../system/snapshot.ts';
import { applyPatch, MAX_PATCH_BYTES } from './apply-patch.ts';
import { storeChange } from './change.ts';
import { createTask, DEFAULT_TIMEOUT_SEC, destinationOf, openRepository, profileFor, titleOf } from './create.ts';
import { verifyInput } from './input.ts';
import { readyProvider } from './providers.ts';
import { hasChoices, taskOfKey } from './request-key.ts';
import { findBase } from './verify/base.ts';
import { partialSnapshots } from './verify/partial-snapshots.ts';

const verifySchema = z.object(verifyInput);
const SESSION_REPAIRS = 2;

interface Source {
  origin: TaskRecord['origin'];
  /** The goal, and the title of the commit that lands, where the caller gives none. */
  subject: string;
  isOnBranch?: boolean;
  base: string;
  /** Absent for a session, whose patch the supervisor fetches. */
  tree?: string;
  partial?: PartialSnapshot[];
  unpushedTip?: string;
}

/** Puts a change that already exists through the same loop. It is captured now, so later edits do not alter it. */
export async function verifyChange(runtime: Runtime, given: Arguments<typeof verifyInput>): Promise<TaskRecord> {
  refuseInsideWorker(runtime.env);
  const args = parseArguments('task_verify', verifySchema, given);
  if ([args.ref, args.patchPath, args.session].filter(Boolean).length > 1) {
    throw new TriangleError(
      'invalid_arguments',
      ({ nameOf }) => `Give at most one of ref, ${nameOf('patchPath')} and ${nameOf('session')}.`,
    );
  }
  const { repoPath, head, branch } = await openRepository(args.repoPath);
  const { origin, subject, base, tree, isOnBranch, partial, unpushedTip } = await findSource(repoPath, head, args);
  const destination = await destinationOf(runtime, repoPath, branch);
  const goal = args.goal ?? redact(subject);
  const sessionId = args.session && (await sessionIdOf(runtime, args.session));
  const isSameChange = (task: TaskRecord) =>
    tree ? tree === resultOf(task).change?.tree : sessionId === attemptOf(task).session?.id;
  const isSame = (task: TaskRecord) =>
    task.origin === origin &&
    task.repoPath === destination.repoPath &&
    task.goal === goal &&
    (!args.base || task.base === base) &&
    isSameChange(task) &&
    hasChoices(task, args);
  const earlier = await taskOfKey(runtime, args.requestKey, isSame);
  if (earlier) return earlier;

  await runtime.team?.requirePushed(repoPath, undefined, base);
  const profile = await profileFor(runtime, destination.repoPath);
  const verifier = await readyProvider(runtime, profile, 'verifier', args.verifier);
  const cloud = sessionId ? await cloudSession(runtime, profile, sessionId) : undefined;
  const suite = await findSuite(repoPath, base, args.suite);
  const warnings: string[] = [];
  if (origin === 'working_tree' && (await hasUncommittedSubmoduleEdits(repoPath))) {
    warnings.push('A submodule has uncommitted edits, which are not checked. Commit them there, and verify again.');
  }

  // Known before the patch is stored, so that a reader whose shell lacks these variables hides their values too.
  registerVariables((suite?.env ?? []).map((name) => [name, runtime.env[name]]));
  const identity = { id: newId('task'), repoPath, title: titleOf(goal), suite: args.suite };
  await ensureHome(runtime.paths);
  return createTask(
    runtime,
    {
      ...identity,
      ...destination,
      ...cloud,
      goal,
      acceptanceCriteria: [],
      files: [],
      after: [],
      requestKey: args.requestKey,
      mayChangeTests: args.mayChangeTests,
      maxRepairs: cloud ? SESSION_REPAIRS : 0,
      timeoutSec: DEFAULT_TIMEOUT_SEC,
      origin,
      change: tree ? await storeChange(runtime, identity, base, tree) : undefined,
      isOnBranch,
      partialSnapshots: partial,
      unpushedTip,
      base,
      verifier,
      warnings,
    },
    { profile, suite, isSame, checkout: repoPath },
  );
}

async function findSource(repoPath: string, head: string, args: z.output<typeof verifySchema>): Promise<Source> {
  const named = args.base ? await requireCommit(repoPath, args.base) : undefined;
  if (args.session) return { origin: 'session', subject: `Apply the session ${args.session}`, base: named ?? head };
  if (args.patchPath) {
    const inRepository = resolve(repoPath, args.patchPath);
    const path = (await exists(inRepository)) ? inRepository : userPath(args.patchPath);
    const patch = await readBytes(path, MAX_PATCH_BYTES);
    if (!patch)
      throw new TriangleError(
        'not_found',
        ({ nameOf }) => `There is no file at ${path}. Check ${nameOf('patchPath')}.`,
      );
    const base = named ?? head;
    return { origin: 'patch', subject: `Apply ${basename(path)}`, base, tree: await applyPatch(repoPath, base, patch) };
  }
  const commit = args.ref ? await requireCommit(repoPath, args.ref) : head;
  const isOnBranch = commit === head || (await isAncestor(repoPath, commit, head));
  const { base, isUnpushed } = await findBase(repoPath, { commit, head, named, isOnBranch }, args);
  // Any other commit lands as one new commit, without its history.
  const unpushedTip = isUnpushed && isOnBranch ? commit : undefined;
  if (!args.ref) {
    const tree = await snapshotTree(repoPath);
    const partial = await partialSnapshots(repoPath, tree, base, unpushedTip);
    return { origin: 'working_tree', subject: 'Verify the working tree', base, tree, partial, unpushedTip };
  }
  const shown = await showCommit(repoPath, commit, '%T%n%s');
  const [tree, subject] = shown.split('\n');
  return {
    origin: 'ref',
    subject: subject || `Verify ${args.ref}`,
    base,
    tree,
    isOnBranch: isOnBranch || undefined,
    unpushedTip,
  };
}

async function requireCommit(repoPath: string, revision: string): Promise<string> {
  const commit = await resolveCommit(repoPath, revision);
  if (commit) return commit;
  throw new TriangleError('unknown_ref', `${revision} names no commit in ${repoPath}. Check the name, or fetch it.`);
}

async function sessionIdOf({ store }: Runtime, reference: string): Promise<string> {
  const record = await store.get(reference);
  return (record?.kind === 'session' && record.external?.id) || reference.replace(/^sessions\//, '');
}

/** The session's own worker repairs it: the profile's if the id can be one of its service's, else the built-in one. */
async function cloudSession(runtime: Runtime, profile: Profile, id: string) {
  const forms = await Promise.all(CLOUD_KINDS.map(async (kind) => (await loadCloudWorker(kind)).sessionIdForm));
  const kind = CLOUD_KINDS.find((_, index) => forms[index]?.test(id)) ?? CLOUD_KINDS[0];
  const name = resolveProvider(profile, 'worker')?.kind === kind ? undefined : kind;
  return { worker: await readyProvider(runtime, profile, 'worker', name), session: { id } };
}
