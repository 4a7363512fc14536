import { parsePatch, type StructuredPatch } from 'diff';

interface DiffLine {
  kind: 'added' | 'removed' | 'same' | 'note';
  text: string;
  before?: number;
  after?: number;
}

export interface FileDiff {
  name: string;
  /** What happened to the file, besides its lines. */
  facts: string[];
  lines: DiffLine[];
}

const KINDS: Partial<Record<string, DiffLine['kind']>> = { '+': 'added', '-': 'removed', ' ': 'same' };

export function filesOf(patch: string): FileDiff[] {
  return patch.split(/(?<=\n)(?=diff --git )/).flatMap((text) => {
    const binary = text.indexOf('\nGIT binary patch\n');
    try {
      return parsePatch(binary === -1 ? text : text.slice(0, binary + 1)).map((file) => describe(file, binary !== -1));
    } catch {
      // The end of a page, or a redacted key, has left a hunk shorter than its header says. Nothing may be hidden.
      const lines = text.replace(/\n$/, '').split('\n');
      const name = / b\/(.*)$/.exec(lines[0] ?? '')?.[1] ?? 'Patch';
      const body = lines.findIndex((line) => line.startsWith('@@'));
      return { name, facts: [], lines: lines.map((line, index) => (index < body ? noteLine(line) : lineOf(line))) };
    }
  });
}

function describe(file: StructuredPatch, isBinary: boolean): FileDiff {
  const [from = '', to = ''] = [file.oldFileName, file.newFileName].map((name) => name?.replace(/^[ab]\//, ''));
  const mode = file.newMode ?? '100644';
  const facts = [
    file.isCreate && 'new',
    file.isDelete && 'deleted',
    file.isRename && `renamed from ${from}`,
    isBinary && 'binary',
    (mode !== '100644' || (file.oldMode && !file.isDelete)) && `mode ${mode}`,
  ];
  const lines = file.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => {
    let [before, after] = [oldStart, newStart];
    const numbered = lines.map(lineOf).map((line) => ({
      ...line,
      before: line.kind === 'same' || line.kind === 'removed' ? before++ : undefined,
      after: line.kind === 'same' || line.kind === 'added' ? after++ : undefined,
    }));
    const range = (start: number, length: number) => `${length === 0 ? start - 1 : start},${length}`;
    return [noteLine(`@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`), ...numbered];
  });
  return { name: file.isDelete ? from : to, facts: facts.flatMap((fact) => fact || []), lines };
}

function lineOf(line: string): DiffLine {
  const kind = KINDS[line.charAt(0)];
  return kind ? { kind, text: line.slice(1) } : noteLine(line);
}

function noteLine(text: string): DiffLine {
  return { kind: 'note', text };
}
