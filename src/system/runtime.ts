import type { Artifacts } from '../../ledger/artifacts.ts';
import { openFileArtifacts } from '../../ledger/file-artifacts.ts';
import { openFileStore } from '../../ledger/file-store.ts';
import type { Store } from '../../ledger/store.ts';
import { type Env, type HomePaths, homePaths } from '../base/home.ts';
import { createLog, type Log } from './log.ts';
import type { Team } from './team.ts';

/** What every core operation is given. Creating it touches no file. */
export interface Runtime {
  env: Env;
  /** What the MCP client that we serve calls itself. */
  clientName?: string;
  paths: HomePaths;
  store: Store;
  artifacts: Artifacts;
  team?: Team;
  log: Log;
  logDefect(error: unknown): void;
}

/** The runtime of this machine alone. Programs start with `openRuntime`, which joins a team if there is one. */
export function createRuntime(env: Env = process.env, clientName?: string): Runtime {
  const paths = homePaths(env);
  const log = createLog(paths);
  return {
    env,
    clientName,
    paths,
    store: openFileStore(paths),
    artifacts: openFileArtifacts(paths),
    log,
    logDefect: (err) => log('error', 'unexpected failure', { err }),
  };
}
