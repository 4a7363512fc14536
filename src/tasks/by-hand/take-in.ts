import type { Opened } from '../../../ledger/attempt.ts';
import type { TaskRecord } from '../../../ledger/task.ts';
import { listPaths } from '../../base/text.ts';
import {
  attemptOf,
  resultOf,
  roundOf,
  withAttempt,
  withChange,
  withNewRound,
  withRound,
  withWarnings,
} from '../../core/rounds.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import type { Edit } from '../../workspaces/collect.ts';
import { storeChange } from '../change.ts';
import { savePatch } from '../left-out.ts';
import { replayEdit, stillConflicted } from '../rebase.ts';
import { save } from '../step.ts';
import { closeWorkFolder } from '../steps/work-folder.ts';
import { type Edits, editsHere } from './hand-in.ts';
import { withOpened } from './opened.ts';

const KEEP_THE_EDITS = 'The user has edited your change by hand. Those edits are in the folder: keep them.';
const NOT_TAKEN_IN = "Your edits by hand are not in the change yet, because the worker's folder had to be kept.";

interface TakenIn {
  task: TaskRecord;
  /** Set when an edit clashes with the change in a file that cannot show both sides. */
  conflict?: string;
}

/** Whatever sets a task going first makes a person's edits part of its change. Their folder is only read. */
export async function withEditsByHand(claim: Claim, queued: TaskRecord): Promise<TakenIn> {
  let taken: TakenIn = { task: queued };
  for (const opened of attemptOf(queued).opened ?? []) {
    const edits = opened.home ? opened.handedIn : await editsHere(claim.runtime, queued);
    if (edits && !taken.conflict) taken = await takeIn(claim, taken.task, opened, edits);
  }
  return taken;
}

async function takeIn(claim: Claim, queued: TaskRecord, opened: Opened, work: Edits): Promise<TakenIn> {
  const superseded = work.warnings;
  if (work.tree === opened.tree) return { task: withWarnings(queued, ...superseded) };

  const task = await closeWorkFolder(claim, queued);
  // The worker would go on from its own folder, which lacks them. They stay where they are, and hold up a landing.
  if (attemptOf(task).workspace) return { task: withWarnings(task, NOT_TAKEN_IN) };
  const { change } = resultOf(task);
  const edit = { name: 'edits by hand', from: opened.tree, to: work.tree };
  // A folder that was built on the local branch may hold commits that a pull request must not publish.
  const staysOnBase = !task.pullRequest || opened.base === change?.base;
  const isReplayed = change && (change.commit !== opened.shows || !staysOnBase);
  // Where the task has moved on since the folder was opened, only the edits are carried over.
  const { base, tree, conflicts } = isReplayed
    ? { base: change.base, ...(await replayEdit(claim, task, edit, change.commit)) }
    : { base: opened.base, tree: work.tree, conflicts: opened.conflicts ?? [] };
  const unmarked = isReplayed ? await withoutMarkers(task.repoPath, tree, conflicts) : [];
  const conflict = unmarked.length > 0 ? await keepUnmerged(claim, task, edit, unmarked) : undefined;
  const marked = [...new Set([...(attemptOf(task).conflicts ?? []), ...conflicts, ...work.unmerged])].slice(0, 100);
  const changed = withAttempt(withChange(inRoundForEdits(task), await storeChange(claim.runtime, task, base, tree)), {
    conflicts: marked.length > 0 ? marked : undefined,
  });
  const edited = withOpened(changed, opened.home, { base: opened.base, tree: work.tree, unchanged: opened.unchanged });
  return { task: await save(claim, withWarnings(edited, ...superseded, conflict)), conflict };
}

/** A binary or deleted file gets no conflict markers, so the change holds only one side of it. */
async function withoutMarkers(repoPath: string, tree: string, conflicts: string[]): Promise<string[]> {
  const marked = await stillConflicted(repoPath, tree, conflicts);
  return conflicts.filter((path) => !marked.includes(path));
}

/** Saves the edits as a patch, and returns the words that say so. */
async function keepUnmerged({ runtime }: Claim, task: TaskRecord, edit: Edit, unmarked: string[]): Promise<string> {
  const patch = await savePatch(runtime.artifacts, task, edit);
  return `Your edits to ${listPaths(unmarked)} conflict with the change, and could not be merged. They are kept as ${patch}.`;
}

/** The round of a worker who goes on from them, or else one of their own. */
function inRoundForEdits(task: TaskRecord): TaskRecord {
  const { id, request } = task;
  if (request.step !== 'WORKING') {
    return {
      ...withRound(withNewRound(task, undefined), { isByHand: true }),
      request: { ...request, step: 'CHECKING' },
    };
  }
  const { message = { key: `${id}-edits-${request.number}` } } = roundOf(task);
  return withRound(task, {
    message: { ...message, text: [message.text, KEEP_THE_EDITS].filter(Boolean).join('\n\n') },
  });
}
