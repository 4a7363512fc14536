import { mkdtemp, rm, stat, writeFile } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { hasCode, TriangleError } from '../../base/errors.ts';
import { exists, ifExists, isInside, realPath } from '../../base/files.ts';
import { type HomePaths, userPath } from '../../base/home.ts';
import {
  currentBranch,
  git,
  gitFolderOf,
  repositoryRoot,
  resolveCommit,
  splitFields,
  tryGit,
} from '../../system/git.ts';
import { setting } from '../../system/git-config.ts';
import { missingEntries } from './gitignore.ts';
import type { PublishRequest } from './request.ts';

const UNFINISHED = ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'rebase-merge', 'rebase-apply'];

/** A folder as it stands, and as publishing would find it once `.gitignore` has its safe entries. */
export interface Project {
  folder: string;
  isRepo: boolean;
  /** The branch to publish. Undefined on a detached HEAD. */
  branch: string | undefined;
  /** That branch's commit, if it has one. */
  tip: string | undefined;
  /** Whether a commit made now would go to that branch. If not, the working tree plays no part. */
  isCheckedOut: boolean;
  /** In the middle of a merge, a rebase or the like. */
  isUnfinished: boolean;
  /** As written in git's configuration, with no `insteadOf` rule applied. */
  remoteUrl: string | undefined;
  /** The safe entries that `.gitignore` lacks. Undefined where it cannot be edited. */
  ignoreEntries: string[] | undefined;
  /** What a commit of everything would change. A nested repository ends with a slash. */
  uncommitted: string[];
  /** The files that would be committed, were it not for `ignoreEntries`. */
  leftOut: string[];
}

/** The folder to publish, which has to be a project's top folder. */
export async function projectFolder(repoPath: string, paths: HomePaths): Promise<string> {
  const folder = await realPath(userPath(repoPath));
  const refuse = (problem: string) => new TriangleError('invalid_path', `${folder} ${problem}`);
  if (!(await ifExists(stat(folder)))?.isDirectory()) throw refuse("is not a folder. Name the project's folder.");
  if (await isInside(folder, homedir())) throw refuse("holds your home folder. Name a project's own folder.");
  if (await isInside(folder, paths.home)) throw refuse('holds DEV_TRIANGLE_HOME. Move that out of the project.');
  return folder;
}

/** Changes nothing. */
export async function inspectProject(folder: string, request: PublishRequest): Promise<Project> {
  await checkName(folder, 'branch', request.branch);
  await checkName(folder, 'remoteName', request.remoteName);
  const isRepo = await isRepository(folder);
  const current = isRepo ? await currentBranch(folder) : 'main';
  const isNew = !isRepo || (await resolveCommit(folder, 'HEAD')) === undefined;
  const branch = request.branch ?? current;
  const tip = isRepo && branch ? await resolveCommit(folder, `refs/heads/${branch}`) : undefined;
  const isCheckedOut = branch !== undefined && (branch === current || (isNew && !tip));
  const ignoreEntries = isCheckedOut ? await missingEntries(folder) : [];
  const remoteUrl = isRepo && (await setting(folder, `remote.${request.remoteName}.url`));
  return {
    folder,
    isRepo,
    branch,
    tip,
    isCheckedOut,
    isUnfinished: isRepo && isCheckedOut && (await isUnfinished(folder)),
    remoteUrl: remoteUrl || undefined,
    ignoreEntries,
    ...(isCheckedOut ? await listChanges(folder, isRepo, ignoreEntries) : { uncommitted: [], leftOut: [] }),
  };
}

async function checkName(folder: string, argument: string, name: string | undefined): Promise<void> {
  if (name === undefined) return;
  const { exitCode } = await tryGit(folder, ['check-ref-format', `refs/heads/${name}`]);
  if (exitCode === 0 && !name.startsWith('-') && name !== 'HEAD') return;
  throw new TriangleError('invalid_arguments', `${argument} "${name}" is not a name that git allows. Choose another.`);
}

async function isRepository(folder: string): Promise<boolean> {
  let root: string;
  try {
    root = await repositoryRoot(folder);
  } catch (error) {
    // A bare or damaged repository, or one that git distrusts, is no plain folder to start afresh in.
    const hasGitFiles = (await exists(join(folder, '.git'))) || (await exists(join(folder, 'objects', 'pack')));
    if (hasCode(error, 'not_a_repository') && !hasGitFiles) return false;
    throw error;
  }
  if (root === folder) return true;
  const problem = `${folder} is inside the repository ${root}, all of which a push would send`;
  throw new TriangleError('invalid_path', `${problem}. Name that folder, or run \`git init\` in this one.`);
}

async function isUnfinished(folder: string): Promise<boolean> {
  const gitFolder = await gitFolderOf(folder);
  const marks = await Promise.all(UNFINISHED.map((name) => exists(join(gitFolder, name))));
  return marks.includes(true) || (await git(folder, ['ls-files', '--unmerged'])) !== '';
}

async function listChanges(folder: string, isRepo: boolean, ignoreEntries: readonly string[] = []) {
  const scratch = await mkdtemp(join(tmpdir(), 'dev-triangle-publish-'));
  try {
    // A repository elsewhere lets git apply the ignore rules to a folder that has none yet.
    if (!isRepo) await git(scratch, ['init', '--quiet', '--template=']);
    const env = isRepo ? {} : { GIT_DIR: join(scratch, '.git'), GIT_WORK_TREE: folder };
    const list = async (...args: string[]) => splitFields(await git(folder, [...args, '-z'], { env }));
    const entries = join(scratch, 'entries');
    await writeFile(entries, ignoreEntries.join('\n'));
    const others = ['ls-files', '--others', '--exclude-standard'];
    const changed = await list(
      'status',
      '--porcelain',
      '--no-renames',
      '--untracked-files=no',
      '--ignore-submodules=dirty',
    );
    const untracked = await list(...others, `--exclude-from=${entries}`);
    const kept = new Set(untracked);
    const leftOut = (await list(...others)).filter((path) => !kept.has(path));
    return { uncommitted: [...changed.map((line) => line.slice(3)), ...untracked], leftOut };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
