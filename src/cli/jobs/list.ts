import { win32 } from 'node:path';
import * as z from 'zod';
import type { LedgerRecord, Query, Store } from '../../../ledger/store.ts';
import { ago } from '../../base/duration.ts';
import { plural } from '../../base/text.ts';
import { parseArguments } from '../../base/tool.ts';
import { resultOf } from '../../core/rounds.ts';
import { GROUPS, type Group, groupOf } from '../../jobs/groups.ts';
import { listInput } from '../../jobs/input.ts';
import { listJobs, recordedRepoPath } from '../../jobs/list.ts';
import { catchUp } from '../../scheduler/scheduler.ts';
import { type OutputOptions, printResult } from '../output.ts';
import { type Cell, type Column, plainRow, type Screen, screenOf, table, wrap } from '../screen.ts';
import { action } from './action.ts';
import { statusLook } from './format.ts';
import { Page } from './page.ts';

interface ListFlags extends OutputOptions {
  repo?: string;
  status?: string;
  provider?: string;
  limit?: number;
  cursor?: string;
}

interface Overview {
  records: LedgerRecord[];
  total: number;
}

const HEADINGS: Record<Group, string> = { needs_you: 'Needs you', running: 'Running', finished: 'Finished' };

const COLUMNS = {
  id: {},
  status: {},
  reason: { drop: 5 },
  title: { min: 28 },
  change: { drop: 2 },
  worker: { drop: 1 },
  repository: { drop: 3 },
  updated: { drop: 4 },
} satisfies Record<string, Column>;

/** Enough of a handoff's long id to be unique. */
const SHOWN_ID = /^handoff-[0-9a-z]{7}(?=[0-9a-z]{17}$)/;

export const list = action(async (runtime, { json, repo, ...flags }: ListFlags) => {
  const args = parseArguments('jobs', z.object(listInput), { ...flags, repoPath: repo });
  if (json) return printResult(await listJobs(runtime, args, { paged: false }), { json }, String);

  await catchUp(runtime, 'all');
  const { provider, status, repoPath, limit } = args;
  const filter = {
    provider,
    statuses: status ? [status] : undefined,
    repoPath: repoPath && (await recordedRepoPath(repoPath)),
  };
  const found = await overview(runtime.store, filter, limit);
  const screen = screenOf(process.stdout);
  printResult(found, {}, (safe) => renderList(screen, safe, Boolean(provider || status || repoPath)));
});

/** The most pressing first, so that a job which needs a decision shows however old it is. */
async function overview(store: Store, filter: Query, limit: number): Promise<Overview> {
  const ids: Record<Group, string[]> = { needs_you: [], running: [], finished: [] };
  // A task's own handoffs are part of the task.
  for (const job of await store.list(filter)) if (!job.taskId) ids[groupOf(job)].push(job.id);
  const ordered = ids.needs_you.concat(ids.running, ids.finished);
  return { records: await store.getMany(ordered.slice(0, limit)), total: ordered.length };
}

export function renderList(screen: Screen, { records, total }: Overview, isFiltered: boolean): string {
  if (!screen.isTerminal) return records.map(plainFields).join('\n');
  if (records.length === 0) return isFiltered ? 'No job matches.' : firstSteps(screen);

  const { bold, dim } = screen.colors;
  const isMixed = new Set(records.map(({ repoPath }) => repoPath)).size > 1;
  const cells = records.map((record) => cellsOf(screen, record, isMixed));
  const lines = table(screen.width, Object.values(COLUMNS), cells);
  const sections = GROUPS.flatMap((group) => {
    const members = records.flatMap((record, index) => (groupOf(record) === group ? [lines[index]] : []));
    return members.length > 0 ? [[bold(HEADINGS[group]), ...members].join('\n')] : [];
  });
  const more = `Showing ${records.length} of ${plural(total, 'job')}. --limit shows more.`;
  return [...sections, ...(total > records.length ? [dim(wrap(more, screen.width).join('\n'))] : [])].join('\n\n');
}

function cellsOf(screen: Screen, record: LedgerRecord, showsRepository: boolean): Cell[] {
  const { dim } = screen.colors;
  const { mark, paint } = statusLook(screen, record.kind, record.status);
  const change = record.kind === 'task' ? resultOf(record).change : undefined;
  return [
    { text: SHOWN_ID.exec(record.id)?.[0] ?? record.id },
    { text: `${mark} ${record.status.slice(0, 24)}`, paint },
    { text: record.reason ?? '', paint },
    { text: record.title },
    { text: change?.files ? `+${change.insertions} -${change.deletions}` : '', paint: dim },
    { text: record.provider === 'none' ? '' : record.provider, paint: dim },
    { text: showsRepository ? win32.basename(record.repoPath ?? '') : '', paint: dim },
    { text: ago(record.updatedAt), paint: dim },
  ];
}

function plainFields({ id, status, reason, title, provider, repoPath, updatedAt }: LedgerRecord): string {
  return plainRow([id, status, reason, title, provider, repoPath, updatedAt]);
}

function firstSteps(screen: Screen): string {
  const page = new Page(screen);
  page.text('There are no jobs yet.');
  page.section('In a git repository, try');
  page.suggest([
    { command: 'dev-triangle verify --verifier none', why: 'run its checks; needs no agent' },
    { command: 'dev-triangle delegate "…"', why: 'hand a goal to a worker' },
  ]);
  return page.toString();
}
