import { stat } from 'node:fs/promises';
import { dirname, isAbsolute, posix, relative, resolve } from 'node:path';
import { TriangleError } from '../base/errors.ts';
import { ifExists, realPath } from '../base/files.ts';
import { type Env, userPath } from '../base/home.ts';
import { clip } from '../base/text.ts';
import { repositoryRoot } from '../system/git.ts';
import type { Runtime } from '../system/runtime.ts';
import { outsideRepository } from './files/draft.ts';
import { fold } from './model.ts';
import { findSentinel, readSentinel, type Sentinel } from './sentinel.ts';

/** A repository with its settings: what every operation on a plan is given. */
export interface Workspace {
  runtime: Runtime;
  root: string;
  sentinel: Sentinel;
  /** Relative to the root, like every file name from here on. */
  indexFile: string;
  /** The plan whose path the caller gave in place of the repository's. */
  namedPlan: string | undefined;
  phaseFolder: string;
  autoCommit: boolean;
  verbose: boolean;
}

const ENVIRONMENTS = ['development', 'production'];
const IS_PATH = /^(~|\.)($|[/\\])/;

/**
 * `repo` is a path, or a name below the environment's `base_path`, and may lead on to a plan in the repository. Only
 * `plan_project` accepts one that is missing.
 */
export async function openWorkspace(runtime: Runtime, repo: string, { mayBeNew = false } = {}): Promise<Workspace> {
  const { env } = runtime;
  const named = await namedSentinel(env);
  const isPath = isAbsolute(repo) || IS_PATH.test(repo);
  const outer = isPath ? undefined : (named ?? (await findSentinel(process.cwd())));
  const path = await realPath(isPath ? userPath(repo) : resolve(basePath(env, outer), insidePath(repo)));
  const info = await ifExists(stat(path));
  const isPlan = info?.isFile() && /\.(md|json)$/i.test(path);
  const root = isPlan ? await repositoryRoot(dirname(path)).catch(() => dirname(path)) : path;
  if (info ? !info.isDirectory() && !isPlan : !mayBeNew) {
    throw new TriangleError('invalid_path', `${root} is not a folder. Give the repository's absolute path.`);
  }
  const sentinel = named ?? (await findSentinel(root)) ?? outer ?? {};
  const { phases_index: index, phase_files: files } = sentinel.conventions ?? {};
  const { auto_commit = false, verbose_logging = false } = environmentOf(env, sentinel);
  insidePath(files?.pattern ?? '');
  return {
    runtime,
    root,
    sentinel,
    indexFile: posix.join(folderOf(index?.location), insidePath(index?.file ?? 'PHASES.md')),
    namedPlan: isPlan ? insidePath(relative(root, path)) : undefined,
    phaseFolder: folderOf(files?.location),
    autoCommit: auto_commit,
    verbose: verbose_logging,
  };
}

/** A relative path or pattern with forward slashes. Symlinks are the draft's to check. */
export function insidePath(path: string): string {
  const portable = path.replaceAll('\\', '/');
  if (leadsOutside(portable)) throw outsideRepository(path);
  return posix.normalize(portable);
}

export function leadsOutside(path: string): boolean {
  return /^(\/|~\/|[a-z]:)|(^|\/)\.\.(\/|$)/i.test(path);
}

async function namedSentinel({ OVERSEER_CONFIG_PATH: path }: Env): Promise<Sentinel | undefined> {
  const sentinel = path ? await readSentinel(userPath(path)) : undefined;
  if (sentinel || !path) return sentinel;
  throw new TriangleError(
    'invalid_config',
    `OVERSEER_CONFIG_PATH names ${path}, which is missing. Correct or unset it.`,
  );
}

function basePath(env: Env, sentinel: Sentinel = {}): string {
  if (env.OVERSEER_BASE_PATH) return userPath(env.OVERSEER_BASE_PATH);
  const { base_path: path = '~/dev' } = environmentOf(env, sentinel);
  return userPath(path, dirname(sentinel.path ?? '.'));
}

function environmentOf(env: Env, { environments = {} }: Sentinel) {
  const name = env.OVERSEER_ENV || 'development';
  const [, found] = Object.entries(environments).find(([key]) => fold(key) === fold(name)) ?? [];
  const defined = Object.keys(environments);
  if (found || defined.length === 0 || ENVIRONMENTS.includes(fold(name))) return found ?? {};
  throw new TriangleError(
    'invalid_config',
    `OVERSEER_ENV is ${clip(name, 100)}, which sentinel.yml does not define. Choose from: ${defined.join(', ')}.`,
  );
}

function folderOf(location = 'project_root'): string {
  return ['projectroot', 'root'].includes(fold(location)) ? '.' : insidePath(location);
}
