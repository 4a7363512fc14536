import { copyFile, lstat } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { hasCode } from '../base/errors.ts';
import { ifExists, uniqueName } from '../base/files.ts';
import type { Env } from '../base/home.ts';
import { git, splitFields } from '../system/git.ts';
import { buildTree, copyIndex } from '../system/snapshot.ts';
import { diffTrees } from '../system/tree-diff.ts';
import { gitLinksOf, gitOn, stateOf, type Workspace } from './workspace.ts';

const FROM_INPUT = ['-z', '--stdin'];

/**
 * The tree of a workspace's files as they stand, stored in the user's repository. An ignored file is in it only where
 * the agent has added it by force. `start` is the commit that was checked out there. `unmerged` are the files of a
 * merge, rebase or `stash pop` that was left half done, and `staged` are all that its own index has changed.
 */
export async function snapshotWorkspace(workspace: Workspace, start: string) {
  const unmerged: string[] = [];
  let stagedPaths: string[] = [];
  const tree = await buildTree(workspace.repoPath, async (env, indexPath) => {
    const run = (args: string[], paths?: string[]) => gitOn(workspace, args, { env, input: paths?.join('\0') });
    // The index of the checkout spares git from hashing every file.
    if (!(await copyIndex(join(stateOf(workspace), 'index'), indexPath))) await run(['read-tree', start]);
    const [staged, gitLinks] = await Promise.all([
      stagedByAgent(workspace, start, `${indexPath}-of-agent`),
      gitLinksOf(workspace, { env }),
    ]);
    unmerged.push(...staged.unmerged);
    stagedPaths = staged.all;
    if (staged.removed.length > 0) await run(['update-index', '--force-remove', ...FROM_INPUT], staged.removed);

    // `add` would start git inside each submodule, with that one's own settings. `update-index` only reads its HEAD.
    const links = gitLinks.map(({ path }) => path).filter((path) => !staged.removed.includes(path));
    const pathspecs = ['.', ...links.map((path) => `:(exclude,literal)${path}`)];
    const addAll = () => run(['add', '--all', '--pathspec-from-file=-', '--pathspec-file-nul'], pathspecs);
    await addAll().catch(async (error) => {
      if (!hasCode(error, 'git_failed') || !(await openEmptyRepositories(run, start))) throw error;
      await addAll();
    });
    const named = [...links, ...(await presentAmong(workspace.folder, staged.added))];
    if (named.length > 0) await run(['update-index', '--add', '--remove', '--replace', ...FROM_INPUT], named);
  });
  return { tree, unmerged, staged: stagedPaths };
}

/**
 * `git add` refuses a nested repository that has no commit. With an entry below it in the index, it is a plain folder
 * to git: its files are added, and that entry goes again, having no file. False when there is no such repository.
 */
async function openEmptyRepositories(run: (args: string[]) => Promise<string>, anyId: string): Promise<boolean> {
  const untracked = splitFields(await run(['ls-files', '-z', '--others', '--exclude-standard']));
  let hasOpened = false;
  for (const path of untracked.filter((each) => each.endsWith('/'))) {
    await run(['update-index', '--add', '--replace', '--', path.slice(0, -1)]).catch(async () => {
      await run(['update-index', '--add', '--replace', '--cacheinfo', '100644', anyId, `${path}${uniqueName()}`]);
      hasOpened = true;
    });
  }
  // They may hold more of their kind.
  if (hasOpened) await openEmptyRepositories(run, anyId);
  return hasOpened;
}

/** `tree` with these files and folders as they are in `asIn`, present or not. */
export async function withPathsAsIn(repoPath: string, tree: string, paths: readonly string[], asIn: string) {
  if (paths.length === 0) return tree;
  const isNamed = withinAny(paths);
  // To `update-index`, mode 0 removes a path.
  const entries = (await diffTrees(repoPath, asIn, tree)).flatMap(({ path, before, after }) =>
    isNamed(path) ? `${before?.mode ?? 0} ${(before ?? after)?.id}\t${path}\0` : [],
  );
  if (entries.length === 0) return tree;
  return buildTree(repoPath, async (env) => {
    await git(repoPath, ['read-tree', tree], { env });
    await git(repoPath, ['update-index', '-z', '--index-info'], { env, input: entries.join('') });
  });
}

/** Tells whether a path is one of `paths`, or lies below one. */
export function withinAny(paths: readonly string[]): (path: string) => boolean {
  const named = new Set(paths);
  const isWithin = (path: string): boolean => path !== '.' && (named.has(path) || isWithin(posix.dirname(path)));
  return isWithin;
}

const OTHERS = ['--others', '--exclude-standard', '--directory'];
const LISTS = {
  edited: ['--modified'],
  untracked: [...OTHERS, '--no-empty-directory'],
  ignored: [...OTHERS, '--ignored'],
};

/** What differs from the commit that was checked out. A folder with nothing tracked in it is one entry, `name/`. */
export async function looseFiles(workspace: Workspace, kinds: (keyof typeof LISTS)[]) {
  const lists = kinds.map(async (kind) => {
    const paths = splitFields(await gitOn(workspace, ['ls-files', '-z', ...LISTS[kind]]));
    // git also names a folder that is not ignored itself, ahead of the ignored files that are all that it holds.
    return paths.flatMap((path, at) => (path.endsWith('/') && paths[at + 1]?.startsWith(path) ? [] : { kind, path }));
  });
  return (await Promise.all(lists)).flat();
}

/** The names that `git add --force` and `git rm --cached` have changed, and those that are in conflict. */
async function stagedByAgent({ repoPath, folder }: Workspace, start: string, copy: string) {
  const index = join(folder, '.git', 'index');
  const fields = (await ifExists(lstat(index)))?.isFile()
    ? await copyFile(index, copy).then(() => stagedNames(repoPath, start, { GIT_INDEX_FILE: copy }))
    : [];
  const pathsOf = (status: string) => fields.filter((_, at) => at % 2 === 1 && fields[at - 1] === status);
  const all = fields.filter((_, at) => at % 2 === 1);
  return { all, added: pathsOf('A'), removed: pathsOf('D'), unmerged: pathsOf('U') };
}

async function stagedNames(repoPath: string, start: string, env: Env): Promise<string[]> {
  const args = ['-c', 'core.fsmonitor=false', 'diff-index', '--cached', '--name-status', '--no-renames', '-z', start];
  return git(repoPath, args, { env }).then(splitFields, (error) => {
    // An index that git cannot read says nothing, and the files decide.
    if (hasCode(error, 'git_failed')) return [];
    throw error;
  });
}

/** Those of `paths` that are files, and are not reached through a link. */
async function presentAmong(folder: string, paths: string[]): Promise<string[]> {
  const isPresent = async (parts: string[], depth = 1): Promise<boolean> => {
    const info = await ifExists(lstat(join(folder, ...parts.slice(0, depth))));
    if (!info || depth === parts.length) return info !== undefined && (info.isFile() || info.isSymbolicLink());
    return info.isDirectory() && isPresent(parts, depth + 1);
  };
  const present = await Promise.all(paths.map((path) => isPresent(path.split('/'))));
  return paths.filter((_, index) => present[index]);
}
