import { parsePatch } from 'diff';
import { type Comparison, fileId, type Hunk } from './files.ts';

const ORDINARY = '100644';
const HUNK_HEADER = /^@@ -(\d+)\S* \+(\d+)\S* @@[^\n]*\n/;

/** For a change whose trees are not at hand. It has only the context that the patch brings. */
export function comparePatch(patch: string): Comparison {
  return patch.split(/(?<=\n)(?=diff --git )/).flatMap((section) => {
    const [head = '', ...rest] = section.split(/(?<=\n)(?=@@ -\d|GIT binary patch\n)/);
    const hunks = rest.flatMap(hunkOf);
    const [found] = parsePatch(head);
    if (!found || !section.trim()) return [];
    const [from, to] = [found.oldFileName, found.newFileName].map((name) => name?.replace(/^[ab]\//, ''));
    const isBinary = Boolean(found.isBinary) || rest.length > hunks.length;
    const count = (sign: string) => hunks.flatMap(({ text }) => text.split('\n')).filter((line) => line[0] === sign);
    const file = {
      id: fileId(section),
      path: (found.isDelete ? from : to) ?? 'Patch',
      renamedFrom: found.isRename ? from : undefined,
      oldMode: found.isCreate ? undefined : (found.oldMode ?? ORDINARY),
      newMode: found.isDelete ? undefined : (found.newMode ?? ORDINARY),
      ...{ insertions: count('+').length, deletions: count('-').length, isBinary },
    };
    return { file, read: async () => ({ hunks, withheld: isBinary ? 'binary' : undefined }) };
  });
}

/** Its lines are taken as they are, so that a header which miscounts them hides none. */
function hunkOf(text: string): Hunk[] {
  const [header, oldStart, newStart] = HUNK_HEADER.exec(text) ?? [];
  return header ? [{ oldStart: Number(oldStart), newStart: Number(newStart), text: text.slice(header.length) }] : [];
}
