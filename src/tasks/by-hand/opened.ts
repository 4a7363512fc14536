import type { Opened } from '../../../ledger/attempt.ts';
import type { TaskRecord } from '../../../ledger/task.ts';
import { attemptOf, withAttempt } from '../../core/rounds.ts';

// A task has one opened folder, or in a team one for each home folder. `home` is then the id of that.

export function openedIn(task: TaskRecord, home: string | undefined): Opened | undefined {
  return everyOpened(task).find((each) => each.home === home)?.opened;
}

export function everyOpened(task: TaskRecord): { home?: string; opened: Opened }[] {
  const { opened } = attemptOf(task);
  if (!opened) return [];
  return 'homes' in opened ? Object.entries(opened.homes).map(([home, opened]) => ({ home, opened })) : [{ opened }];
}

export function withOpened(task: TaskRecord, home: string | undefined, opened: Opened | undefined): TaskRecord {
  if (!home) return withAttempt(task, { opened });
  const all = [...everyOpened(task).filter((each) => each.home !== home), ...(opened ? [{ home, opened }] : [])];
  const homes = Object.fromEntries(all.flatMap((each) => (each.home ? [[each.home, each.opened]] : [])));
  return withAttempt(task, { opened: all.length > 0 ? { homes } : undefined });
}
