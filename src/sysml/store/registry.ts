import { mkdir, rm } from 'node:fs/promises';
import { basename, join, sep } from 'node:path';
import * as z from 'zod';
import { parseJsonConfig } from '../../base/config.ts';
import { TriangleError } from '../../base/errors.ts';
import { readText, realPath, replaceFile, syncFolder, writeAtomic } from '../../base/files.ts';
import { type Env, userPath } from '../../base/home.ts';
import { withLock } from '../../base/lock.ts';
import { clip, sha256, slug } from '../../base/text.ts';

const MAX_REGISTRY_BYTES = 4 * 2 ** 20;

/** The format of the original sysmledgraph, which may share the folder. */
const registrySchema = z.looseObject({
  paths: z.array(z.string()).default([]),
  indexedAt: z.record(z.string(), z.string()).default({}),
});
type Registry = z.output<typeof registrySchema>;

export interface IndexedRoot {
  /** With links resolved. */
  root: string;
  database: string;
  indexedAt: string | undefined;
}

/** The first name is the specification's, misspelt as it is there. */
export function storageRoot(env: Env): string {
  return userPath(env.SYSMEDGRAPH_STORAGE_ROOT || env.SYSMLEDGRAPH_STORAGE_ROOT || '~/.sysmledgraph');
}

/** The hash keeps apart the roots whose names differ only in what the slug drops. */
export function databasePath(env: Env, root: string): string {
  return join(storageRoot(env), 'db', `${slug(basename(root)) || 'root'}-${sha256(root).slice(0, 16)}.kuzu`);
}

export async function ensureStorage(env: Env): Promise<string> {
  const folder = join(storageRoot(env), 'db');
  await mkdir(folder, { recursive: true, mode: 0o700 });
  return folder;
}

/** The roots in the order in which they were first indexed. */
export async function listIndexed(env: Env): Promise<{ paths: string[]; indexedAt: Record<string, string> }> {
  const { paths, indexedAt } = await readRegistry(env);
  return { paths, indexedAt };
}

/** The indexed root that is or holds `path`; without a path, the first. */
export async function chooseRoot(env: Env, path: string | undefined): Promise<IndexedRoot> {
  const roots = await indexedRoots(env, await readRegistry(env));
  const wanted = path === undefined ? undefined : await realPath(userPath(path));
  const holding = roots.filter(({ root }) => wanted === undefined || `${wanted}${sep}`.startsWith(join(root, sep)));
  const [chosen] = wanted === undefined ? holding : holding.sort((a, b) => b.root.length - a.root.length);
  if (!chosen) throw notIndexed(wanted, roots);
  return chosen;
}

/** Puts finished databases in place. Each rename is the moment at which readers get the new graph. */
export function publish(env: Env, built: readonly { root: string; staged: string }[]): Promise<void> {
  return updateRegistry(env, async (registry) => {
    for (const { root, staged } of built) {
      await replaceFile(staged, databasePath(env, root));
      const known = (await indexedRoots(env, registry)).find((each) => each.root === root);
      if (!known) registry.paths.push(root);
      registry.indexedAt[known?.entry ?? root] = new Date().toISOString();
    }
    await syncFolder(join(storageRoot(env), 'db'));
    await writeRegistry(env, registry);
  });
}

/** Removes one root, or all. The registry goes first, so that it never lists a graph that is half gone. */
export function cleanIndex(env: Env, path: string | undefined): Promise<{ removed: string[] }> {
  return updateRegistry(env, async (registry) => {
    const roots = await indexedRoots(env, registry);
    const wanted = path === undefined ? undefined : await realPath(userPath(path));
    const doomed = roots.filter(({ root }) => wanted === undefined || root === wanted);
    if (wanted !== undefined && doomed.length === 0) throw notIndexed(wanted, roots);
    const removed = doomed.map(({ entry }) => entry);
    for (const entry of removed) delete registry.indexedAt[entry];
    await writeRegistry(env, { ...registry, paths: registry.paths.filter((entry) => !removed.includes(entry)) });
    await Promise.all(doomed.map(({ database }) => rm(database, { force: true })));
    return { removed };
  });
}

function indexedRoots(env: Env, { paths, indexedAt }: Registry): Promise<(IndexedRoot & { entry: string })[]> {
  return Promise.all(
    paths.map(async (entry) => {
      const root = await realPath(entry).catch(() => entry);
      return { entry, root, database: databasePath(env, root), indexedAt: indexedAt[entry] };
    }),
  );
}

function notIndexed(wanted: string | undefined, roots: readonly IndexedRoot[]): TriangleError {
  const others = roots.length > 0 ? ` Indexed: ${clip(roots.map(({ root }) => root).join(', '), 1000)}.` : '';
  const problem = wanted === undefined ? 'Nothing is indexed yet.' : `${wanted} is not indexed.${others}`;
  return new TriangleError(
    'not_indexed',
    `${problem} Index a model with indexDbGraph or \`dev-triangle sysml analyze\`.`,
  );
}

async function updateRegistry<T>(env: Env, change: (registry: Registry) => Promise<T>): Promise<T> {
  await ensureStorage(env);
  return withLock(join(storageRoot(env), 'registry.lock'), async () => change(await readRegistry(env)));
}

async function readRegistry(env: Env): Promise<Registry> {
  const where = join(storageRoot(env), 'registry.json');
  const text = await readText(where, MAX_REGISTRY_BYTES);
  return parseJsonConfig(registrySchema, text?.trim() || '{}', { where, code: 'invalid_registry' });
}

function writeRegistry(env: Env, registry: Registry): Promise<void> {
  return writeAtomic(join(storageRoot(env), 'registry.json'), `${JSON.stringify(registry, null, 2)}\n`);
}
