import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { exists, ifExists, replaceFile, uniqueName } from '../base/files.ts';
import { readStored } from '../base/json.ts';
import { type GitOptions, git, gitFolderOf, resolveCommit, splitFields } from '../system/git.ts';
import { copyIndex } from '../system/snapshot.ts';
import { type Head, writeGitFolder } from './git-folder.ts';
import { isMirror } from './mirror.ts';
import { mirrorSubmodule } from './mirror-submodules.ts';
import { emptyFolder, removeFolder, removeWorktreeEntry } from './remove.ts';
import { objectFoldersOf, readSource } from './source.ts';

/** A folder with the files of a commit and a git directory of its own, in which an agent or a check may do anything. */
export interface Workspace {
  /** The user's repository, whose objects it borrows. */
  repoPath: string;
  folder: string;
  /** Set for a submodule, whose records cannot lie beside it. */
  state?: string;
}

const recordSchema = z.object({
  repoPath: z.string(),
  commit: z.string(),
  /** The tips of the user's refs, which tell their commits from an agent's. */
  known: z.array(z.string()),
  borrowed: z.array(z.string()),
  submodules: z.array(z.string()),
});
export type WorkspaceRecord = z.infer<typeof recordSchema>;

/** The workspace's virtual environment lies in its git directory, where neither git nor a linter looks. */
export const PYTHON_FOLDER = 'python';

const DISCARD_AFTER_MS = 2000;

/** Settings of the user's that belong to their own working tree. A sparse checkout would hide files from a check. */
const SWITCHED_OFF = [
  ...['core.sparseCheckout', 'index.sparse', 'core.splitIndex', 'core.fsmonitor', 'core.untrackedCache'],
  ...['core.ignoreStat', 'submodule.recurse'],
].flatMap((key) => ['-c', `${key}=false`]);

/** Version 2 of git's index writes every path out in full, which `hasFileNamed` relies on. */
const PLAIN_INDEX = ['-c', 'index.version=2'];

/** What we know of a workspace is kept beside it, out of the reach of whatever runs inside. */
export function stateOf({ folder, state }: Pick<Workspace, 'folder' | 'state'>): string {
  return state ?? `${folder}.state`;
}

/**
 * Runs git on a workspace's files, with the user's git directory and an index of ours. The workspace's own `.git` is
 * never used, since its settings and hooks can name programs. HEAD is the user's here, so name commits by their ids.
 */
export async function gitOn(workspace: Workspace, args: readonly string[], options: GitOptions = {}): Promise<string> {
  const { repoPath, folder } = workspace;
  const state = stateOf(workspace);
  const env = { GIT_DIR: await gitFolderOf(repoPath), GIT_WORK_TREE: folder, GIT_INDEX_FILE: join(state, 'index') };
  return git(folder, [...SWITCHED_OFF, ...PLAIN_INDEX, ...args], {
    ...options,
    env: { ...env, ...options.env },
  });
}

/** Makes a workspace at a commit, replacing whatever was in its place. */
export async function createWorkspace(request: Workspace & Head): Promise<void> {
  await removeWorkspace(request.folder);
  await resetWorkspace(request);
}

/**
 * Brings the tracked files to a commit, under a new git directory: no branch, stash or setting of an earlier run is
 * left. Other files stay, and so does a submodule that is checked out already.
 */
