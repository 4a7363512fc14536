import { mkdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export type Env = Readonly<Record<string, string | undefined>>;
export type HomePaths = ReturnType<typeof homePaths>;

/** Where everything lives. Creates nothing. */
export function homePaths(env: Env) {
  const home = userPath(env.DEV_TRIANGLE_HOME || '~/.dev-triangle');
  return {
    home,
    ledger: join(home, 'jobs.json'),
    archive: join(home, 'archive'),
    handoffs: env.ANTIGRAVITY_HANDOFF_DIR ? userPath(env.ANTIGRAVITY_HANDOFF_DIR) : join(home, 'antigravity-handoffs'),
    results: join(home, 'antigravity-results'),
    patches: join(home, 'patches'),
    profile: join(home, 'profile.json'),
    logs: join(home, 'logs'),
    /** Whole answers that were too long for a reply. */
    answers: join(home, 'answers'),
    /** What running programs print, not yet redacted. */
    spool: join(home, 'spool'),
    /** The workspaces of workers, checks and verifiers, in a folder per job. */
    worktrees: join(home, 'worktrees'),
    /** What a worker wrote that its change does not hold, in a folder per job. */
    leftOut: join(home, 'left-out'),
    /** Proof of what was sent to a cloud worker. */
    receipts: join(home, 'jules-receipts'),
    cache: join(home, 'cache'),
    /** In a team: our copy of each repository, and commits on their way to other machines. */
    mirrors: join(home, 'mirrors'),
    commits: join(home, 'commits'),
  };
}

/** A job's own folder below `logs`, `spool` or `worktrees`. */
export function jobFolder(parent: string, id: string): string {
  return join(parent, fileName(id));
}

/** An id as part of a file name. Ours pass unchanged; one from an imported ledger may hold anything. */
export function fileName(id: string): string {
  return id.replace(/[^\w-]/g, (character) => `%${character.charCodeAt(0).toString(16)}`);
}

/** Call before the first write below the home folder, so that it is private from the start. */
export async function ensureHome(paths: HomePaths): Promise<void> {
  await mkdir(paths.home, { recursive: true, mode: 0o700 });
}

/** A path as a person types it, made absolute from the folder `from`. Client configurations do not expand `~`. */
export function userPath(path: string, from = ''): string {
  return resolve(from, /^~($|[/\\])/.test(path) ? join(homedir(), path.slice(1)) : path);
}
