import * as z from 'zod';
import { pagesOfFile } from '../../../ledger/pages.ts';
import { RecordTable } from '../../../ledger/postgres/records.ts';
import type { LedgerRecord } from '../../../ledger/store.ts';
import { parseStored, type Stored } from '../../../ledger/stored.ts';
import { isRunningStatus } from '../../../ledger/task.ts';
import { upgradeTask } from '../../../ledger/upgrade-task.ts';
import { hasCode, messageOf } from '../../base/errors.ts';
import { redactDeep } from '../../base/redact.ts';
import { clip } from '../../base/text.ts';
import { taskIdIn } from '../../core/attempts.ts';
import { refuseInsideWorker } from '../../scheduler/queue.ts';
import type { Runtime } from '../../system/runtime.ts';
import { joinTeam, type TeamRuntime } from '../join.ts';
import { type View, viewFrom } from '../view.ts';
import { HistoryFiles } from './files.ts';
import { type Destination, destinations, folderWithWork, obstacleTo, shareCommits } from './work.ts';

/** The field `imported` of a record that came from a local ledger: its `updatedAt` at that time. */
const importedSchema = z.object({ asOf: z.string().optional() });

interface Remark {
  id: string;
  title: string;
  detail: string;
}

type Reason = 'running' | 'work_in_folder' | 'id_taken' | 'request_key_taken' | 'changed_in_both' | 'damaged';
type Refusal = { reason: Reason; detail: string };

export interface Account {
  from: string;
  to: string;
  imported: { tasks: number; sessions: number; handoffs: number; files: number };
  alreadyThere: number;
  /** A task's handoffs and contenders stay out with it, and are not listed. */
  leftOut: (Remark & Refusal)[];
  /** About records that the team has. */
  cautions: Remark[];
}

/**
 * Copies this home folder's ledger into the team's. A record is written after its files and commits, so one that is there
 * is whole, and a repeat goes on where the last import stopped.
 */
export async function importHistory(local: Runtime, onProgress: (seen: number) => void): Promise<Account> {
  refuseInsideWorker(local.env);
  const runtime = await joinTeam(local);
  const importer = new Importer(runtime, await runtime.database.role());
  const running = (await local.store.running()).map(({ id }) => taskIdIn(id));
  let seen = 0;
  for await (const page of (await pagesOfFile(local.paths))(['task', 'session', 'handoff'])) {
    await importer.take(page, running);
    seen += page.length;
    onProgress(seen);
  }
  return importer.finish();
}

class Importer {
  readonly #runtime: TeamRuntime;
  readonly #member: string;
  readonly #table: RecordTable;
  readonly #view: View;
  readonly #files: HistoryFiles;
  readonly #destinationOf: ReturnType<typeof destinations>;
  readonly #account: Account;
  readonly #leftOut = new Set<string>();
  /** By task. Its handoffs are in the same repository. */
  readonly #mirrors = new Map<string, string>();

