import { decodeText } from '../src/base/encoding.ts';
import { messageOf, TriangleError } from '../src/base/errors.ts';
import { parseJsonWithComments, tryParseJson } from '../src/base/json.ts';
import { isRecord } from '../src/base/validate.ts';
import { now } from './common.ts';
import type { Kind } from './store.ts';
import type { Stored } from './stored.ts';

/** The original's version. Our form only adds fields to it. */
const SCHEMA_VERSION = 1;

/** jobs.json in memory. */
export interface LedgerDocument {
  /** The top-level fields that we merely carry. */
  readonly header: Readonly<Record<string, unknown>>;
  /** Counts commits. Zero means that we have never written this file. */
  readonly commit: number;
  readonly nextSequence: number;
  /** By id. */
  readonly records: ReadonlyMap<string, Stored>;
}

export function emptyDocument(): LedgerDocument {
  return { header: { createdAt: now() }, commit: 0, nextSequence: 1, records: new Map() };
}

export function damaged(path: string, problem: string): TriangleError {
  return new TriangleError(
    'ledger_damaged',
    `The ledger ${path} cannot be read (${problem}). It was left as it is. Correct it, or run ` +
      '`dev-triangle ledger repair` to set it aside and restore the last good state.',
  );
}

export async function parseDocument(bytes: Buffer, path: string): Promise<LedgerDocument> {
  const text = decodeText(bytes);
  const value =
    tryParseJson(text) ??
    (await parseJsonWithComments(text).catch((error) => {
      throw damaged(path, messageOf(error));
    }));
  if (!isRecord(value)) throw damaged(path, 'it is not a JSON object');

  const { schemaVersion = SCHEMA_VERSION, commit, nextSequence, jobs, handoffs, ...header } = value;
  if (Number(schemaVersion) > SCHEMA_VERSION) {
    throw new TriangleError(
      'ledger_too_new',
      `The ledger ${path} has schemaVersion ${Number(schemaVersion)}, and this release reads up to ` +
        `${SCHEMA_VERSION}. It was left as it is. Upgrade Dev Triangle.`,
    );
  }
  if (Number(schemaVersion) !== SCHEMA_VERSION) throw damaged(path, `schemaVersion should be ${SCHEMA_VERSION}`);
  if (jobs === undefined && handoffs === undefined) throw damaged(path, 'it has neither "jobs" nor "handoffs"');
  const respelled = Object.keys(header).find((key) => /^(jobs|handoffs|schema_?version)$/i.test(key));
  if (respelled) throw damaged(path, `the key "${respelled}" should be "jobs", "handoffs" or "schemaVersion"`);

  const entries = [
    ...listed(jobs, 'jobs', path).map((fields) => ({ kind: jobKind(fields), fields })),
    ...listed(handoffs, 'handoffs', path).map((fields) => ({ kind: 'handoff' as const, fields })),
  ];
  return { header, commit: count(commit) ?? 0, ...identify(entries, count(nextSequence) ?? 1) };
}

export function serializeDocument({ header, commit, nextSequence, records }: LedgerDocument): Buffer {
  const ordered = [...records.values()].sort((a, b) => a.fields.sequence - b.fields.sequence);
  const document = {
    schemaVersion: SCHEMA_VERSION,
    ...header,
    updatedAt: now(),
    commit,
    nextSequence,
    jobs: ordered.filter(({ kind }) => kind !== 'handoff').map(({ fields }) => fields),
    handoffs: ordered.filter(({ kind }) => kind === 'handoff').map(({ fields }) => fields),
  };
  return Buffer.from(`${JSON.stringify(document, null, 2)}\n`);
}

function listed(value: unknown, key: string, path: string): Record<string, unknown>[] {
  if (value === undefined) return [];
  if (!Array.isArray(value)) throw damaged(path, `"${key}" is not a list`);
  const stray = value.findIndex((item) => !isRecord(item));
  if (stray !== -1) throw damaged(path, `${key}[${stray}] is not an object`);
  return value;
}

function jobKind(fields: Record<string, unknown>): Kind {
  return fields.kind === 'task' && 'launchSettings' in fields ? 'task' : 'session';
}

function count(value: unknown): number | undefined {
  return typeof value === 'number' && Number.isSafeInteger(value) && value >= 0 ? value : undefined;
}

/** Gives each record that another program wrote a unique id, a sequence and a revision, the same on every read. */
function identify(entries: { kind: Kind; fields: Record<string, unknown> }[], stated: number) {
  let nextSequence = entries.reduce((next, { fields }) => Math.max(next, (count(fields.sequence) ?? 0) + 1), stated);
  const records = new Map<string, Stored>();
  for (const { kind, fields } of entries) {
    const sequence = count(fields.sequence) ?? nextSequence++;
    let id = typeof fields.id === 'string' || typeof fields.id === 'number' ? String(fields.id) : `${kind}-${sequence}`;
    while (records.has(id)) id = `${id}-${sequence}`;
    records.set(id, { kind, fields: { ...fields, id, sequence, revision: count(fields.revision) ?? 0 } });
  }
  return { records, nextSequence };
}
