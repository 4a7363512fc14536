import { readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { TriangleError } from '../base/errors.ts';
import { exists, realPath } from '../base/files.ts';
import { type Env, userPath } from '../base/home.ts';
import { packagePath } from '../base/install.ts';
import { clip, oneLine } from '../base/text.ts';
import { type RunOptions, type RunResult, run, runStreaming } from './process.ts';

/** `env` adds to ours here. */
export type GitOptions = Omit<RunOptions, 'cwd'>;

/** Set when we are started from a git hook, and would point every command at that hook's repository. */
const REPOSITORY_VARIABLES = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|OBJECT_DIRECTORY|NAMESPACE)$/;

/**
 * Git LFS installs its hooks whenever it filters a file, even for `git status`. This path lies below a file of ours, so
 * on no system can a hook be found or put there.
 */
export const NO_HOOKS = ['-c', `core.hooksPath=${packagePath('package.json', 'no-hooks')}`];
/** What we do on the user's behalf, and their hooks should see, unless the index is one of ours. */
const RUNS_HOOKS = ['push', 'commit', 'update-ref', 'update-index'];

/** git often leaves the system's own words out. */
const NO_ROOM =
  /No space left on device|Disk quota exceeded|Out of diskspace|unable to write (file|new.index|symlink)|couldn't write '/i;

/** Flags that make `git diff` print an applicable patch whatever the user has configured. */
export const PATCH_FLAGS = ['--no-ext-diff', '--no-textconv', '--no-color', '--src-prefix=a/', '--dst-prefix=b/'];

/** Runs git and returns what it printed, less the final newline. A failure throws `git_failed`. */
export async function git(cwd: string, args: readonly string[], options: GitOptions = {}): Promise<string> {
  return succeeded(args, cwd, await tryGit(cwd, args, options)).stdout.replace(/\r?\n$/, '');
}

/** Runs git where a failing exit is an answer. */
export function tryGit(cwd: string, args: readonly string[], options: GitOptions = {}): Promise<RunResult> {
  return run('git', withSettings(args, options), { ...options, cwd, env: gitEnvironment(options.env) });
}

/** Runs git with its output going to `consume`, for patches and histories of any size. */
export async function streamGit(
  cwd: string,
  args: readonly string[],
  consume: (stdout: Readable) => Promise<void>,
  options: GitOptions = {},
): Promise<void> {
  const env = gitEnvironment(options.env);
  succeeded(args, cwd, await runStreaming('git', withSettings(args, options), consume, { ...options, cwd, env }));
}

/** The fields of a command that was given `-z`. */
export function splitFields(output: string): string[] {
  return output.split('\0').slice(0, -1);
}

/** The top folder of the working tree that holds `path`. */
export async function repositoryRoot(path: string): Promise<string> {
  const folder = userPath(path);
  const { exitCode, stdout, stderr } = await tryGit(folder, ['rev-parse', '--show-toplevel']);
  if (exitCode === 0) return realPath(stdout.replace(/\r?\n$/, ''));
  const problem = /not a git repository/.test(stderr) ? '' : ` (${oneLine(stderr)})`;
  throw new TriangleError(
    'not_a_repository',
    `${folder} is not in a git working tree${problem}. Name a repository, or run \`git init\` there and commit.`,
  );
}

/** Where git keeps the index and the state of one working tree. At the top of a tree, that takes no process. */
export async function gitFolderOf(folder: string): Promise<string> {
  const link = await gitLinkOf(folder);
  const found = link ? resolve(await realPath(folder), link) : join(folder, '.git');
  return (await exists(join(found, 'HEAD'))) ? found : git(folder, ['rev-parse', '--absolute-git-dir']);
}

/** The path in a worktree's or submodule's `.git` file, as it is written there. */
export async function gitLinkOf(folder: string): Promise<string | undefined> {
  return /^gitdir: (.+)$/m.exec(await readFile(join(folder, '.git'), 'utf8').catch(() => ''))?.[1];
}

/** The id of the commit that `revision` names, if it names one. */
export async function resolveCommit(cwd: string, revision: string): Promise<string | undefined> {
  const found = await tryGit(cwd, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{commit}`]);
  const id = found.stdout.trim();
  return found.exitCode === 0 && /^[0-9a-f]+$/.test(id) ? id : undefined;
}

/** The branch that is checked out; undefined on a detached HEAD. */
export async function currentBranch(cwd: string): Promise<string | undefined> {
  const { exitCode, stdout } = await tryGit(cwd, ['symbolic-ref', '--quiet', 'HEAD']);
  return exitCode === 0 ? stdout.trim().replace(/^refs\/heads\//, '') : undefined;
}

export async function isAncestor(cwd: string, ancestor: string, descendant: string): Promise<boolean> {
  return (await tryGit(cwd, ['merge-base', '--is-ancestor', ancestor, descendant])).exitCode === 0;
}

/** A file as it is in a commit or tree; undefined when it is not there. */
export async function readBlob(cwd: string, revision: string, path: string): Promise<Buffer | undefined> {
  const { exitCode, bytes } = await tryGit(cwd, ['cat-file', 'blob', `${revision}:${path}`]);
  return exitCode === 0 ? bytes : undefined;
}

function withSettings(args: readonly string[], { env }: GitOptions): string[] {
  const isUsersOwn = RUNS_HOOKS.includes(subcommandOf(args)) && !env?.GIT_INDEX_FILE;
  return ['-c', 'core.quotePath=false', ...(isUsersOwn ? [] : NO_HOOKS), ...args];
}

function subcommandOf(args: readonly string[]): string {
  return args.find((arg, index) => !arg.startsWith('-') && args[index - 1] !== '-c') ?? '';
}

function gitEnvironment(extra: Env = {}): Env {
  const inherited = Object.entries(process.env).filter(([name]) => !REPOSITORY_VARIABLES.test(name));
  // Without optional locks, even `git status` leaves the user's index alone.
  return { ...Object.fromEntries(inherited), LC_ALL: 'C', GIT_TERMINAL_PROMPT: '0', GIT_OPTIONAL_LOCKS: '0', ...extra };
}

function succeeded(args: readonly string[], cwd: string, result: RunResult): RunResult {
  if (result.exitCode === 0) return result;
  const cause = result.timedOut ? 'it timed out' : clip(oneLine(result.stderr || result.stdout), 600) || 'it was ended';
  const code = NO_ROOM.test(result.stderr) ? 'disk_full' : 'git_failed';
  throw new TriangleError(code, `git ${subcommandOf(args)} failed in ${cwd}: ${cause} Put that right and try again.`);
}

/** The files of a tree that lie below `cwd`, named from there. */
export async function filesOfTree(cwd: string, tree: string): Promise<string[]> {
  return splitFields(await git(cwd, ['ls-tree', '-r', '-z', '--name-only', tree]));
}
