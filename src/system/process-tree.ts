import { setTimeout as sleep } from 'node:timers/promises';
import type { ProcessId } from '../../ledger/common.ts';
import { isSameProcess, type ProcessRow, processTable } from './process-table.ts';

const GRACE_MS = 2000;
const GIVE_UP_MS = 10_000;

export interface Tree {
  /** The process that we started, as the leader of a new group. Unknown when its starter died at once. */
  root: ProcessId | undefined;
  /** A `NAME=value` that the whole tree inherits. It finds the daemon that left the group and lost its parent. */
  marker: string;
  /** We saw the root alive a moment ago, so whatever is left in its group is ours. */
  rootJustEnded?: boolean;
}

/** Asks every process of the tree to end, and kills those that have not after two seconds. */
export async function endTree(tree: Tree): Promise<void> {
  const asked: ProcessId[] = [];
  for (
    let waitedMs = 0, pauseMs = 5;
    waitedMs < GIVE_UP_MS;
    waitedMs += pauseMs, pauseMs = Math.min(100, pauseMs * 2)
  ) {
    const members = await findMembers(tree, asked);
    if (members.length === 0) return;
    for (const member of members) {
      if (waitedMs >= GRACE_MS) {
        signal(member.pid, 'SIGKILL');
      } else if (!asked.some((each) => isSameProcess(each, member))) {
        signal(member.pid, 'SIGTERM');
        asked.push(member);
      }
    }
    await sleep(pauseMs);
  }
}

export function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has ended since we looked.
  }
}

async function findMembers({ root, marker, rootJustEnded }: Tree, seenBefore: ProcessId[]): Promise<ProcessRow[]> {
  const rows = (await processTable.rows()).filter(({ pid }) => pid !== process.pid);
  const members = new Set(await processTable.marked(marker, rows));
  for (const row of rows) {
    if (isSameProcess(root, row) || seenBefore.some((each) => isSameProcess(each, row))) members.add(row);
  }
  // A group's number can be reused once it is empty, so it counts only with a member that is known to be ours.
  const ownsGroup = root && ([...members].some(({ group }) => group === root.pid) || rootJustEnded);
  for (const row of rows) if (ownsGroup && row.group === root.pid) members.add(row);
  // Windows has no groups, but an orphan there still names its dead parent.
  for (const row of rows) {
    const isOrphan = root && row.group === undefined && row.parent === root.pid && row.started >= root.started;
    if (rootJustEnded && isOrphan) members.add(row);
  }
  // A set's iteration reaches what is added during it, so this walks every generation.
  for (const member of members) {
    for (const row of rows) if (row.parent === member.pid) members.add(row);
  }
  return [...members];
}
