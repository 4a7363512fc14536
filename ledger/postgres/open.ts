import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { exists, writeAtomic } from '../../src/base/files.ts';
import { ensureHome, type HomePaths } from '../../src/base/home.ts';
import { withLock } from '../../src/base/lock.ts';
import { sha256 } from '../../src/base/text.ts';
import { openPostgresArtifacts } from './artifacts.ts';
import { Database, type DatabaseOptions } from './database.ts';
import { openPostgresStore, type StoreOptions } from './store.ts';

/** The team's storage as one home folder sees it. It connects on first use. */
export async function openPostgres(url: string, paths: HomePaths, options: DatabaseOptions & StoreOptions = {}) {
  const database = new Database(url, options);
  const key = await keyOfHome(paths);
  const home = { key, id: sha256(key + paths.home).slice(0, 16) };
  return {
    database,
    home,
    store: openPostgresStore(database, options),
    artifacts: openPostgresArtifacts(database, paths, home.id),
  };
}

/** Tells this home folder from every other, whatever the machines are called. It never leaves the folder. */
async function keyOfHome(paths: HomePaths): Promise<string> {
  const path = join(paths.home, 'team-key');
  if (!(await exists(path))) {
    await ensureHome(paths);
    await withLock(`${path}.lock`, async () => {
      if (!(await exists(path))) await writeAtomic(path, randomBytes(32).toString('hex'), 0o600);
    });
  }
  return readFile(path, 'utf8');
}