export async function resetWorkspace({ commit, branch, ...workspace }: Workspace & Head): Promise<WorkspaceRecord> {
  const { repoPath, folder } = workspace;
  const [state, gitFolder] = [stateOf(workspace), join(folder, '.git')];
  await removeWorktreeEntry(folder);
  // `modules` has the git directories of the submodules that were cloned inside.
  await emptyFolder(gitFolder, [PYTHON_FOLDER, 'modules']);
  await Promise.all([mkdir(folder, { recursive: true }), mkdir(state, { recursive: true })]);
  // Only a job's one supervisor writes this index, so a lock on it was left by one that was killed.
  await rm(join(state, 'index.lock'), { force: true });
  const checkedOut = gitOn(workspace, ['read-tree', '--reset', '-u', commit]);
  const described = readSource(repoPath).then(async (source) => {
    await writeGitFolder(gitFolder, source, { commit, branch });
    return source;
  });
  // Neither is left writing when the other throws.
  await Promise.allSettled([checkedOut, described]);
  const [, source] = await Promise.all([checkedOut, described]);
  await copyIndex(join(state, 'index'), join(gitFolder, 'index'));

  const known = [...new Set(source.refs.map(({ id }) => id))];
  const record: WorkspaceRecord = { repoPath, commit, known, borrowed: await objectFoldersOf(source), submodules: [] };
  for (const link of (await exists(join(folder, '.gitmodules'))) ? await gitLinksOf(workspace) : []) {
    const inner = submoduleOf(workspace, link.path);
    if (await isMirror(repoPath)) await mirrorSubmodule(repoPath, commit, link);
    // Only what the user has fetched is filled in, so that a checkout takes no network.
    if (!(await exists(join(inner.repoPath, '.git'))) || !(await resolveCommit(inner.repoPath, link.commit))) continue;
    const isThere = await exists(join(inner.folder, '.git'));
    const made = isThere ? await recordOf(inner) : await resetWorkspace({ ...inner, commit: link.commit });
    if (!made) continue;
    record.borrowed.push(...made.borrowed);
    record.submodules.push(link.path);
  }
  await writeFile(join(state, 'workspace.json'), JSON.stringify(record));
  return record;
}

export async function removeWorkspace(folder: string): Promise<void> {
  await removeWorktreeEntry(folder);
  await Promise.all([removeFolder(folder), removeFolder(stateOf({ folder }))]);
}

/**
 * Frees a workspace's path at once. Deleting its files holds up every other write, so that waits until the caller has
 * had time to record its result. A job that ends sooner removes them with its folder.
 */
export async function discardWorkspace(folder: string, onError: (error: unknown) => void): Promise<void> {
  const aside = `${folder}-discarded-${uniqueName()}`;
  await ifExists(replaceFile(folder, aside));
  await removeFolder(stateOf({ folder }));
  setTimeout(() => removeFolder(aside).catch(onError), DISCARD_AFTER_MS).unref();
}

export function recordOf(workspace: Pick<Workspace, 'folder' | 'state'>): Promise<WorkspaceRecord | undefined> {
  return readStored(join(stateOf(workspace), 'workspace.json'), recordSchema);
}

/** The workspace that `createWorkspace` has made in this folder. */
export async function workspaceAt(folder: string): Promise<Workspace> {
  const record = await recordOf({ folder });
  if (!record) throw new Error(`${folder} is no workspace`);
  return { repoPath: record.repoPath, folder };
}

/** What git has to read in the user's repository, from inside the workspace. */
export async function borrowedFolders(folder: string): Promise<string[]> {
  const borrowed = (await recordOf({ folder }))?.borrowed ?? [];
  const present = await Promise.all(borrowed.map(exists));
  return borrowed.filter((_, index) => present[index]);
}

/** Whether a path of the commit that was checked out ends in a match of `name`. It starts no process. */
export async function hasFileNamed(workspace: Pick<Workspace, 'folder' | 'state'>, name: RegExp): Promise<boolean> {
  const index = (await ifExists(readFile(join(stateOf(workspace), 'index'), 'latin1'))) ?? '';
  return new RegExp(`(?:${name.source})\0`).test(index);
}

export function submoduleOf(workspace: Workspace, path: string): Workspace {
  const { repoPath, folder } = workspace;
  const state = join(stateOf(workspace), 'modules', encodeURIComponent(path));
  return { repoPath: join(repoPath, path), folder: join(folder, path), state };
}

/** The entries of the index that point at a commit of another repository. */
export async function gitLinksOf(workspace: Workspace, options?: GitOptions) {
  return splitFields(await gitOn(workspace, ['ls-files', '--stage', '-z'], options)).flatMap((entry) => {
    const [, commit, path] = /^160000 (\w+) \d\t(.+)$/s.exec(entry) ?? [];
    return commit && path ? { commit, path } : [];
  });
}
