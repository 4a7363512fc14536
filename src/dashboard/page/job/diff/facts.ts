import type { ChangedFile } from '../../../api/diff/files.ts';

const KINDS: Partial<Record<string, string>> = { 100755: 'executable', 120000: 'symbolic link', 160000: 'submodule' };

export function fateOf({ oldMode, newMode, renamedFrom }: ChangedFile) {
  return !oldMode ? 'new' : !newMode ? 'deleted' : renamedFrom ? 'renamed' : 'modified';
}

/** What happened to a file, besides its lines. */
export function factsOf(file: ChangedFile): string[] {
  const { oldMode, newMode, renamedFrom, isBinary } = file;
  const [was, is] = [KINDS[oldMode ?? ''], KINDS[newMode ?? '']];
  const facts = [
    !oldMode && 'new',
    !newMode && 'deleted',
    renamedFrom && `renamed from ${renamedFrom}`,
    isBinary && 'binary',
    oldMode && newMode && was !== is ? `${was ?? 'plain file'} → ${is ?? 'plain file'}` : (is ?? was),
  ];
  return facts.flatMap((fact) => fact || []);
}
