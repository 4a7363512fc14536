import { OPEN_STATUSES } from '../../../ledger/handoff.ts';
import type { LedgerRecord, Query, Store, Summary } from '../../../ledger/store.ts';
import { awaitsDecision, isRunningStatus } from '../../../ledger/task.ts';

export const GROUPS = ['Needs you', 'Running', 'Finished'] as const;
type Group = (typeof GROUPS)[number];

/**
 * Up to `limit` jobs, the most pressing first, so that one which needs a decision shows however old it is.
 * A task's own handoffs are part of the task, and are left out.
 */
export async function overview(store: Store, filter: Query, limit: number) {
  const summaries = (await store.list(filter)).filter(({ taskId }) => !taskId);
  const likely = (group: Group) => summaries.filter((summary) => groupByStatus(summary) === group);
  // What has no worker is mostly a snapshot, which turns out to be finished and must not crowd out the rest.
  const waiting = likely('Needs you');
  const pools = [
    waiting.filter(({ provider }) => provider !== 'none'),
    waiting.filter(({ provider }) => provider === 'none'),
    likely('Running'),
    likely('Finished'),
  ];
  const records = await store.getMany(pools.flatMap((pool) => pool.slice(0, limit)).map(({ id }) => id));
  const rows = records
    .map((record) => ({ record, group: groupOf(record) }))
    .sort((a, b) => GROUPS.indexOf(a.group) - GROUPS.indexOf(b.group) || b.record.sequence - a.record.sequence);
  return { rows: rows.slice(0, limit), total: summaries.length };
}

function groupOf(record: LedgerRecord): Group {
  const group = groupByStatus(record);
  if (record.kind !== 'task' || group !== 'Needs you' || record.status === 'NEEDS_INPUT') return group;
  const cannotLand = record.origin === 'working_tree' || (!record.worker && record.change?.files === 0);
  return cannotLand ? 'Finished' : group;
}

function groupByStatus({ kind, status }: Pick<Summary, 'kind' | 'status'>): Group {
  if (kind === 'task') return awaitsDecision(status) ? 'Needs you' : isRunningStatus(status) ? 'Running' : 'Finished';
  if (kind === 'handoff') {
    if (status === 'NEEDS_INPUT' || status === 'READY') return 'Needs you';
    return OPEN_STATUSES.includes(status) ? 'Running' : 'Finished';
  }
  if (/^(AWAITING_|PAUSED$)/.test(status)) return 'Needs you';
  return ['QUEUED', 'PLANNING', 'IN_PROGRESS'].includes(status) ? 'Running' : 'Finished';
}
