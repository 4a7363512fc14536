import { createHash } from 'node:crypto';
import { closeSync, lstatSync, openSync, readSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { exists, ifExists } from '../../../base/files.ts';
import { fileName } from '../../../base/home.ts';
import { git } from '../../../system/git.ts';
import { isSetTo } from '../../../system/git-config.ts';
import { copyIndex } from '../../../system/snapshot.ts';
import { asInput, type Difference, type Entries, gitFields, onDisk, readIndex } from './entries.ts';

/** With these on, git would take a file for unchanged unseen, or spread an index over several files. */
const PLAIN_INDEX = ['core.ignoreStat', 'core.fsmonitor', 'core.splitIndex'].flatMap((key) => ['-c', `${key}=false`]);

export interface IndexEdit {
  changes: Difference[];
  skipWorktree: string[];
  assumeUnchanged: string[];
}

/** A folder of ours on a checkout's file system, where git does all that can fail before the checkout is touched. */
export class Scratch {
  readonly checkout: string;
  readonly gitFolder: string;
  readonly folder: string;
  /** The index that is to replace the user's. */
  readonly nextIndex: string;
  #names = 0;

  constructor(checkout: string, gitFolder: string, jobId: string) {
    this.checkout = checkout;
    this.gitFolder = gitFolder;
    // A git folder that is elsewhere may be on another file system, from which nothing can be renamed.
    const parent = gitFolder === join(checkout, '.git') ? gitFolder : checkout;
    this.folder = join(parent, `.dev-triangle-${fileName(jobId)}`);
    this.nextIndex = join(this.folder, 'index');
  }

  async open(): Promise<void> {
    await this.clear();
    await mkdir(this.folder);
    await writeFile(join(this.folder, '.gitignore'), '*\n');
  }

  /** Also removes the index lock that a killed landing held, which is known by being a copy of its next index. */
  async clear(): Promise<void> {
    const lock = join(this.gitFolder, 'index.lock');
    const held = await ifExists(readFile(lock));
    if (held && (await ifExists(readFile(this.nextIndex)))?.equals(held)) await rm(lock);
    await rm(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }

  /** The paths whose files git could write again from these entries. What the user's index says of them is ignored. */
  async restorable(entries: Entries): Promise<Set<string>> {
    if (entries.size === 0) return new Set();
    const options = await this.#indexOf(entries);
    const modified = new Set(await gitFields(this.checkout, [...PLAIN_INDEX, 'ls-files', '-z', '--modified'], options));
    const same = new Set<string>();
    const converted: Entries = new Map();
    for (const [path, entry] of entries) {
      if (modified.has(path)) continue;
      if (isStoredAsIs(onDisk(this.checkout, path), entry)) same.add(path);
      else converted.set(path, entry);
    }
    // A clean filter may drop part of a file, such as a notebook's outputs, and git then calls it unchanged.
    const written = await this.write(converted);
    for (const path of converted.keys()) {
      if (textHash(onDisk(this.checkout, path)) === textHash(onDisk(written, path))) same.add(path);
    }
    return same;
  }

  /** Writes the files as a checkout would, and returns their folder. `attributesOf` is a commit with other attributes. */
  async write(entries: Entries, attributesOf?: string): Promise<string> {
    const folder = this.#newPath();
    if (entries.size === 0) return folder;
    await mkdir(folder);
    const options = await this.#indexOf(entries);
    if (attributesOf) await git(this.checkout, [...PLAIN_INDEX, 'read-tree', attributesOf], options);
    // git prefers the attributes in the working tree to those in the index. Filters expect to run in the real one.
    const args = attributesOf ? [`--work-tree=${folder}`, 'checkout-index'] : ['checkout-index', `--prefix=${folder}/`];
    await git(this.checkout, [...PLAIN_INDEX, ...args, '-z', '--stdin'], {
      ...options,
      input: asInput(entries.keys()),
    });
    return folder;
  }

  /** The paths that the user's sparse checkout leaves out. */
  async outsideSparseCheckout(entries: Entries): Promise<string[]> {
    const hasRules = entries.size > 0 && (await exists(join(this.gitFolder, 'info/sparse-checkout')));
    if (!hasRules || !(await isSetTo(this.checkout, 'core.sparseCheckout', true))) return [];
    const [empty, options] = [this.#newPath(), await this.#indexOf(entries)];
    await mkdir(empty);
    const env = { ...options.env, GIT_DIR: this.gitFolder, GIT_WORK_TREE: empty };
    await git(empty, [...PLAIN_INDEX, '-c', 'index.sparse=false', 'sparse-checkout', 'reapply'], { env });
    return [...(await readIndex(empty, { env }))]
      .filter(([, { skipsWorktree }]) => skipsWorktree)
      .map(([path]) => path);
  }

  async writeNextIndex({ changes, skipWorktree, assumeUnchanged }: IndexEdit): Promise<void> {
    await copyIndex(join(this.gitFolder, 'index'), this.nextIndex);
    const removals = changes.filter(({ to }) => !to).map(({ path, from = '' }) => `0 ${from.split(' ')[1]}\t${path}`);
    const additions = changes.filter(({ to }) => to).map(({ path, to }) => `${to}\t${path}`);
    await this.#update(this.nextIndex, ['--index-info'], [...removals, ...additions]);
    await this.#update(this.nextIndex, ['--skip-worktree', '--stdin'], skipWorktree);
    await this.#update(this.nextIndex, ['--assume-unchanged', '--stdin'], assumeUnchanged);
  }

  async #indexOf(entries: Entries) {
    const index = this.#newPath();
    const lines = [...entries].map(([path, entry]) => `${entry}\t${path}`);
    await this.#update(index, ['--index-info'], lines);
    return { env: { GIT_INDEX_FILE: index } };
  }

  async #update(index: string, flags: string[], lines: string[]): Promise<void> {
    if (lines.length === 0) return;
    const options = { env: { GIT_INDEX_FILE: index }, input: asInput(lines) };
    await git(this.checkout, [...PLAIN_INDEX, 'update-index', '-z', ...flags], options);
  }

  #newPath(): string {
    return join(this.folder, String(this.#names++));
  }
}

function isStoredAsIs(file: Buffer, entry: string): boolean {
  const info = lstatSync(file);
  if (info.isSymbolicLink()) return true;
  const [, id = ''] = entry.split(' ');
  const hash = createHash(id.length === 40 ? 'sha1' : 'sha256').update(`blob ${info.size}\0`);
  for (const chunk of chunksOf(file)) hash.update(chunk);
  return hash.digest('hex') === id;
}

/** The same for two files that differ only in their line ends. */
function textHash(file: Buffer): string {
  const hash = createHash('sha256');
  for (const chunk of chunksOf(file)) hash.update(chunk.toString('latin1').replaceAll('\r', ''), 'latin1');
  return hash.digest('hex');
}

/** Several times faster than a stream over many small files. Each chunk is overwritten by the next. */
function* chunksOf(file: Buffer): Generator<Buffer> {
  const [descriptor, chunk] = [openSync(file, 'r'), Buffer.allocUnsafe(65_536)];
  try {
    for (let size = readSync(descriptor, chunk); size > 0; size = readSync(descriptor, chunk))
      yield chunk.subarray(0, size);
  } finally {
    closeSync(descriptor);
  }
}
