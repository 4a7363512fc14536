import { constants, lstatSync, mkdirSync } from 'node:fs';
import { copyFile, lstat, mkdir, readFile, readlink, symlink, utimes, writeFile } from 'node:fs/promises';
import { dirname, isAbsolute, join, posix, relative } from 'node:path';
import * as z from 'zod';
import { isInside, realPath } from '../../base/files.ts';
import { removeFolder } from '../../workspaces/remove.ts';
import { type Kind, kindOf, walk } from './files.ts';

const AT_ONCE = 32;
/** A true copy, which shares its blocks where the file system can. A hard link would carry an edit back. */
const COPY = constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE;
/** Python mends the path in its bytecode when it loads it, and object files have been linked already. */
const PATH_IS_IDLE = /\.(pyc|o|a)$/;

export const contentsSchema = z.object({
  /** The workspace that it was made in, as programs there saw it. */
  madeIn: z.string(),
  outputs: z.array(z.string()),
  /** Each after its parent. */
  folders: z.array(z.string()),
  links: z.array(z.object({ path: z.string(), to: z.string() })),
  files: z.array(
    z.object({
      path: z.string(),
      size: z.number(),
      /** The kept file's `ctime`, which any write to it moves. */
      stamp: z.number(),
      /** Set for Python source, whose bytecode counts only while this stays. */
      modifiedSec: z.number().optional(),
      /** Its text names `madeIn`, as a virtualenv's scripts and pnpm's do. */
      namesPlace: z.boolean().optional(),
    }),
  ),
});
export type Contents = z.infer<typeof contentsSchema>;

/** Copies `outputs` from a workspace to `kept`. Undefined where they would not work in another workspace. */
export async function copyOut(workspace: string, outputs: string[], kept: string): Promise<Contents | undefined> {
  const madeIn = await realPath(workspace);
  const kinds = new Map<string, Kind>();
  for (const output of outputs) {
    const kind = kindOf(await lstat(join(madeIn, output)));
    kinds.set(output, kind);
    if (kind === 'folder') for (const [path, inner] of await walk(madeIn, output)) kinds.set(path, inner);
    await mkdir(dirname(join(kept, output)), { recursive: true });
  }
  const all = (wanted: Kind) => [...kinds].flatMap(([path, kind]) => (kind === wanted ? path : []));
  const contents: Contents = { madeIn, outputs, folders: all('folder'), links: [], files: [] };
  let isMovable = all('other').length === 0;

  for (const path of contents.folders) await mkdir(join(kept, path));
  await forEach(all('link'), async (path) => contents.links.push({ path, to: await readlink(join(madeIn, path)) }));
  await forEach(all('file'), async (path) => {
    const [from, to] = [join(madeIn, path), join(kept, path)];
    await copyFile(from, to, COPY);
    const [bytes, { size, ctimeMs: stamp }] = await Promise.all([readFile(to), lstat(to)]);
    const namesPlace = !PATH_IS_IDLE.test(path) && spellingsOf(madeIn).some((each) => bytes.includes(each));
    // A path of another length would break a binary file.
    if (namesPlace && bytes.includes(0)) isMovable = false;
    const modifiedSec = path.endsWith('.py') ? Math.floor((await lstat(from)).mtimeMs / 1000) : undefined;
    contents.files.push({ path, size, stamp, modifiedSec, namesPlace: namesPlace || undefined });
  });
  return isMovable ? contents : undefined;
}

/** Puts a kept copy in a workspace, as if it had been made there. Throws, leaving none of it, if it is not as it was kept. */
export async function copyIn(kept: string, contents: Contents, workspace: string): Promise<void> {
  const { madeIn, outputs, folders, links, files } = contents;
  const place = await realPath(workspace);
  for (const output of outputs) {
    // We write from outside the sandbox, so the tree's links must not choose where.
    if (!(await isInside(place, join(place, output)))) throw new Error(`${output} leads out of the workspace`);
    await mkdir(dirname(join(place, output)), { recursive: true });
  }
  try {
    // These calls, and the `lstat` of each file, take less time than handing them to another thread does. The paths are
    // plain already, and `join` would take a third as long as the copy.
    for (const path of folders) mkdirSync(`${place}/${path}`);
    await forEach(files, async ({ path, size, stamp, modifiedSec, namesPlace }) => {
      const [from, to] = [`${kept}/${path}`, `${place}/${path}`];
      await copyFile(from, to, COPY);
      const info = lstatSync(from);
      if (info.size !== size || info.ctimeMs !== stamp) throw new Error(`${from} has changed since it was kept`);
      if (namesPlace) await writeFile(to, moved(await readFile(to), madeIn, place));
      else if (modifiedSec) await utimes(to, modifiedSec, modifiedSec);
    });
    await forEach(links, ({ path, to }) => {
      const inner = isAbsolute(to) ? relative(madeIn, to) : '..';
      const isOwn = !inner.startsWith('..') && !isAbsolute(inner);
      return symlink(isOwn ? join(place, inner) : to, join(place, path), isOwn ? 'junction' : undefined);
    });
    // npm trusts this record of what is installed only while no folder is newer.
    const records = files.filter(({ path }) => posix.basename(path) === '.package-lock.json');
    await forEach(records, ({ path }) => utimes(join(place, path), new Date(), new Date()));
  } catch (error) {
    await removeAll(place, outputs);
    throw error;
  }
}

export async function removeAll(workspace: string, paths: string[]): Promise<void> {
  for (const path of paths) await removeFolder(join(workspace, path));
}

/** As it is, and as Windows paths are written in JSON and in shell scripts. */
function spellingsOf(path: string): string[] {
  return [path, path.replaceAll('\\', '\\\\'), path.replaceAll('\\', '/')];
}

/** Works on bytes, since the file's encoding is unknown. */
function moved(content: Buffer, from: string, to: string): Buffer {
  const asBytes = (text: string) => Buffer.from(text).toString('latin1');
  const targets = spellingsOf(to).map(asBytes);
  const pairs = new Map(spellingsOf(from).map((spelling, index) => [asBytes(spelling), targets[index]]));
  let text = content.toString('latin1');
  for (const [spelling, target] of pairs) text = text.split(spelling).join(target);
  return Buffer.from(text, 'latin1');
}

/** A few at a time. After a failure nothing more is begun, and nothing is still going when it is thrown. */
async function forEach<T>(items: T[], action: (item: T) => Promise<unknown>): Promise<void> {
  const queue = [...items];
  const work = async () => {
    for (let item = queue.pop(); item !== undefined; item = queue.pop()) {
      await action(item).catch((error) => {
        queue.length = 0;
        throw error;
      });
    }
  };
  const workers = Array.from({ length: AT_ONCE }, work);
  await Promise.allSettled(workers);
  await Promise.all(workers);
}
