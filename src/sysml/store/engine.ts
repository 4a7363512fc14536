import type { Connection, QueryResult } from '@ladybugdb/core';
import { messageOf, TriangleError } from '../../base/errors.ts';
import { clip, oneLine } from '../../base/text.ts';

const BUFFER_BYTES = 2 ** 30;
/** The engine's default reserves 8 TB of address space, which containers may refuse. */
const MAX_DATABASE_BYTES = 2 ** 32;
const THREADS = 2;

/** Opens a database for the length of `use`. The engine is an optional dependency, and only this loads it. */
export async function withDatabase<T>(
  path: string,
  mode: 'read' | 'write',
  use: (connection: Connection) => Promise<T>,
): Promise<T> {
  const engine = await loadEngine();
  const database = new engine.Database(path, BUFFER_BYTES, true, mode === 'read', MAX_DATABASE_BYTES);
  try {
    await database.init();
    const connection = new engine.Connection(database, THREADS);
    try {
      return await use(connection);
    } finally {
      await connection.close();
    }
  } finally {
    await database.close();
  }
}

/** Hands each row to `take`, which returns false to stop, and then frees the result. Returns the number of rows. */
export function eachRow(outcome: QueryResult | QueryResult[], take: (row: unknown) => unknown = () => false): number {
  let count = 0;
  for (const result of [outcome].flat()) {
    try {
      count += result.getNumTuples();
      while (result.hasNext() && take(result.getNextSync()) !== false);
    } finally {
      result.close();
    }
  }
  return count;
}

export async function loadEngine() {
  try {
    return await import('@ladybugdb/core');
  } catch (error) {
    throw new TriangleError(
      'graph_engine_missing',
      `The graph database @ladybugdb/core cannot be loaded (${clip(oneLine(messageOf(error)), 200)}). Install ` +
        'dev-triangle again with optional dependencies and install scripts allowed. On Linux it needs glibc 2.34.',
    );
  }
}
