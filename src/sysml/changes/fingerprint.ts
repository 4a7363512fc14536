import { hasParameters } from '../resolve/inheritance.ts';
import type { Model } from '../resolve/link.ts';
import type { SourceFile } from '../syntax/model.ts';
import { tokenize } from '../syntax/tokens.ts';
import { type Unit, unitIdOf } from './version.ts';

/**
 * What a unit says itself: its tokens and documentation, less its members. Layout and notes do not count. The order
 * of members counts where it has a meaning: for parameters, for ends, and for the steps that `then` joins.
 */
export function fingerprintOf(model: Model, { element, members, parts }: Unit): string {
  const { file, start, end, visibility } = element;
  const gaps = [...members, undefined].map((next, index) =>
    file.text.slice(members[index - 1]?.end ?? start, next?.start ?? end),
  );
  const placed = members.filter(({ isEnd, isParameter }) => isEnd || (isParameter && hasParameters(element)));
  const steps = parts
    .flatMap(({ references }) => references)
    .flatMap(({ segments, target }) => (target && segments.length === 0 ? [target] : []));
  return JSON.stringify([
    visibility,
    parts.flatMap(({ documentation }) => documentation.replace(/\s+/g, ' ') || []),
    wordsOf({ ...file, text: gaps.join('\n') }),
    [...placed, ...steps].map((each) => unitIdOf(model, each)),
  ]);
}

/** `x;` and `x { member }` differ only in the member, and a member's visibility is written before it starts. */
function wordsOf(file: SourceFile): string[] {
  const tokens = tokenize(file);
  const isVisibility = (kind: string, index: number) =>
    /^(public|private|protected)$/.test(kind) && !/^(import|alias)$/.test(tokens[index + 1]?.kind ?? '');
  return tokens
    .filter(({ kind }, index) => !/^[;{}]$/.test(kind) && !isVisibility(kind, index))
    .map(({ kind, text }) => `${kind} ${text}`);
}
