import type * as z from 'zod';
import type { Kind, LedgerRecord, Query } from '../../ledger/store.ts';
import { countFitting } from '../base/answer.ts';
import { TriangleError } from '../base/errors.ts';
import { realPath } from '../base/files.ts';
import { userPath } from '../base/home.ts';
import { clip } from '../base/text.ts';
import { catchUp } from '../scheduler/scheduler.ts';
import { repositoryRoot } from '../system/git.ts';
import type { Runtime } from '../system/runtime.ts';
import type { listInput } from './input.ts';

type ListArguments = z.output<z.ZodObject<typeof listInput>>;

const LISTS: Kind[][] = [['task', 'session'], ['handoff']];

/** Up to `limit` jobs and `limit` handoffs, newest last. With `paged`, no more than fit one answer. */
export async function listJobs(runtime: Runtime, args: ListArguments, { paged = true } = {}) {
  const { store, paths } = runtime;
  await catchUp(runtime, 'all');
  const before = parseCursor(args.cursor);
  const filter: Query = {
    provider: args.provider,
    statuses: args.status ? [args.status] : undefined,
    repoPath: args.repoPath && (await recordedRepoPath(args.repoPath)),
  };
  // No page holds a hundred rows, so opening more records would be wasted.
  const limit = paged ? Math.min(args.limit, 100) : args.limit;
  // One more than is shown, to learn where the next page starts.
  const lists = await Promise.all(
    LISTS.map((kinds, index) => store.list({ ...filter, kinds, before: before[index], limit: limit + 1 })),
  );
  const newest = lists.flatMap((list) => list.slice(0, limit)).sort((a, b) => b.sequence - a.sequence);
  const records = await store.getMany(newest.map(({ id }) => id));
  const page = paged ? records.slice(0, countFitting(records.map(row))) : records;

  const [jobs = [], handoffs = []] = LISTS.map((kinds) => page.filter(({ kind }) => kinds.includes(kind)));
  const resumeAt = [jobs, handoffs].map((shown, index) => (lists[index]?.[shown.length]?.sequence ?? -1) + 1);
  return {
    ledgerPath: paths.ledger,
    jobs: jobs.map(row).reverse(),
    handoffs: handoffs.map(row).reverse(),
    nextCursor: resumeAt.some(Boolean) ? resumeAt.join('-') : undefined,
  };
}

/** A repository as records name it: the real path of its top folder. Other folders are taken as they are. */
export async function recordedRepoPath(path: string): Promise<string> {
  if (process.platform !== 'win32' && /^[A-Za-z]:[\\/]/.test(path)) return path;
  return repositoryRoot(path).catch(() => realPath(userPath(path)));
}

function row(record: LedgerRecord) {
  const { id, kind, provider, status, reason, repoPath, createdAt, updatedAt } = record;
  const common = { id, kind, provider, title: clip(record.title, 120), status, reason, repoPath, createdAt, updatedAt };
  if (record.kind === 'task') return common;
  if (record.kind === 'handoff')
    return {
      ...common,
      path: record.path,
      resultPath: record.resultPath,
      sourceJobId: record.sourceJobId,
      verdict: record.submittedResult?.verdict,
    };
  const { name, url, source } = record.external ?? {};
  return { ...common, external: record.external && { name, id: record.external.id, url, source } };
}

function parseCursor(cursor: string | undefined): number[] {
  if (cursor === undefined) return [];
  if (/^\d+-\d+$/.test(cursor)) return cursor.split('-').map(Number);
  throw new TriangleError('invalid_arguments', 'cursor is not one that job_list gave. Pass nextCursor as it came.');
}
