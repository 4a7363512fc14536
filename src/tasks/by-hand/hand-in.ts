import type { Opened } from '../../../ledger/attempt.ts';
import type { TaskRecord } from '../../../ledger/task.ts';
import type { Runtime } from '../../system/runtime.ts';
import { commitTree } from '../../system/snapshot.ts';
import { keepAsPatch } from '../left-out.ts';
import { readOpened } from './edits.ts';
import { openedIn, withOpened } from './opened.ts';

export type Edits = NonNullable<Opened['handedIn']>;

/** What the folder that was opened on this machine holds, in a form that needs the folder no more. */
export async function editsHere(runtime: Runtime, task: TaskRecord): Promise<Edits | undefined> {
  const found = await readOpened(runtime, task);
  if (!found) return undefined;
  const { tree, unmerged, superseded } = found.work;
  const warnings = await Promise.all(superseded.map((edit) => keepAsPatch(runtime.artifacts, task, edit)));
  return { tree, unmerged, warnings };
}

/** A runner cannot read a member's folder, so its edits go with their reply. Returns what puts them in the record. */
export async function handInEdits(runtime: Runtime, seen: TaskRecord): Promise<(task: TaskRecord) => TaskRecord> {
  const { team } = runtime;
  const opened = team && openedIn(seen, team.home);
  if (!opened) return (task) => task;
  await team.fetchWork(seen);
  const edits = await editsHere(runtime, seen);
  const shown = edits && (await commitTree(seen.repoPath, opened.tree, opened.base, 'As opened\n'));
  const handedIn = edits && { ...edits, commit: await commitTree(seen.repoPath, edits.tree, shown, 'As edited\n') };
  const withEdits = (task: TaskRecord) => withOpened(task, team.home, { ...opened, handedIn });
  await team.shareWork(withEdits(seen));
  return withEdits;
}
