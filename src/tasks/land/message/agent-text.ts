import { wrapAnsi } from 'fast-wrap-ansi';
import type { TaskRecord } from '../../../../ledger/task.ts';
import { printable } from '../../../base/text.ts';

const WIDTH = 72;
/** This many words in a row are a quotation, and no longer a chance. */
const QUOTED_WORDS = 6;
/** A shorter sentence of the goal, such as "Thanks", is quoted only where it stands by itself. */
const TELLING_WORDS = 3;

/** Lines that git, a forge or we would take as a statement of the committer's: trailers, reverts and a message's end. */
const CLAIMS = /^\W*(?:[a-z]+(?:-[a-z]+)*-(?:by|id|to|on|as) *:|-{3}|.*>8)|dev-triangle-[\w-]+ *:|this reverts commit/i;
const SKIPS_CI = / ?\[(?:(?:skip|no)[ -](?:ci|actions)|(?:ci|actions)[ -]skip)\]|^skip-checks *:.*/gim;
/** What git would read as a trailer or a comment, unless it is indented. */
const LOOKS_LIKE_FIELD = /^(?=[\w-]+[ \t]*:|#)/gm;

/** An agent's text, less what only the committer may say. */
export function withoutClaims(text: string): string {
  const lines = printable(text).replace(SKIPS_CI, '').split('\n');
  const kept = lines.filter((line) => !CLAIMS.test(line)).join('\n');
  // Taking one out may join the halves of another.
  return kept === text ? kept : withoutClaims(kept);
}

/** An agent's text, less its sentences that quote what the user wrote for the task. */
export function withoutQuotes(text: string, task: TaskRecord): string {
  const written = [task.goal, ...task.acceptanceCriteria, ...(task.replies ?? []).map((reply) => reply.text)];
  const theirs = written.flatMap((each) => each.split(/(?<=[.!?])\s+|\n/)).map(wordsOf);
  const quotable = new Set(theirs.flatMap(telltalesOf));
  const short = new Set(
    theirs.filter(({ length }) => length > 0 && length < TELLING_WORDS).map((words) => words.join(' ')),
  );
  const isShortQuote = (sentence: string) => short.has(wordsOf(sentence).join(' '));
  const isQuote = (sentence: string) =>
    isShortQuote(sentence) || runsOf(wordsOf(sentence), TELLING_WORDS).some((run) => quotable.has(run));
  // A line with no full stop would be lost in its neighbours once they are joined.
  const lines = text.split('\n').filter((line) => !isShortQuote(line));
  const kept = unwrapped(lines.join('\n'))
    .split('\n')
    .flatMap((line) => {
      const sentences = line.split(/(?<=\D[.!?]) /).filter((sentence) => !isQuote(sentence));
      return sentences.length > 0 ? sentences.join(' ') : [];
    });
  return kept
    .join('\n')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
}

/** Wrapped for `git log`. */
export function asBody(text: string): string {
  const lines = text.split('\n').map((line) => {
    const marker = /^\s*(?:(?:[-*+]|\d+\.) +)?/.exec(line)?.[0] ?? '';
    const wrapped = wrapAnsi(line.slice(marker.length), Math.max(WIDTH - marker.length, WIDTH / 2));
    return marker + wrapped.replaceAll('\n', `\n${' '.repeat(marker.length)}`);
  });
  return lines.join('\n').replace(LOOKS_LIKE_FIELD, '  ');
}

export function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/\p{sc=Han}|[\p{L}\p{M}\p{N}]+/gu) ?? [];
}

function telltalesOf(words: string[]): string[] {
  return words.length < TELLING_WORDS ? [] : runsOf(words, Math.min(words.length, QUOTED_WORDS));
}

/** Every run of words from `least` up to the length of a quotation. */
function runsOf(words: string[], least: number): string[] {
  const runs: string[] = [];
  for (let length = least; length <= QUOTED_WORDS; length++) {
    for (let at = 0; at + length <= words.length; at++) runs.push(words.slice(at, at + length).join(' '));
  }
  return runs;
}

/** One line for each paragraph or item. */
function unwrapped(text: string): string {
  return text.replace(/(?<=\S)[ \t]*\n[ \t]*(?=\S)(?!(?:[-*+]|\d+\.) |BREAKING[ -]CHANGE:)/g, ' ');
}
