import { stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setLatest } from '../../base/collections.ts';
import { TriangleError } from '../../base/errors.ts';
import { ifExists } from '../../base/files.ts';
import type { Env } from '../../base/home.ts';
import type { Graph } from '../graph/graph.ts';
import { readDatabase } from './database.ts';
import { chooseRoot, type IndexedRoot } from './registry.ts';

const KEPT_GRAPHS = 4;

const kept = new Map<string, { stamp: string; graph: Promise<Graph> }>();

/**
 * The graph of a root, in memory. The database is open only while it is read, and is read again when another file
 * has taken its place, so any number of servers and commands can run side by side.
 */
export async function openGraph(env: Env, path: string | undefined) {
  const indexed = await chooseRoot(env, path);
  const { root, database } = indexed;
  const stamp = await stampOf(indexed);
  const known = kept.get(database);
  const entry = known?.stamp === stamp ? known : { stamp, graph: readDatabase(indexed) };
  setLatest(kept, KEPT_GRAPHS, database, entry);
  const graph = await entry.graph.catch((error) => {
    kept.delete(database);
    throw error;
  });
  // A root may be a single file.
  return { root, database, graph, folder: graph.documents[0]?.path === root ? dirname(root) : root };
}

/** What tells one version of a root's database from the next. Throws when there is none. */
export async function stampOf({ root, database }: IndexedRoot): Promise<string> {
  const info = await ifExists(stat(database));
  if (info) return `${info.ino} ${info.size} ${info.mtimeMs}`;
  throw new TriangleError(
    'reindex_needed',
    `${root} is registered, but has no graph that this program wrote. Index it again with indexDbGraph or ` +
      '`dev-triangle sysml analyze`.',
  );
}
