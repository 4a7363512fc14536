import { cp, lstat, readFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { exists, ifExists } from '../base/files.ts';
import { git, splitFields, tryGit } from '../system/git.ts';
import { OUR_IDENTITY } from '../system/snapshot.ts';
import { writeGitFolder } from './git-folder.ts';
import { takeLfsObjects } from './lfs.ts';
import { removeFolder } from './remove.ts';
import { readSource } from './source.ts';
import { stateOf, type Workspace } from './workspace.ts';
import type { Worktree } from './worktrees.ts';

/** Refs, their logs, the index and objects. Whatever else a git directory holds can tell git what to run or read. */
const DATA = [
  /^(|HEAD|FETCH_HEAD|MERGE_AUTOSTASH|packed-refs|index|(refs|logs)(\/.*)?|rebase-(merge|apply)(\/autostash)?)$/,
  /^objects(\/[0-9a-f]{2}(\/.*)?|\/pack(\/.*\.(pack|idx))?)?$/,
];
/** Where git keeps the uncommitted edits that it put aside for a rebase or a merge, until that is finished. */
const AUTOSTASHES = ['rebase-merge/autostash', 'rebase-apply/autostash', 'MERGE_AUTOSTASH'];
const FETCH = [
  ...['-c', 'protocol.version=2', '-c', 'protocol.file.allow=always', '-c', 'fetch.writeCommitGraph=false'],
  ...['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', '--no-auto-gc', '--no-recurse-submodules', '--'],
];

/** Commits of the agent's that HEAD does not lead to. `from` is where they branch off, unless they have no parent. */
export interface SideWork {
  name: string;
  from: string | undefined;
  to: string;
  /** A worktree that is at `to`, and may have edits on top of it. */
  folder?: string;
}

export interface History {
  /** Set when HEAD does not descend from the base: the commit of the user's that the agent went on from instead. */
  restartedFrom?: string;
  /** Neither HEAD's history nor its reflog has a commit of the user's, so only the files can tell where they began. */
  isUnrelated?: boolean;
  /** Newest first. Their objects are in the user's repository. */
  side: SideWork[];
  /** The files that the agent's sparse checkout has taken out of the folder, and a commit that has them. */
  hidden?: { paths: string[]; commit: string };
}

/** How a workspace began, and the worktrees that it has gained. */
interface Outset {
  base: string;
  /** The tips of the user's refs. */
  known: string[];
  worktrees: Worktree[];
}

/** What an agent has done with git in a workspace. */
export async function readHistory(workspace: Workspace, outset: Outset): Promise<History> {
  const theirs = join(workspace.folder, '.git');
  const isSparse = await exists(join(theirs, 'info', 'sparse-checkout'));
  if (!isSparse && outset.worktrees.length === 0 && !(await hasReflogs(workspace))) return { side: [] };
  const copy = join(stateOf(workspace), 'history');
  try {
    await removeFolder(copy);
    const source = await readSource(workspace.repoPath);
    await writeGitFolder(copy, source, { commit: outset.base });
    await cp(theirs, copy, { recursive: true, filter: (path) => isData(theirs, path) });
    const history = await interpret(copy, outset);
    const { restartedFrom, side } = history;
    const hidden = isSparse ? await hiddenFiles(copy, workspace.folder, outset.base) : undefined;
    const wanted = [restartedFrom, hidden?.commit, ...side.map(({ to }) => to)].filter((id) => id !== undefined);
    if (wanted.length > 0) {
      await git(workspace.repoPath, [...FETCH, copy, ...wanted]);
      await takeLfsObjects(theirs, source.commonFolder);
    }
    return { ...history, hidden };
  } finally {
    await removeFolder(copy);
  }
}

/** Whether the agent has committed, checked out or stashed. Each writes a reflog, and a workspace starts with none. */
export async function hasReflogs({ folder }: Workspace): Promise<boolean> {
  const isFolder = async (path: string) => (await ifExists(lstat(join(folder, path))))?.isDirectory() === true;
  return (await isFolder('.git')) && isFolder('.git/logs');
}

async function isData(gitFolder: string, path: string): Promise<boolean> {
  const name = relative(gitFolder, path).replaceAll('\\', '/');
  if (!DATA.some((pattern) => pattern.test(name))) return false;
  const info = await lstat(path);
  return info.isFile() || info.isDirectory();
}

async function hiddenFiles(copy: string, folder: string, base: string): Promise<History['hidden']> {
  const env = { ...OUR_IDENTITY, GIT_DIR: copy };
  const paths: string[] = [];
  for (const entry of splitFields((await tryGit(copy, ['ls-files', '-t', '-z'], { env })).stdout)) {
    if (entry.startsWith('S ') && !(await ifExists(lstat(join(folder, entry.slice(2)))))) paths.push(entry.slice(2));
  }
  if (paths.length === 0) return undefined;
  // An index with conflicts makes no tree.
  const tree = (await tryGit(copy, ['write-tree'], { env })).stdout.trim() || 'HEAD^{tree}';
  return { paths, commit: await git(copy, ['commit-tree', tree, '-p', base, '-m', 'Hidden files'], { env }) };
}

async function interpret(copy: string, { base, known, worktrees }: Outset): Promise<History> {
  const env = { GIT_DIR: copy };
  const lines = async (args: string[], input?: string) =>
    (await tryGit(copy, args, { env, input })).stdout.split('\n').filter(Boolean);
  const refsIn = async (prefix: string) =>
    (await lines(['for-each-ref', '--format=%(objectname) %(refname:lstrip=2)', prefix])).map((row) => row.split(' '));
  const commitAt = async (name: string) =>
    (await lines(['rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`]))[0];
  const [head, branches, remotes] = await Promise.all([commitAt('HEAD'), refsIn('refs/heads'), refsIn('refs/remotes')]);
  const fetched = await fetchedCommits(
    copy,
    branches.map(([, name = '']) => name),
  );
  const notOwn = [base, ...known, ...remotes.map(([id = '']) => id), ...fetched];

  /** The commits that lead to `tips` and to none of `others`, each with its parents, newest first. */
  const walk = async (tips: string[], others: string[], ...flags: string[]) => {
    const input = `${[...tips, ...others.map((id) => `^${id}`)].join('\n')}\n`;
    const rows = await lines(['rev-list', '--ignore-missing', '--parents', ...flags, '--stdin'], input);
    return rows.map((row) => row.split(' '));
  };
  const forkOf = async (tip: string, others: string[]) => {
    const own = await walk([tip], others, '--first-parent');
    return own.length > 0 ? own.at(-1)?.[1] : tip;
  };

  const moves = await readReflog(copy, 'HEAD');
  const tips = new Map([
    ...moves.flatMap(({ from, action }): [string, string][] =>
      action.startsWith(`checkout: moving from ${from} `) ? [[from, `the commit ${from.slice(0, 12)}`]] : [],
    ),
    ...branches.map(([id = '', name]): [string, string] => [id, `the branch ${name}`]),
    ...(await readReflog(copy, 'refs/stash')).reverse().map(({ to }, at): [string, string] => [to, `stash@{${at}}`]),
  ]);
  for (const file of AUTOSTASHES) {
    const [id] = /^[0-9a-f]{40,64}$/m.exec(await textOf(copy, file)) ?? [];
    if (id) tips.set(id, 'the autostash');
  }
  const inHand = head ? [...notOwn, head] : notOwn;
  const side: SideWork[] = [];
  for (const { folder, within, head: name, isWhole } of worktrees) {
    const to = await commitAt(name);
    if (!to) continue;
    tips.delete(to);
    const found = { name: `the worktree ${within ?? folder}`, from: await forkOf(to, inHand), to };
    side.push(isWhole ? { ...found, folder } : found);
  }
  const aside = await walk([...tips.keys()], inHand, '--date-order');
  const parents = new Set(aside.flatMap(([, ...ids]) => ids));
  for (const [to = '', , , untracked] of aside) {
    const name = tips.get(to);
    if (!name || parents.has(to)) continue;
    side.push({ name, from: await forkOf(to, inHand), to });
    // A stash keeps its untracked files in a third parent.
    if (untracked && name.startsWith('stash')) side.push({ name, from: undefined, to: untracked });
  }

  /** The last commit of the user's that HEAD was at. On an orphan branch, that is where the files came from. */
  const lastVisited = async () => {
    const visited = moves.flatMap(({ from, to }) => [from, to]).filter((id) => /[^0]/.test(id));
    const own = new Set((await walk(visited, notOwn)).map(([id]) => id));
    return visited.findLast((id) => !own.has(id));
  };
  // An amended base counts as the base: HEAD no longer descends from it, but the files still build on it.
  const bases = [base];
  for (const { from, to, action } of moves) {
    if (bases.includes(from) && action.startsWith('commit (amend)')) bases.push(to);
  }
  const isOffBase = async (tip: string) => {
    const leftBehind = new Set((await walk(bases, [tip])).map(([id]) => id));
    return bases.every((id) => leftBehind.has(id));
  };
  if (head && !(await isOffBase(head))) return { side };
  const fork = (head && (await forkOf(head, notOwn))) || (await lastVisited());
  if (!fork) return { isUnrelated: true, side };
  return (await isOffBase(fork)) ? { restartedFrom: fork, side } : { side };
}

/** Other people's commits that the agent fetched to no remote branch, as it would to look at a pull request. */
async function fetchedCommits(gitFolder: string, branches: string[]): Promise<string[]> {
  const moves: Awaited<ReturnType<typeof readReflog>> = [];
  for (const name of branches) moves.push(...(await readReflog(gitFolder, `refs/heads/${name}`)));
  // The remote `.` is the repository itself.
  const last = (await textOf(gitFolder, 'FETCH_HEAD')).match(/^[0-9a-f]{40,64}(?=\t)(?!.*\s\.$)/gm) ?? [];
  return [...last, ...moves.flatMap(({ to, action }) => (/^fetch (?!(.* )?\. )/.test(action) ? to : []))];
}

function textOf(gitFolder: string, name: string): Promise<string> {
  return readFile(join(gitFolder, name), 'utf8').catch(() => '');
}

async function readReflog(gitFolder: string, ref: string) {
  const text = await textOf(gitFolder, `logs/${ref}`);
  const entries = text.matchAll(/^([0-9a-f]{40,64}) ([0-9a-f]{40,64}) [^\t\n]*\t?(.*)$/gm);
  return [...entries].map(([, from = '', to = '', action = '']) => ({ from, to, action }));
}
