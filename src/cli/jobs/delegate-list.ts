import type { TaskRecord } from '../../../ledger/task.ts';
import { TriangleError } from '../../base/errors.ts';
import { userPath } from '../../base/home.ts';
import { redact } from '../../base/redact.ts';
import { oneLine, plural, printable } from '../../base/text.ts';
import type { Runtime } from '../../system/runtime.ts';
import { currentCard } from '../../tasks/card.ts';
import { delegateGoals } from '../../tasks/list/delegate.ts';
import { type GoalList, type ListedGoal, looksLikeList, readList } from '../../tasks/list/read.ts';
import { printResult } from '../output.ts';
import { aligned, screenOf } from '../screen.ts';
import { interruptible } from './interrupt.ts';
import { type WaitFlags, watchJobs } from './watch.ts';

type Shared = Parameters<typeof delegateGoals>[2];
type Started = Map<ListedGoal, TaskRecord>;

/** The list in what `--from-file` gave, or undefined when that is one goal. It says which, where there can be doubt. */
export function listIn(file: string, text: string, asked: boolean | undefined): GoalList | undefined {
  const name = file === '-' ? 'the input' : file;
  const { isList, count } = asked === undefined ? looksLikeList(name, text) : { isList: asked, count: 0 };
  if (!isList) {
    if (count > 1) say(`Read ${name} as one goal. With --list it would be ${count} tasks.`);
    return undefined;
  }
  const list = readList(name, text);
  const done = list.goals.filter(({ isDone }) => isDone).length;
  const besides = done > 0 ? `, and ${done} done` : '';
  say(`Read ${name} as a list: ${plural(list.goals.length - done, 'goal')} to do${besides}.`);
  return list;
}

export function delegateList(
  runtime: Runtime,
  { goals, warnings }: GoalList,
  shared: Shared,
  flags: WaitFlags & { fromFile?: string },
): Promise<void> {
  if (shared.title !== undefined) {
    throw new TriangleError('invalid_arguments', '--title is for one goal. In a list, each first line is a title.');
  }
  return interruptible(async (signal) => {
    const started: Started = new Map();
    try {
      for await (const [goal, task] of delegateGoals(runtime, goals, shared, [userPath(flags.fromFile ?? '-')])) {
        started.set(goal, task);
        signal.throwIfAborted();
      }
    } catch (error) {
      if (started.size > 0) reportCutShort(started, shared.requestKey);
      throw error;
    }
    const tasks = inListOrder(started).map(([, task]) => task);
    const ids = tasks.map(({ id }) => id);
    for (const row of rowsOf(started)) say(row);
    const lacks = await Promise.all(tasks.map((task) => runtime.team?.whyStranded(task)));
    for (const warning of new Set([...warnings, ...tasks.flatMap((task, at) => task.warnings.concat(lacks[at] ?? []))]))
      say(`warning: ${warning}`);

    if (flags.wait && ids.length > 0) return watchJobs(runtime, ids, { flags, signal });
    const jobs = flags.json ? await Promise.all(tasks.map((task) => currentCard(task, runtime))) : [];
    const next = ids.length > 0 ? '\nNext\n  dev-triangle wait  stay until each needs a decision or is over' : '';
    const answer = { jobs, ...(flags.wait && { timedOut: false }) };
    printResult(answer, flags, () => (screenOf(process.stdout).isTerminal ? next : ids.join('\n')));
  });
}

function reportCutShort(started: Started, requestKey: string | undefined): void {
  const next = requestKey ? 'Repeat the command to start the rest' : 'Tick them off before you repeat the command';
  say(`It stopped early, and only these were started. ${next}.`);
  for (const row of rowsOf(started)) say(row);
}

function rowsOf(started: Started): string[] {
  const nameOf = ({ number, line }: ListedGoal) => `${number ?? `line ${line}`}`;
  const rows = inListOrder(started).map(([goal, { id, title }]) => {
    const after = [...goal.after.filter(({ isDone }) => !isDone).map(nameOf), ...goal.afterTasks].join(', ');
    return [nameOf(goal), id, oneLine(title) + (after && `  (after ${after})`)];
  });
  return aligned(rows).map((row) => `  ${row}`);
}

function inListOrder(started: Started): [ListedGoal, TaskRecord][] {
  return [...started].sort(([one], [other]) => one.place - other.place);
}

function say(line: string): void {
  process.stderr.write(`${redact(printable(line))}\n`);
}
