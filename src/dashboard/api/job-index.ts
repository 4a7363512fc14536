import type { LedgerRecord, Store, Summary } from '../../../ledger/store.ts';
import { batchesOf } from '../../base/collections.ts';
import { groupOf, OPEN } from '../../jobs/groups.ts';
import { listAny, readable } from '../../jobs/records.ts';
import { listedRepository } from '../../jobs/repository.ts';
import type { Runtime } from '../../system/runtime.ts';
import { describeStatus } from '../page/words.ts';
import { type TaskFacts, taskFacts } from './task-facts.ts';

const RECORDS_PER_READ = 500;
const TEAM_JOBS = 5000;
/** A damaged record's own page says what is wrong with it. */
const DAMAGE = ['record_damaged', 'archive_damaged'];

export type Entry = ReturnType<typeof entryOf>;

/** What the lists need of every record. It follows the ledger's feed, so a commit costs a look at what it changed. */
export class JobIndex {
  readonly #store: Store;
  readonly #team: Runtime['team'];
  /** A record that changes gets a new entry, so facts are never older than theirs. */
  readonly #facts = new WeakMap<Entry, TaskFacts | undefined>();
  /** By id, since a goal never changes. */
  readonly #goals = new Map<string, string>();
  #known: Promise<{ cursor?: string; entries: Entry[] }> = Promise.resolve({ entries: [] });
  #readingGoals: Promise<unknown> = Promise.resolve();

  constructor({ store, team }: Runtime) {
    this.#store = store;
    this.#team = team;
  }

  /** The records, the latest to change first. */
  async entries(): Promise<Entry[]> {
    // Calls take turns, or older news could be laid over newer.
    const known = this.#known.then(async ({ cursor: since, entries }) => {
      const { cursor, changed } = await this.#store.changes(since);
      if (changed?.length === 0) return { cursor, entries };
      const replaced = new Set(changed?.map(({ id }) => id));
      const kept = changed ? entries.filter(({ id }) => !replaced.has(id)) : [];
      const fresh = (changed ?? (await this.#list())).map((summary) => entryOf(summary, this.#team));
      return { cursor, entries: fresh.concat(kept).sort(byLatestChange) };
    });
    this.#known = known.catch(() => ({ entries: [] }));
    return (await known).entries;
  }

  /** Opens those of the tasks that have changed since they were last opened. */
  async factsOf(entries: Entry[]): Promise<(TaskFacts | undefined)[]> {
    const unread = entries.filter((entry) => entry.kind === 'task' && !this.#facts.has(entry));
    await this.#open(unread, (entry, record) => {
      this.#facts.set(entry, record?.kind === 'task' ? taskFacts(record) : undefined);
    });
    return entries.map((entry) => this.#facts.get(entry));
  }

  /** The words of each job's goal, in lower case. A summary has only the title, so the first search opens them all. */
  async goalsOf(entries: Entry[]): Promise<ReadonlyMap<string, string>> {
    const reading = this.#readingGoals.then(() => {
      const unread = entries.filter(({ id, kind }) => kind !== 'handoff' && !this.#goals.has(id));
      return this.#open(unread, ({ id }, record) => this.#goals.set(id, wordsOf(record)));
    });
    this.#readingGoals = reading.catch(() => {});
    await reading;
    return this.#goals;
  }

  /** A team's ledger is too large to hold. Older jobs are found by their id. */
  async #list(): Promise<Summary[]> {
    if (!this.#team) return this.#store.list();
    return listAny(this.#store, { isStandalone: true, statuses: OPEN }, { isStandalone: true, limit: TEAM_JOBS });
  }

  async #open(entries: Entry[], take: (entry: Entry, record?: LedgerRecord) => void): Promise<void> {
    for (const batch of batchesOf(entries, RECORDS_PER_READ)) {
      const ids = batch.map(({ id }) => id);
      const records = new Map((await readable(this.#store, ids, DAMAGE)).map((record) => [record.id, record]));
      for (const entry of batch) take(entry, records.get(entry.id));
    }
  }
}

/** The values in use, the most recent first. */
export function choices(entries: Entry[], field: 'repoPath' | 'provider' | 'label'): string[] {
  const values = new Set<string>();
  for (const { [field]: value } of entries) if (value) values.add(value);
  return [...values];
}

/** `label` is its status in the page's words. The fields are spelled out, as copies made by a spread are slow to scan. */
function entryOf(summary: Summary, team: Runtime['team']) {
  const { id, kind, sequence, revision, provider, status, title, reason, by, taskId, updatedAt } = summary;
  const repoPath = listedRepository({ team }, summary.repoPath);
  const [group, { label }] = [groupOf(summary), describeStatus(kind, status, reason)];
  return {
    id,
    kind,
    sequence,
    revision,
    provider,
    status,
    title,
    reason,
    repoPath,
    by,
    taskId,
    updatedAt,
    group,
    label,
  };
}

function wordsOf(record: LedgerRecord | undefined): string {
  const goal = record?.goal ?? record?.prompt;
  return typeof goal === 'string' ? [...new Set(goal.toLowerCase().split(/\s+/))].join(' ') : '';
}

function byLatestChange(a: Summary, b: Summary): number {
  const [first, second] = [a.updatedAt ?? '', b.updatedAt ?? ''];
  return first < second ? 1 : first > second ? -1 : b.sequence - a.sequence;
}
