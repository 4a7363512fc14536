import { basename, join } from 'node:path';
import { patchOf } from '../../ledger/artifacts.ts';
import { awaitsReport } from '../../ledger/handoff.ts';
import type { LedgerRecord, Store, Summary } from '../../ledger/store.ts';
import { isOver, isRunningStatus, type TaskRecord } from '../../ledger/task.ts';
import { exists } from '../base/files.ts';
import { fileName } from '../base/home.ts';
import { choosableOf, taskIdIn } from '../core/attempts.ts';
import { attemptOf, resultOf } from '../core/rounds.ts';
import { isAncestor } from '../system/git.ts';
import { tasksByRepository } from '../system/migrate-home.ts';
import { listOwnRefs, migrateRefs, refOf } from '../system/own-refs.ts';
import type { Runtime } from '../system/runtime.ts';
import { isRunAlive } from '../system/spooled-run.ts';
import { hasWorkByHand } from '../tasks/by-hand/edits.ts';
import { checkoutOf } from '../tasks/change.ts';
import { isParked } from '../workspaces/parking.ts';
import { type HomeFile, homeFiles, measureFile, namesIn } from './gc-files.ts';
import { inMirrors, isWorkOf, localJobs, tasksByPack } from './gc-team.ts';
import { readable } from './records.ts';

/** A file that belongs to no job may belong to a process at work, such as a lock or a phase's validator. */
const MIN_LOOSE_AGE_MS = 3_600_000;
/** A receipt is what keeps a repeated request from reaching a cloud worker twice. */
const MIN_RECEIPT_AGE_MS = 90 * 86_400_000;

export type Item =
  (HomeFile & { bytes: number }) | { kind: 'ref'; ref: string; repoPath: string; commit: string; bytes: 0 };

/** What one job has left behind, or one entry of the home folder that belongs to no job. */
export interface Leftover {
  job?: Pick<LedgerRecord, 'id' | 'title' | 'status' | 'revision' | 'updatedAt'>;
  /** Whether the items hold work that has not landed. */
  unlanded: boolean;
  items: Item[];
}

export interface GcPlan {
  remove: Leftover[];
  /** Old enough to go, and kept because it has not landed. */
  keep: Leftover[];
}

interface GcOptions {
  olderThanMs: number;
  unlanded: boolean;
  /** In a team: `unlanded` also takes the work of the other members. */
  wholeTeam?: boolean;
}

/** Finds what could go. Removes nothing. */
export async function planGc(runtime: Runtime, options: GcOptions): Promise<GcPlan> {
  const { store, team } = runtime;
  const cutoff = Date.now() - options.olderThanMs;
  // Files first: a job that starts in between then has a record, and its files are not taken for loose ones.
  const files = await homeFiles(runtime);
  const summaries = await store.list();
  const local = team ? await localJobs(runtime, summaries) : [];
  const owners = new Map(
    [...summaries, ...local].flatMap(({ id }) => [fileName(id), patchOf(id).key].map((name) => [name, id] as const)),
  );
  const ownerOf = ({ kind, path }: HomeFile) =>
    kind === 'cache' || kind === 'answer'
      ? undefined
      : (owners.get(basename(path)) ?? owners.get(taskIdIn(basename(path, '.patch'))));

  const old = summaries.filter(({ updatedAt }) => Date.parse(updatedAt ?? '') <= cutoff);
  const itemsOf = await refsOf(team ? await inMirrors(runtime, old) : old);
  const oldIds = new Set(old.map(({ id }) => id));
  for (const { id } of local) {
    oldIds.delete(id);
    itemsOf.delete(id);
  }
  // Most tasks have landed long ago, and gc has been through their files. They need no pack, and are not read.
  const withFiles = new Set(files.map(ownerOf));
  const isSpent = ({ id, status }: Summary) => status === 'LANDED' && oldIds.has(id) && !withFiles.has(id);
  const mayNeedPacks = summaries.filter((each) => !isSpent(each));
  const holdersOf = team && (await packHolders(store, mayNeedPacks));
  const loose: Leftover[] = [];
  for (const file of files) {
    const [id, ...others] = file.kind === 'commit' ? (holdersOf?.(file.key) ?? []) : [ownerOf(file)];
    // Two tasks may name one commit. It stays until one at most can need it.
    if (others.length > 0 || (file.kind === 'commit' && !holdersOf)) continue;
    if (id === undefined) loose.push(...(await looseLeftover(runtime, file, cutoff)));
    else if (oldIds.has(id)) {
      itemsOf.set(id, [...(itemsOf.get(id) ?? []), { ...file, bytes: (await measureFile(runtime, file)).bytes }]);
    }
  }

  const running = await store.running();
  const member = options.unlanded && !options.wholeTeam ? await team?.member() : undefined;
  const mayGiveUp = async (record: LedgerRecord | undefined, items: Item[]) => {
    const onDisk = items.filter((item) => 'path' in item);
    return options.unlanded && (member === undefined || isWorkOf(member, record, onDisk));
  };
  const plan: GcPlan = { remove: [], keep: [] };
  // The files of a damaged record stay, and do not hold up the rest.
  for (const record of await readable(store, [...itemsOf.keys()])) {
    if (isInUse(record, running) || !(Date.parse(record.updatedAt ?? '') <= cutoff)) continue;
    const { id, title, status, revision, updatedAt } = record;
    const job = { id, title, status, revision, updatedAt };
    const items = itemsOf.get(id) ?? [];
    const work = await unlandedWork(runtime, record, items);
    const kept = (await mayGiveUp(record, work)) ? [] : work;
    const unlanded = work.length > kept.length;
    // Giving work up ends the job first. Otherwise it may be taken up at any moment, and its folders with it.
    const going =
      canGoOn(record) && !unlanded ? await pastLogs(runtime, items) : items.filter((item) => !kept.includes(item));
    if (going.length > 0) plan.remove.push({ job, unlanded, items: going });
    if (kept.length > 0) plan.keep.push({ job, unlanded: true, items: kept });
  }
  for (const each of loose) {
    (each.unlanded && !(await mayGiveUp(undefined, each.items)) ? plan.keep : plan.remove).push(each);
  }
  return plan;
}

