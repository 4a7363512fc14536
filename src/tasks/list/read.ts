import { basename } from 'node:path';
import { TriangleError } from '../../base/errors.ts';
import { clip, oneLine, printable } from '../../base/text.ts';
import { meaningsOf, numbersOf, readAfter } from './after.ts';
import { type Block, readBlocks } from './blocks.ts';
import { type Entry, entriesOf } from './entries.ts';

/** As many as one wait can follow. */
const MAX_GOALS = 100;
const LIST_NAME = /^(tasks|to-?dos?|backlog)(\.\w+)?$/i;
const LIST_TITLE = /^\W*(tasks|task list|to[- ]?dos?( list)?|backlog)\W*$/i;
const ISSUE_NAME = /^(issue|bug)(?!\p{L})/iu;
const FRONT_MATTER = /^---[ \t]*\n.*?\n---/s;
const TASK_ID = /^task-\w+$/;

export interface ListedGoal {
  goal: string;
  line: number;
  /** Counts from 1, and counts those that are done, so that ticking one off changes no other's. */
  place: number;
  /** What the list calls it. */
  number?: number;
  isDone: boolean;
  after: ListedGoal[];
  /** Tasks from outside the list that it waits for. */
  afterTasks: string[];
}

export interface GoalList {
  /** Each comes after those that it waits for, and otherwise in the list's order. */
  goals: ListedGoal[];
  warnings: string[];
}

/**
 * An issue has bullets and headings too, so a text is a list only when it says so, by its file's name or its first line,
 * or holds nothing but items. `count` is how many goals it has as a list.
 */
export function looksLikeList(file: string, text: string): { isList: boolean; count: number } {
  const source = printable(text);
  const blocks = readBlocks(source);
  const entries = entriesOf(blocks);
  const saysSo = LIST_NAME.test(basename(file)) || LIST_TITLE.test(blocks[0]?.text ?? '');
  const isBare = blocks.length > 1 && blocks.every(({ kind }) => kind === 'item') && !FRONT_MATTER.test(source);
  const isList = entries.length > 0 && (saysSo || isBare) && !ISSUE_NAME.test(basename(file));
  return { isList, count: entries.filter(({ isDone }) => !isDone).length };
}

/** Reads a text as a list of goals. Where it has no items or headings, each line is one. */
export function readList(file: string, text: string): GoalList {
  const source = printable(text);
  const marked = entriesOf(readBlocks(source));
  const entries = marked.length > 0 ? marked : entriesOf(linesAsItems(source));
  const open = entries.filter(({ isDone }) => !isDone).length;
  if (entries.length === 0)
    throw new TriangleError('invalid_arguments', `${file} has no goal. Write one on each line.`);
  if (open > MAX_GOALS) {
    throw new TriangleError('too_large', `${file} has ${open} goals, and a list takes ${MAX_GOALS}. Split it.`);
  }

  const numbers = numbersOf(entries);
  const goals = new Map(entries.map((entry, index) => [entry, listed(entry, index + 1, numbers[index])]));
  const warnings: string[] = [];
  for (const [entry, goal] of [...goals].filter(([{ isDone }]) => !isDone)) {
    const { named, maybe } = readAfter(entry.text);
    const meanings = named.flatMap((phrase) => meaningsOf(phrase, entry, entries));
    const guesses = maybe ? meaningsOf(maybe, entry, entries) : [];
    if (guesses.every(({ found }) => found.length === 1)) meanings.push(...guesses);
    else warnings.push(`${file}, line ${entry.line}: "after ${quote(maybe)}" names no one goal, so it is just text.`);

    for (const { name, found } of meanings) {
      if (TASK_ID.test(name) && found.length === 0) goal.afterTasks.push(name);
      else if (found.length !== 1) throw refusal(file, lineOf(name, entry, source), unclear(name, found));
      goal.after = [...new Set([...goal.after, ...found.flatMap((each) => goals.get(each) ?? [])])];
    }
  }
  return { goals: inOrder(file, [...goals.values()]), warnings };
}

function linesAsItems(source: string): Block[] {
  return source
    .split('\n')
    .map((text, index): Block => ({ kind: 'item', text: text.trim(), line: index + 1 }))
    .filter(({ text }) => text !== '' && !LIST_TITLE.test(text));
}

function listed({ text, line, isDone, context }: Entry, place: number, number?: number): ListedGoal {
  const shared = context.filter((note) => note !== '' && !LIST_TITLE.test(note));
  const notes = shared.length > 0 ? ['This is one task of a list, which also says:', ...shared] : [];
  const goal = [readAfter(text).goal, ...notes].join('\n\n');
  return { goal, line, place, number, isDone, after: [], afterTasks: [] };
}

function inOrder(file: string, goals: ListedGoal[]): ListedGoal[] {
  const ordered = new Set<ListedGoal>();
  const visit = (goal: ListedGoal, waiting: ListedGoal[]) => {
    if (ordered.has(goal)) return;
    if (waiting.includes(goal)) {
      const circle = [...waiting.slice(waiting.indexOf(goal)), goal].map(({ line }) => `line ${line}`);
      throw refusal(file, goal.line, `it waits for itself (${circle.join(' after ')}). Take one "after" out`);
    }
    for (const earlier of goal.after) visit(earlier, [...waiting, goal]);
    ordered.add(goal);
  };
  for (const goal of goals) visit(goal, []);
  return [...ordered];
}

function unclear(name: string, found: Entry[]): string {
  const lines = found.map(({ line }) => line).join(', ');
  const problem = found.length > 0 ? `fits the goals on lines ${lines}` : 'names no goal of the list';
  return `"after ${quote(name)}" ${problem}. Give one goal's number, or words that only its first line has`;
}

/** The line of the entry that has this name in an "after". */
function lineOf(name: string, { line, text }: Entry, source: string): number {
  const lines = source.split('\n').slice(line - 1, line + text.split('\n').length);
  const offset = lines.findIndex((each) => /after|depends|blocked/i.test(each) && each.includes(name));
  return line + Math.max(offset, 0);
}

function quote(text = ''): string {
  return clip(oneLine(text), 80);
}

function refusal(file: string, line: number, problem: string): TriangleError {
  return new TriangleError('invalid_arguments', `${file}, line ${line}: ${problem}. Nothing was started.`);
}
