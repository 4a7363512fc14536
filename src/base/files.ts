import { randomBytes } from 'node:crypto';
import {
  constants,
  type FileHandle,
  lstat,
  mkdir,
  open,
  readdir,
  readFile,
  realpath,
  rename,
  rm,
  stat,
  writeFile,
} from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { decodeText } from './encoding.ts';
import { hasCode, TriangleError, tolerating } from './errors.ts';
import { formatBytes } from './text.ts';

/** The result of a file operation, or undefined when the file is not there. */
export function ifExists<T>(operation: Promise<T>): Promise<T | undefined> {
  return tolerating(['ENOENT', 'ENOTDIR'], operation);
}

export async function exists(path: string): Promise<boolean> {
  return (await ifExists(stat(path))) !== undefined;
}

/**
 * Readers see the old file or the new one, never a part, and the new one survives a power cut. An existing file
 * keeps its permissions. A symlink at `path` is replaced, not followed: pass `realPath(path)` to write through one.
 */
export async function writeAtomic(
  path: string,
  content: string | Uint8Array | AsyncIterable<Uint8Array>,
  mode?: number,
): Promise<void> {
  const folder = dirname(path);
  await mkdir(folder, { recursive: true });
  const keptMode = mode ?? (await ifExists(stat(path)))?.mode;
  const temporary = join(folder, `.${uniqueName()}.tmp`);
  try {
    const file = await open(temporary, 'wx', keptMode);
    try {
      if (keptMode !== undefined) await file.chmod(keptMode & 0o7777);
      await writeFile(file, content);
      await file.sync();
    } finally {
      await file.close();
    }
    await replaceFile(temporary, path);
  } catch (error) {
    await rm(temporary, { force: true });
    throw error;
  }
  await syncFolder(folder);
}

/** rename(), with patience for Windows, which refuses while a reader or a virus scanner has the target open. */
export async function replaceFile(from: string, to: string): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await rename(from, to);
    } catch (error) {
      if (process.platform !== 'win32' || attempt > 20 || !hasCode(error, 'EPERM', 'EACCES', 'EBUSY')) throw error;
      await sleep(10 * attempt);
    }
  }
}

/** Makes a rename durable. Windows can neither open a folder nor needs to. */
export async function syncFolder(folder: string): Promise<void> {
  if (process.platform === 'win32') return;
  const handle = await open(folder, 'r');
  await tolerating(['EINVAL', 'ENOTSUP'], handle.sync()).finally(() => handle.close());
}

export function uniqueName(): string {
  return `${process.pid}-${randomBytes(6).toString('hex')}`;
}

/** The bytes of a regular file, or undefined when it is missing. One past `maxBytes` is refused unread. */
export async function readBytes(path: string, maxBytes: number): Promise<Buffer | undefined> {
  const info = await ifExists(stat(path));
  if (!info) return undefined;
  if (!info.isFile()) throw new TriangleError('invalid_path', `${path} is not a file. Name a regular file.`);
  requireSize(path, info.size, maxBytes);
  return ifExists(readFile(path));
}

/** As readText, in a folder that an agent or a check can write. */
export function readUntrusted(path: string, maxBytes: number): Promise<string | undefined> {
  return withRegularFile(path, async (file, size) => {
    requireSize(path, size, maxBytes);
    return decodeText(await file.readFile());
  });
}

/**
 * Opens a file for `read`. Anything but a regular file counts as missing, even if it is swapped in meanwhile: a
 * symlink could lead to any file of the user's, and a FIFO would never end.
 */
export async function withRegularFile<T>(
  path: string,
  read: (file: FileHandle, size: number) => Promise<T>,
): Promise<T | undefined> {
  // Windows has neither flag, so there this first look is the only guard.
  if (!(await ifExists(lstat(path)))?.isFile()) return undefined;
  const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  const file = await tolerating(['ENOENT', 'ELOOP', 'ENXIO'], open(path, flags));
  try {
    const info = await file?.stat();
    return file && info?.isFile() ? await read(file, info.size) : undefined;
  } finally {
    await file?.close();
  }
}

/** All of a stream, or undefined as soon as it has passed `maxBytes`. */
export async function readUpTo(stream: AsyncIterable<Uint8Array>, maxBytes: number): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    if (bytes > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function requireSize(path: string, size: number, maxBytes: number): void {
  if (size <= maxBytes) return;
  const sizes = `${formatBytes(size)}, over the limit of ${formatBytes(maxBytes)}`;
  throw new TriangleError('too_large', `${path} is ${sizes}. Make it smaller.`);
}

/** As readBytes, decoded by decodeText. */
export async function readText(path: string, maxBytes: number): Promise<string | undefined> {
  const bytes = await readBytes(path, maxBytes);
  return bytes && decodeText(bytes);
}

/** The size of a file or a folder, and when anything in it last changed. Links are never followed. */
export async function measure(path: string): Promise<{ bytes: number; changedAt: number }> {
  const info = await lstat(path).catch(() => undefined);
  const total = { bytes: info?.isFile() ? info.size : 0, changedAt: info?.mtimeMs ?? 0 };
  // A folder that cannot be read counts as empty. Whoever tries to remove it hears what is wrong.
  const names = info?.isDirectory() ? await readdir(path).catch(() => []) : [];
  for (const { bytes, changedAt } of await Promise.all(names.map((name) => measure(join(path, name))))) {
    total.bytes += bytes;
    total.changedAt = Math.max(total.changedAt, changedAt);
  }
  return total;
}

export function removePath(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 3 });
}

/** `path` with every symlink resolved, as far as it exists. */
export async function realPath(path: string): Promise<string> {
  const absolute = resolve(path);
  const real = await ifExists(realpath(absolute));
  if (real !== undefined || dirname(absolute) === absolute) return real ?? absolute;
  return join(await realPath(dirname(absolute)), basename(absolute));
}

/** Whether `path` is `folder` or lies below it, once symlinks are resolved. */
export async function isInside(folder: string, path: string): Promise<boolean> {
  const way = relative(await realPath(folder), await realPath(path));
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}
