import type { Screen } from '../screen.ts';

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
