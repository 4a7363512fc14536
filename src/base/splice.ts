/** A stretch of a text, by offsets; `end` is exclusive. */
export interface Span {
  start: number;
  end: number;
}

/** One replacement. Its text uses `\n`, which becomes the file's own line end. */
export interface Splice extends Span {
  text: string;
}

export function insert(offset: number, text: string): Splice {
  return { start: offset, end: offset, text };
}

export function replace({ start, end }: Span, text: string): Splice {
  return { start, end, text };
}

/** Every edit of an existing file goes through here, so nothing outside the splices can change. */
export function applySplices(source: string, splices: readonly Splice[]): string {
  const lineEnd = lineEndOf(source);
  let result = '';
  let done = 0;
  for (const { start, end, text } of splices.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    if (start < done) throw new Error(`Two edits overlap at offset ${start}`);
    result += source.slice(done, start) + text.replaceAll('\n', lineEnd);
    done = end;
  }
  return result + source.slice(done);
}

function lineEndOf(source: string): string {
  return /\r\n?|\n/.exec(source)?.[0] ?? '\n';
}

export function lineNumberAt(source: string, offset: number): number {
  return source.slice(0, offset).split(/\r\n?|\n/).length;
}

/** As `lineNumberAt`, for many offsets that are asked for in rising order. */
export function lineCounter(source: string): (offset: number) => number {
  let [line, counted] = [1, 0];
  return (offset) => {
    line += source.slice(counted, offset).split('\n').length - 1;
    counted = offset;
    return line;
  };
}

export function startOfLine(source: string, offset: number): number {
  let start = offset;
  while (start > 0 && !isLineBreak(source[start - 1])) start--;
  return start;
}

/** Where the line's break begins. */
export function endOfLine(source: string, offset: number): number {
  let end = offset;
  while (end < source.length && !isLineBreak(source[end])) end++;
  return end;
}

/** The end of the last line before `offset` that is not blank. */
export function endOfContent(source: string, offset: number): number {
  return endOfLine(source, source.slice(0, offset).trimEnd().length);
}

/** Deletes the lines that `span` touches. */
export function removeLines(source: string, span: Span): Splice {
  const end = endOfLine(source, span.end);
  return { start: startOfLine(source, span.start), end: end + (source.startsWith('\r\n', end) ? 2 : 1), text: '' };
}

function isLineBreak(character: string | undefined): boolean {
  return character === '\n' || character === '\r';
}