/** Those of these tasks that name a pack. Undefined when a record is damaged, since it could name any. */
async function packHolders(store: Store, summaries: Summary[]) {
  const ids = summaries.flatMap(({ id, kind }) => (kind === 'task' ? id : []));
  const tasks = await readable(store, ids);
  const rivals = tasks.flatMap((task) =>
    task.kind === 'task' ? task.attempts.flatMap(({ jobId }) => jobId ?? []) : [],
  );
  const holders = tasksByPack([...tasks, ...(await readable(store, rivals))]);
  return tasks.length < ids.length ? undefined : (key: string) => [...(holders.get(key) ?? [])];
}

/** Whether it runs, will go on once it is answered, or is what a queued task waits for. */
export function isInUse(record: LedgerRecord, running: LedgerRecord[]): boolean {
  if (record.supervision || running.some(({ supervision }) => supervision?.after?.includes(record.id))) return true;
  if (record.kind === 'handoff') return awaitsReport(record);
  return isRunningStatus(record.status) || record.status === 'NEEDS_INPUT';
}

/** Whether a reply, a landing or another run can still start it. */
function canGoOn(record: LedgerRecord): boolean {
  if (record.kind !== 'task') return record.kind === 'handoff' && !record.taskId;
  const hasNothingToDecide =
    record.status === 'VERIFIED' && !attemptOf(record).worker && !resultOf(record).change?.files;
  return !isOver(record.status) && !hasNothingToDecide;
}

/** Each run names its logs afresh, so these are safe to remove even under a new one. */
async function pastLogs({ artifacts }: Runtime, items: Item[]): Promise<Item[]> {
  const groups = items.flatMap((item) => (item.kind === 'logs' ? item.key : []));
  const logs = (await Promise.all(groups.map((group) => artifacts.list('logs', group)))).flat();
  const found: Item[] = [];
  for (const { isGroup, ...log } of logs) {
    if (!isGroup) found.push({ ...log, path: artifacts.localPath(log), bytes: (await artifacts.measure(log)).bytes });
  }
  return found;
}

/** A ref that no record here names may belong to another home folder, so it is never looked at. */
async function refsOf(summaries: Summary[]): Promise<Map<string, Item[]>> {
  const found = new Map<string, Item[]>();
  for (const [repoPath, ids] of await tasksByRepository(summaries)) {
    // It may have been out of reach when the home folder was migrated.
    await migrateRefs(repoPath, ids);
    for (const [key, commit] of await listOwnRefs(repoPath)) {
      const id = ids.has(key) ? key : taskIdIn(key);
      const ref: Item = { kind: 'ref', ref: refOf(key), repoPath, commit, bytes: 0 };
      if (ids.has(id)) found.set(id, [...(found.get(id) ?? []), ref]);
    }
  }
  return found;
}

async function looseLeftover(runtime: Runtime, file: HomeFile, cutoff: number): Promise<Leftover[]> {
  const { kind, path } = file;
  const { bytes, changedAt } = await measureFile(runtime, file);
  const minAgeMs = kind === 'receipt' ? MIN_RECEIPT_AGE_MS : MIN_LOOSE_AGE_MS;
  if (changedAt > Math.min(cutoff, Date.now() - minAgeMs)) return [];
  const spool = join(runtime.paths.spool, basename(path));
  for (const name of await namesIn(spool)) {
    if (await isRunAlive(join(spool, name))) return [];
  }
  // With no record to say that it has landed, a patch or a worker's folder may be the only copy.
  const work = join(path, 'work');
  const hasWork =
    kind === 'worktree' && ((await exists(work)) || (await isParked(work)) || (await exists(join(path, 'open'))));
  const unlanded = kind === 'patch' || kind === 'left-out' || hasWork;
  return [{ unlanded, items: [{ ...file, bytes }] }];
}

async function unlandedWork(runtime: Runtime, record: LedgerRecord, items: Item[]): Promise<Item[]> {
  const stored = items.filter(({ kind }) => kind === 'ref' || kind === 'patch' || kind === 'commit');
  if (record.kind !== 'task') return stored;
  const leftOut = items.filter(({ kind, bytes }) => kind === 'left-out' && bytes > 0);
  // When a task's work is given up on another machine, its record forgets the folder that a person has opened here.
  const isForgotten =
    runtime.team && !attemptOf(record).opened && (await exists(checkoutOf(runtime.paths, record.id, 'open')));
  const hasWorkInFolder =
    isForgotten || record.attempts.some(({ workspace }) => workspace) || (await hasWorkByHand(runtime, record));
  if (hasWorkInFolder) return [...stored, ...leftOut, ...items.filter(({ kind }) => kind === 'worktree')];
  return stored.length === 0 || (await hasNothingToLose(record)) ? leftOut : [...stored, ...leftOut];
}

async function hasNothingToLose(task: TaskRecord): Promise<boolean> {
  const { status, landing, branch, repoPath } = task;
  if (status === 'LANDED') return true;
  if (status === 'PR_OPENED' && landing?.commit && branch && (await exists(repoPath))) {
    return isAncestor(repoPath, landing.commit, `refs/heads/${branch}`);
  }
  // A task that can still go on starts again from its commit, even an empty one.
  return !resultOf(task).change?.files && choosableOf(task).length === 0 && !canGoOn(task);
}
