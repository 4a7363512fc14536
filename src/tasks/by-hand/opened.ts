import type { Opened } from '../../../ledger/attempt.ts';
import type { TaskRecord } from '../../../ledger/task.ts';
import { attemptOf, withAttempt } from '../../core/rounds.ts';

/** The folder that was opened in this home folder. Outside a team, `home` is undefined. */
export function openedIn(task: TaskRecord, home: string | undefined): Opened | undefined {
  return attemptOf(task).opened?.find((each) => each.home === home);
}

/** Replaces or forgets the folder of one home. Those of teammates stay. */
export function withOpened(task: TaskRecord, home: string | undefined, opened: Opened | undefined): TaskRecord {
  const teammates = (attemptOf(task).opened ?? []).filter((each) => home && each.home && each.home !== home);
  const all = opened ? [...teammates, { ...opened, home }] : teammates;
  return withAttempt(task, { opened: all.length > 0 ? all : undefined });
}
