import * as z from 'zod';
import { TriangleError } from '../src/base/errors.ts';
import { clip } from '../src/base/text.ts';
import { describeIssues } from '../src/base/validate.ts';
import { now } from './common.ts';
import { handoffSchema } from './handoff.ts';
import { sessionSchema } from './session.ts';
import type { Kind, LedgerRecord, NewRecord, Patch, Query, Summary } from './store.ts';
import { taskSchema } from './task.ts';
import { upgradeTask } from './upgrade-task.ts';

const SCHEMAS = { session: sessionSchema, task: taskSchema, handoff: handoffSchema };

/** A record as it is on disk. Changes are laid over `fields`, so whatever we do not understand survives them. */
export interface Stored {
  readonly kind: Kind;
  readonly fields: Readonly<Record<string, unknown> & { id: string; sequence: number; revision: number }>;
}

export function parseStored(stored: Stored): LedgerRecord {
  const { kind, fields } = upgraded(stored);
  const result = SCHEMAS[kind].safeParse({ ...fields, kind });
  if (result.success) return result.data;
  throw new TriangleError(
    'record_damaged',
    `The record ${fields.id} is damaged (${describeIssues(result.error)}). Undo the edit to it in the ledger.`,
  );
}

export function firstRevision(record: NewRecord, sequence: number): Stored {
  const fields = { ...record, notes: [], createdAt: now(), sequence, revision: 0, status: undefined };
  const cause = record.kind === 'task' ? { event: 'create', round: 1 } : undefined;
  return nextRevision({ kind: record.kind, fields }, { ...record, cause });
}

export function nextRevision(stored: Stored, { cause, ...patch }: Patch): Stored {
  const { kind, fields } = upgraded(stored);
  const hasMoved = patch.status !== undefined && patch.status !== fields.status;
  if (hasMoved && kind === 'task' && !cause) throw new Error("only transition() may change a task's status");
  const merged: Record<string, unknown> = {
    ...fields,
    ...(hasMoved && { reason: undefined, detail: undefined }),
    ...patch,
  };
  const at = now();
  const { status, reason, round, detail } = merged;
  if (hasMoved || reason !== fields.reason) {
    const short = typeof detail === 'string' ? clip(detail, 200) : undefined;
    const entry = { at, status, reason, round, detail: short, ...cause };
    merged.timeline = [...(Array.isArray(fields.timeline) ? fields.timeline : []), entry];
  }
  // Through JSON, so that the writer holds exactly what a reader will find.
  const next = JSON.parse(JSON.stringify({ ...merged, updatedAt: at, revision: fields.revision + 1 }));
  return { kind, fields: next };
}

function upgraded({ kind, fields }: Stored): Stored {
  return { kind, fields: kind === 'task' && !fields.attempts ? upgradeTask(fields) : fields };
}

export const summarySchema = z.object({
  id: z.string(),
  kind: z.enum(['session', 'task', 'handoff']),
  sequence: z.number(),
  revision: z.number(),
  provider: z.string(),
  status: z.string(),
  title: z.string(),
  reason: z.string().optional(),
  repoPath: z.string().optional(),
  requestKey: z.string().optional(),
  taskId: z.string().optional(),
  by: z.string().optional(),
  origin: z.string().optional(),
  isOnBranch: z.boolean().optional(),
  updatedAt: z.string().optional(),
});

export function summarize({ kind, fields }: Stored): Summary {
  const text = (key: string) => (typeof fields[key] === 'string' ? fields[key] : undefined);
  const by = Array.isArray(fields.timeline) && fields.timeline[0]?.by;
  return {
    id: fields.id,
    kind,
    sequence: fields.sequence,
    revision: fields.revision,
    provider: text('provider') ?? 'unknown',
    status: text('status') ?? 'UNKNOWN',
    title: clip(text('title') ?? '', 120),
    reason: text('reason'),
    repoPath: text('repoPath'),
    requestKey: text('requestKey'),
    taskId: text('taskId'),
    by: typeof by === 'string' ? by : undefined,
    origin: text('origin'),
    isOnBranch: fields.isOnBranch === true || undefined,
    updatedAt: text('updatedAt'),
  };
}

export function matcher(query: Query): (summary: Summary) => boolean {
  const { kinds, before, by, isStandalone, changedSince, idStarts } = query;
  const folders = query.repoPath ? [query.repoPath].flat() : undefined;
  const [provider, text] = [query.provider?.toLowerCase(), query.text?.toLowerCase()];
  const statuses = query.statuses?.map((status) => status.toUpperCase());
  return (summary) =>
    !(summary.kind === 'task' && summary.taskId) &&
    (!kinds || kinds.includes(summary.kind)) &&
    (before === undefined || summary.sequence < before) &&
    (!provider || summary.provider.toLowerCase() === provider) &&
    (!statuses || statuses.includes(summary.status.toUpperCase())) &&
    (!folders || folders.some((folder) => isAtOrBelow(summary.repoPath, folder))) &&
    (!by || summary.by === by) &&
    !(isStandalone && summary.taskId) &&
    (changedSince === undefined || Date.parse(summary.updatedAt ?? '') >= changedSince) &&
    (!idStarts || spellingsOf(summary.id).some((id) => idStarts.some((start) => id.startsWith(start)))) &&
    (!text || `${summary.id}\n${summary.title}\n${summary.repoPath ?? ''}`.toLowerCase().includes(text));
}

/** The ways in which a person may type an id. */
export function spellingsOf(id: string): [whole: string, short: string] {
  const whole = id.toLowerCase();
  return [whole, whole.replace(/^[a-z]+-/, '')];
}

/** A handoff may have been made for a folder inside the repository. */
function isAtOrBelow(path: string | undefined, folder: string): boolean {
  return path?.startsWith(folder) === true && /^($|[/\\])/.test(path.slice(folder.length));
}
