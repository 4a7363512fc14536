import type { Screen } from '../screen.ts';

/** Every control character but a tab and a line's end, and the direction overrides. */
const UNSAFE = /[^\P{Cc}\n\t\r]|\r(?!\n)|[\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** Spells out what a terminal would obey. Dropping it, as for a log, would hide part of the change from its reader. */
export function visible(patch: string): string {
  return patch.replace(
    UNSAFE,
    (character) => `<U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}>`,
  );
}

/** Colours a patch that arrives in pages. It keeps its place, because `--- x` inside a hunk is a removed line. */
export function patchPainter({ colors }: Screen): (page: string) => string {
  let inHunk = false;
  const paint = (line: string) => {
    if (line.startsWith('diff ')) inHunk = false;
    if (line.startsWith('@@')) inHunk = true;
    if (!inHunk) return colors.bold(line);
    if (line.startsWith('@@')) return colors.cyan(line);
    return line.startsWith('+') ? colors.green(line) : line.startsWith('-') ? colors.red(line) : line;
  };
  return (page) => page.replace(/.+/g, paint);
}