  constructor(runtime: TeamRuntime, member: string) {
    const { database, paths, home } = runtime;
    [this.#runtime, this.#member] = [runtime, member];
    this.#table = new RecordTable(database);
    this.#view = viewFrom(paths, home.key);
    this.#files = new HistoryFiles(runtime);
    this.#destinationOf = destinations(runtime);
    const imported = { tasks: 0, sessions: 0, handoffs: 0, files: 0 };
    this.#account = { from: paths.ledger, to: database.address, imported, alreadyThere: 0, leftOut: [], cautions: [] };
  }

  async take(page: Stored[], running: string[]): Promise<void> {
    const theirs = await this.#table.byId(page.map(({ fields }) => fields.id));
    for (const stored of page) {
      const { id, title = '', taskId } = stored.fields;
      // A task is older than its parts, so it has had its turn.
      if (typeof taskId === 'string' && this.#leftOut.has(taskId)) {
        this.#leftOut.add(id);
        continue;
      }
      const refusal = await this.#bringIn(stored, theirs.get(id), running).catch((error): Refusal => {
        if (!hasCode(error, 'record_damaged', 'invalid_path')) throw error;
        return { reason: 'damaged', detail: messageOf(error) };
      });
      if (!refusal) continue;
      this.#leftOut.add(id);
      this.#account.leftOut.push({ id, title: clip(String(title), 120), ...refusal });
    }
  }

  async finish(): Promise<Account> {
    await this.#files.shareReceipts();
    this.#account.imported.files = this.#files.sent;
    return this.#account;
  }

  async #bringIn(stored: Stored, theirs: Stored | undefined, running: string[]): Promise<Refusal | undefined> {
    const record = parseStored(stored);
    const { id, kind, requestKey } = record;
    if (record.supervision || running.includes(id) || (kind === 'task' && isRunningStatus(record.status))) {
      const next = 'Let it finish, or cancel it, without DEV_TRIANGLE_DATABASE_URL. Then import again.';
      return { reason: 'running', detail: `It is still running here. ${next}` };
    }
    const destination = kind === 'task' ? await this.#destinationOf(record) : undefined;
    if (destination) this.#mirrors.set(id, destination.repoPath);
    const fields = this.#shared(stored, record, destination);
    const standing = theirs && standingOf(fields, theirs);
    if (standing === 'same') return void this.#account.alreadyThere++;
    if (standing && standing !== 'newer') return standing;

    const holder = requestKey ? (await this.#table.where('request_key = $1', [requestKey]))[0]?.fields.id : undefined;
    if (holder !== undefined && holder !== id)
      return { reason: 'request_key_taken', detail: `Its request key belongs to the team's ${holder}.` };
    const folder = kind === 'task' && (await folderWithWork(this.#runtime, record));
    if (folder) {
      const next = 'Go on with it without DEV_TRIANGLE_DATABASE_URL, or delete that folder. Then import again.';
      return { reason: 'work_in_folder', detail: `${folder} may hold work that its change lacks. ${next}` };
    }

    if (kind === 'task' && destination) await shareCommits(this.#runtime, record);
    const held = await this.#files.share(record);
    const before = theirs?.fields.revision;
    const revision = Math.max(record.revision, before === undefined ? 0 : before + 1);
    const written = await this.#table.write(
      { kind, fields: { ...fields, revision } },
      { revisions: { [id]: before ?? null } },
    );
    // Somebody was quicker, perhaps another import.
    if (!written) return this.#bringIn(stored, (await this.#table.byId([id])).get(id), running);

    this.#account.imported[`${kind}s`]++;
    const obstacle = kind === 'task' && (await obstacleTo(record, destination));
    const cautions = [
      ...(obstacle ? [obstacle] : []),
      ...held.map((path) => `${path} shows a secret, and stays here.`),
    ];
    this.#account.cautions.push(...cautions.map((detail) => ({ id, title: clip(record.title, 120), detail })));
    return undefined;
  }

  /** All that is stored, known to us or not, less what a team does not share and the duty to tell somebody. */
  #shared({ kind, fields }: Stored, record: LedgerRecord, destination: Destination | undefined): Stored['fields'] {
    // A task was redacted as it was written. The other kinds may be the original's.
    const whole = kind !== 'task' ? redactDeep(fields) : fields.attempts ? fields : upgradeTask(fields);
    const [first] = record.timeline;
    const mirror = record.kind === 'handoff' && this.#mirrors.get(record.taskId ?? '');
    return this.#view.toShared({
      ...whole,
      ...destination,
      ...(mirror && { repoPath: mirror }),
      ...{ kind, untold: undefined, entry: undefined, supervision: undefined },
      // Its first entry says whose job it is.
      ...(first && { timeline: record.timeline.with(0, { by: this.#member, ...first }) }),
      imported: { asOf: record.updatedAt ?? undefined },
    });
  }
}

/** How ours compares with the team's record of the same id. It is `newer` only where the team has nothing to lose. */
function standingOf(ours: Stored['fields'], { fields: theirs }: Stored): 'same' | 'newer' | Refusal {
  if (ours.createdAt !== theirs.createdAt || (!ours.createdAt && ours.title !== theirs.title))
    return { reason: 'id_taken', detail: 'The team has another record with this id.' };
  const imported = importedSchema.safeParse(theirs.imported).data;
  const isUntouched = imported && (theirs.updatedAt ?? undefined) === imported.asOf;
  const hasMoved = Date.parse(String(ours.updatedAt)) > Date.parse(String(imported?.asOf ?? theirs.updatedAt));
  if (isUntouched && (hasMoved || (ours.remote && !theirs.remote))) return 'newer';
  const detail = "It has changed both here and in the team since it was copied. The team's record stands.";
  return hasMoved ? { reason: 'changed_in_both', detail } : 'same';
}
