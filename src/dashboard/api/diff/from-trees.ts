import { git, PATCH_FLAGS, streamGit } from '../../../system/git.ts';
import { diffTrees } from '../../../system/tree-diff.ts';
import { type Comparison, type FileContent, fileId } from './files.ts';

const MAX_FILE_BYTES = 4 * 2 ** 20;
/** As far as git looks for a NUL. */
const SNIFFED_BYTES = 8000;
const SUBMODULE = '160000';
const COUNTS = /([\d-]+)\t([\d-]+)\t(?:\0[^\0]+\0)?[^\0]+\0/g;

type Entry = { mode: string; id: string } | undefined;

/** Every file comes whole, so that the page can show any context and colour it rightly. */
export async function compareTrees(repoPath: string, from: string, to: string): Promise<Comparison> {
  const [differences, numstat] = await Promise.all([
    diffTrees(repoPath, from, to, ['-M']),
    git(repoPath, ['diff-tree', '-r', '-z', '-M', '--numstat', from, to]),
  ]);
  const counts = [...numstat.matchAll(COUNTS)];
  return differences.map(({ path, renamedFrom, before, after }, index) => {
    const [, added, removed] = counts[index] ?? [];
    return {
      file: {
        id: fileId(path, renamedFrom, before?.mode, before?.id, after?.mode, after?.id),
        ...{ path, renamedFrom, oldMode: before?.mode, newMode: after?.mode },
        ...{ insertions: Number(added) || 0, deletions: Number(removed) || 0, isBinary: added === '-' },
      },
      read: () => contentOf(repoPath, before, after),
    };
  });
}

async function contentOf(repoPath: string, before: Entry, after: Entry): Promise<FileContent> {
  if (before?.id === after?.id) return { hunks: [] };
  const [oldBytes, newBytes] = await Promise.all([before, after].map((entry) => sizeOf(repoPath, entry)));
  const sizes = { oldBytes, newBytes };
  if (Math.max(oldBytes ?? 0, newBytes ?? 0) > MAX_FILE_BYTES) return { ...sizes, hunks: [], withheld: 'too_large' };
  const versions =
    before && after && before.mode !== SUBMODULE && after.mode !== SUBMODULE
      ? [await linesBetween(repoPath, before.id, after.id)]
      : await Promise.all([linesOf(repoPath, before, '-'), linesOf(repoPath, after, '+')]);
  if (versions.includes(undefined)) return { ...sizes, hunks: [], withheld: 'binary' };
  const text = versions.join('');
  return { ...sizes, hunks: text ? [{ oldStart: 1, newStart: 1, text }] : [] };
}

async function sizeOf(repoPath: string, entry: Entry): Promise<number | undefined> {
  return entry && entry.mode !== SUBMODULE ? Number(await git(repoPath, ['cat-file', '-s', entry.id])) : undefined;
}

/** Two blobs have no path, so no line of `.gitattributes` can pass text off as binary. Undefined when it is binary. */
async function linesBetween(repoPath: string, from: string, to: string): Promise<string | undefined> {
  const settings = ['-c', 'diff.suppressBlankEmpty=false', '-c', 'diff.algorithm=myers'];
  const args = [...settings, 'diff', ...PATCH_FLAGS, `--unified=${MAX_FILE_BYTES}`, from, to];
  const patch = (await bytesOf(repoPath, args)).toString();
  const header = /^@@ .*\n/m.exec(patch);
  return header ? patch.slice(header.index + header[0].length) : undefined;
}

async function linesOf(repoPath: string, entry: Entry, sign: string): Promise<string | undefined> {
  if (!entry) return '';
  if (entry.mode === SUBMODULE) return `${sign}Subproject commit ${entry.id}\n`;
  const bytes = await bytesOf(repoPath, ['cat-file', 'blob', entry.id]);
  if (bytes.subarray(0, SNIFFED_BYTES).includes(0)) return undefined;
  const lines = bytes.toString().split('\n');
  const unended = lines.pop();
  const last = unended ? `${sign}${unended}\n\\ No newline at end of file\n` : '';
  return lines.map((line) => `${sign}${line}\n`).join('') + last;
}

async function bytesOf(repoPath: string, args: string[]): Promise<Buffer> {
  const chunks: Buffer[] = [];
  await streamGit(repoPath, args, async (output) => {
    for await (const chunk of output) chunks.push(chunk);
  });
  return Buffer.concat(chunks);
}
