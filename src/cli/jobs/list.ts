import { win32 } from 'node:path';
import * as z from 'zod';
import type { LedgerRecord, Query } from '../../../ledger/store.ts';
import { memberOf } from '../../../ledger/task.ts';
import { ago } from '../../base/duration.ts';
import { oneLine, plural } from '../../base/text.ts';
import { parseArguments } from '../../base/tool.ts';
import { resultOf } from '../../core/rounds.ts';
import { GROUPS, groupOf, OPEN } from '../../jobs/groups.ts';
import { listInput } from '../../jobs/input.ts';
import { filterOf, listJobs, whyStranded } from '../../jobs/list.ts';
import { listAny } from '../../jobs/records.ts';
import { GROUP_NAMES } from '../../jobs/wording.ts';
import { catchUp } from '../../scheduler/scheduler.ts';
import type { Runtime } from '../../system/runtime.ts';
import { shownRepository } from '../../tasks/card.ts';
import { type OutputOptions, printJson, printResult } from '../output.ts';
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
  /** For each record, why no runner can take it. */
  lacks?: (string | undefined)[];
}

const COLUMNS = {
  id: {},
  status: {},
  reason: { drop: 6 },
  title: { min: 28 },
  change: { drop: 2 },
  worker: { drop: 1 },
  member: { drop: 5 },
  repository: { drop: 3 },
  updated: { drop: 4 },
} satisfies Record<string, Column>;

/** Enough of a handoff's long id to be unique. */
const SHOWN_ID = /^handoff-[0-9a-z]{7}(?=[0-9a-z]{17}$)/;

export const list = action(async (runtime, { json, repo, ...flags }: ListFlags) => {
  const args = parseArguments('jobs', z.object(listInput), { ...flags, repoPath: repo });
  if (json) return printJson(await listJobs(runtime, args, { paged: false }));

  await catchUp(runtime, 'all');
  const { provider, status, repoPath, limit } = args;
  const found = await overview(runtime, await filterOf(runtime, args), limit);
  const screen = screenOf(process.stdout);
  printResult(found, {}, (safe) => renderList(screen, safe, Boolean(provider || status || repoPath)));
});

/** The most pressing first, so that a job which needs a decision shows however old it is. */
async function overview(runtime: Runtime, filter: Query, limit: number): Promise<Overview> {
  const { store } = runtime;
  const query = { ...filter, isStandalone: true };
  const statuses = filter.statuses?.filter((status) => OPEN.includes(status.toUpperCase())) ?? OPEN;
  const jobs = await listAny(store, { ...query, statuses }, { ...query, limit });
  const ordered = GROUPS.flatMap((group) => jobs.filter((job) => groupOf(job) === group));
  const records = await store.getMany(ordered.slice(0, limit).map(({ id }) => id));
  const lacks = await Promise.all(records.map((record) => whyStranded(runtime, record)));
  return { records, total: await store.count(query), lacks };
}

export function renderList(screen: Screen, { records, total, lacks = [] }: Overview, isFiltered: boolean): string {
  const reasonOf = (at: number) => (lacks[at] ? 'no_runner' : records[at]?.reason);
  if (!screen.isTerminal) return records.map((record, at) => plainFields(record, reasonOf(at))).join('\n');
  if (records.length === 0) return isFiltered ? 'No job matches.' : firstSteps(screen);

  const { bold, dim } = screen.colors;
  const isMixed = new Set(records.map(({ repoPath }) => repoPath)).size > 1;
  const cells = records.map((record, at) => cellsOf(screen, record, reasonOf(at), isMixed));
  const lines = table(screen.width, Object.values(COLUMNS), cells);
  const sections = GROUPS.flatMap((group) => {
    const members = records.flatMap((record, index) => (groupOf(record) === group ? [lines[index]] : []));
    return members.length > 0 ? [[bold(GROUP_NAMES[group]), ...members].join('\n')] : [];
  });
  const more = `Showing ${records.length} of ${plural(total, 'job')}. --limit shows more.`;
  const notes = [...new Set(lacks), total > records.length && more].flatMap((note) => note || []);
  return [...sections, ...notes.map((note) => dim(wrap(oneLine(note), screen.width).join('\n')))].join('\n\n');
}

function cellsOf(screen: Screen, record: LedgerRecord, reason: LedgerRecord['reason'], isMixed: boolean): Cell[] {
  const { dim } = screen.colors;
  const { mark, paint } = statusLook(screen, record.kind, record.status);
  const change = record.kind === 'task' ? resultOf(record).change : undefined;
  return [
    { text: SHOWN_ID.exec(record.id)?.[0] ?? record.id },
    { text: `${mark} ${record.status.slice(0, 24)}`, paint },
    { text: reason ?? '', paint },
    { text: record.title },
    { text: change?.files ? `+${change.insertions} -${change.deletions}` : '', paint: dim },
    { text: record.provider === 'none' ? '' : record.provider, paint: dim },
    { text: memberOf(record) ?? '', paint: dim },
    { text: isMixed ? win32.basename(record.repoPath ?? '') : '', paint: dim },
    { text: ago(record.updatedAt), paint: dim },
  ];
}

function plainFields(record: LedgerRecord, reason: LedgerRecord['reason']): string {
  const [{ id, status, title, provider, updatedAt }, by] = [record, memberOf(record)];
  return plainRow([id, status, reason, title, provider, shownRepository(record), updatedAt, ...(by ? [by] : [])]);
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
