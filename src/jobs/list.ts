import type * as z from 'zod';
import type { Kind, LedgerRecord, Query } from '../../ledger/store.ts';
import { memberOf } from '../../ledger/task.ts';
import { countFitting } from '../base/answer.ts';
import { TriangleError } from '../base/errors.ts';
import { clip } from '../base/text.ts';
import { catchUp } from '../scheduler/scheduler.ts';
import type { Runtime } from '../system/runtime.ts';
import { shownRepository } from '../tasks/card.ts';
import type { listInput } from './input.ts';
import { listedRepository, recordedPaths } from './repository.ts';

type ListArguments = z.output<z.ZodObject<typeof listInput>>;

const LISTS: Kind[][] = [['task', 'session'], ['handoff']];

/** Up to `limit` jobs and `limit` handoffs, newest last. With `paged`, no more than fit one answer. */
export async function listJobs(runtime: Runtime, args: ListArguments, { paged = true } = {}) {
  const { store, paths, team } = runtime;
  await catchUp(runtime, 'all');
  const before = parseCursor(args.cursor);
  const filter = await filterOf(runtime, args);
  // No page holds a hundred rows, so opening more records would be wasted.
  const limit = paged ? Math.min(args.limit, 100) : args.limit;
  // One more than is shown, to learn where the next page starts.
  const lists = await Promise.all(
    LISTS.map((kinds, index) => store.list({ ...filter, kinds, before: before[index], limit: limit + 1 })),
  );
  const newest = lists.flatMap((list) => list.slice(0, limit)).sort((a, b) => b.sequence - a.sequence);
  const records = await store.getMany(newest.map(({ id }) => id));
  const rows = await Promise.all(records.map((record) => row(runtime, record)));
  const page = paged ? rows.slice(0, countFitting(rows)) : rows;

  const [jobs = [], handoffs = []] = LISTS.map((kinds) => page.filter(({ kind }) => kinds.includes(kind)));
  const resumeAt = [jobs, handoffs].map((shown, index) => (lists[index]?.[shown.length]?.sequence ?? -1) + 1);
  return {
    ledgerPath: team?.address ?? paths.ledger,
    jobs: jobs.reverse(),
    handoffs: handoffs.reverse(),
    nextCursor: resumeAt.some(Boolean) ? resumeAt.join('-') : undefined,
  };
}

export async function filterOf(runtime: Runtime, { provider, status, repoPath }: ListArguments): Promise<Query> {
  const statuses = status ? [status] : undefined;
  return { provider, statuses, repoPath: repoPath && (await recordedPaths(runtime, repoPath)) };
}

/** Why no runner can take a job, if it is a team's task and none can. */
export async function whyStranded({ team }: Runtime, record: LedgerRecord): Promise<string | undefined> {
  return record.kind === 'task' ? team?.whyStranded(record) : undefined;
}

async function row({ team }: Runtime, record: LedgerRecord) {
  const { id, kind, provider, status, reason, createdAt, updatedAt } = record;
  const [title, repoPath] = [clip(record.title, 120), listedRepository({ team }, shownRepository(record))];
  const common = { id, kind, provider, title, status, reason, repoPath, by: memberOf(record), createdAt, updatedAt };
  if (record.kind === 'task') return { ...common, detail: await team?.whyStranded(record) };
  if (record.kind === 'handoff') {
    const { path, resultPath, sourceJobId, submittedResult } = record;
    return { ...common, path, resultPath, sourceJobId, verdict: submittedResult?.verdict };
  }
  const { name, url, source } = record.external ?? {};
  return { ...common, external: record.external && { name, id: record.external.id, url, source } };
}

function parseCursor(cursor: string | undefined): number[] {
  if (cursor === undefined) return [];
  if (/^\d+-\d+$/.test(cursor)) return cursor.split('-').map(Number);
  throw new TriangleError('invalid_arguments', 'cursor is not one that job_list gave. Pass nextCursor as it came.');
}
