import { customAlphabet } from 'nanoid';
import type * as z from 'zod';
import { TriangleError } from '../src/base/errors.ts';
import { clip } from '../src/base/text.ts';
import type { HandoffRecord } from './handoff.ts';
import type { SessionRecord } from './session.ts';
import type { summarySchema } from './stored.ts';
import type { TaskRecord } from './task.ts';

export type LedgerRecord = SessionRecord | TaskRecord | HandoffRecord;
export type Kind = LedgerRecord['kind'];
export type RecordOf<K extends Kind> = Extract<LedgerRecord, { kind: K }>;

type KnownFields<R> = { [Key in keyof R as string extends Key ? never : Key]: R[Key] };
type StoreOwned = 'sequence' | 'revision' | 'timeline' | 'createdAt' | 'updatedAt';

export type NewRecord<R = LedgerRecord> = R extends unknown ? Omit<KnownFields<R>, StoreOwned | 'notes'> : never;

/**
 * The fields to change; undefined removes one. A new status drops the old `reason` and `detail`. A task's new status
 * needs a `cause`, which goes into its timeline.
 */
export type Patch<R = LedgerRecord> = R extends unknown
  ? Partial<Omit<KnownFields<R>, StoreOwned | 'id' | 'kind'>> & {
      cause?: { event: string; round: number; worker?: string };
    }
  : never;

/** What is known of every record without opening it. */
export type Summary = z.infer<typeof summarySchema>;

export interface Query {
  kinds?: readonly Kind[];
  provider?: string;
  /** Any of these, in any case. */
  statuses?: readonly string[];
  /** In or below this folder, or any of these. */
  repoPath?: string | readonly string[];
  /** The member of a team who asked for it. */
  by?: string;
  /** Without the handoffs that are part of a task. */
  isStandalone?: boolean;
  /** Last changed at this time or later, as Date.now() gives it. */
  changedSince?: number;
  /** The id starts with any of these in lower case, with or without its leading word, such as `task-`. */
  idStarts?: readonly string[];
  /** Part of the id, title or repository, in any case. */
  text?: string;
  /** Only records whose sequence is below this. To get the next page, give the last sequence of the one before. */
  before?: number;
  /** The size of a page. Without it, every match. */
  limit?: number;
}

export interface Changes {
  /** Stands for the ledger as it is now, in every process. */
  cursor: string;
  /**
   * The records that were created or changed since the cursor that was given, each once and as it is now. Undefined
   * when the store cannot tell, as with no cursor or an old one: list again.
   */
  changed?: Summary[];
}

/** The other records, as they are at the moment of a change. */
export interface LedgerView {
  getMany(ids: readonly string[]): LedgerRecord[];
}

/**
 * The ledger. A promise that resolves is an acknowledgement: the change is durable. Callbacks that decide a change
 * may run more than once, so they must have no side effects; one that throws changes nothing.
 */
export interface Store {
  /** Adds the record, unless one with its id or `requestKey` exists: then that one comes back. */
  create(record: NewRecord): Promise<{ record: LedgerRecord; created: boolean }>;
  get(id: string): Promise<LedgerRecord | undefined>;
  /** In the order asked for, without those that do not exist. */
  getMany(ids: readonly string[]): Promise<LedgerRecord[]>;
  findByRequestKey(requestKey: string): Promise<LedgerRecord | undefined>;
  /**
   * Newest first. A record keeps its place for ever, so pages neither skip nor repeat one while others write. A task
   * with a `taskId` is only part of another, and is left out.
   */
  list(query?: Query): Promise<Summary[]>;
  /** How many `list` would give without a limit. */
  count(query?: Query): Promise<number>;
  /** The feed. Its cost does not grow with the ledger, so it may be polled. */
  changes(since?: string): Promise<Changes>;
  /** Every record, or every one of this kind, that has `supervision`, oldest first. */
  running(kind?: Kind): Promise<LedgerRecord[]>;
  /** Every task that is `untold`, or those of one member, oldest first. As cheap as `running`. */
  untold(by?: string): Promise<TaskRecord[]>;
  /** Changes one record atomically. `running` and `ledger` read as of the same moment. Throws `not_found`. */
  update(
    id: string,
    decide: (record: LedgerRecord, running: () => LedgerRecord[], ledger: LedgerView) => Patch | undefined,
  ): Promise<LedgerRecord>;
  /**
   * Calls `listener` soon after any process commits. With `about`, it may leave out commits that concern neither those
   * jobs nor their parts. It may miss a commit, so poll slowly as well.
   */
  watch(listener: () => void, about?: readonly string[]): Promise<() => void>;
}

export async function requireRecord(store: Store, id: string): Promise<LedgerRecord> {
  const record = await store.get(id);
  if (!record) throw notFound(id);
  return record;
}

/** Those of `ids` that are tasks, in that order. */
export async function getTasks(store: Store, ids: readonly string[]): Promise<TaskRecord[]> {
  return (await store.getMany(ids)).filter((record) => record.kind === 'task');
}

export function notFound(id: string): TriangleError {
  return new TriangleError(
    'not_found',
    ({ list }) => `No job or handoff has the id ${clip(id, 100)}. ${list} shows the ids.`,
  );
}

/** Keys last for ever and models choose ones like "step-1", so an old job must not pass for a new request's. */
export function keyReused({ id, title }: LedgerRecord): TriangleError {
  const problem = `belongs to ${id} ("${clip(title, 120)}"), which was another request`;
  return new TriangleError(
    'request_key_reused',
    ({ nameOf }) => `This ${nameOf('requestKey')} ${problem}. Nothing was started. Use a new key.`,
  );
}

export function asKind<K extends Kind>(kind: K, record: LedgerRecord): RecordOf<K> {
  const matches = (each: LedgerRecord): each is RecordOf<K> => each.kind === kind;
  if (matches(record)) return record;
  throw new TriangleError('wrong_kind', `${record.id} is a ${record.kind}, not a ${kind}. Give the id of a ${kind}.`);
}

/** `requireRecord` for a record whose kind is known. */
export async function requireAs<K extends Kind>(store: Store, kind: K, id: string): Promise<RecordOf<K>> {
  return asKind(kind, await requireRecord(store, id));
}

/** `store.update` for a record whose kind is known. */
export async function updateAs<K extends Kind>(
  store: Store,
  kind: K,
  id: string,
  decide: (record: RecordOf<K>) => Patch<RecordOf<K>> | undefined,
): Promise<RecordOf<K>> {
  return asKind(kind, await store.update(id, (record) => decide(asKind(kind, record))));
}

const randomId = customAlphabet('0123456789abcdefghjkmnpqrstvwxyz');

/** A handoff's id is its ticket, hence 120 bits. A task's is typed by people. */
export function newId(kind: 'task' | 'handoff'): string {
  return kind === 'task' ? `task-${randomId(10)}` : `handoff-${randomId(24)}`;
}
