import { cp, lstat, readFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { ifExists } from '../base/files.ts';
import { git, tryGit } from '../system/git.ts';
import { writeGitFolder } from './git-folder.ts';
import { removeFolder } from './remove.ts';
import { readSource } from './source.ts';
import { stateOf, type Workspace } from './workspace.ts';

/** Refs, their logs and objects. Whatever else a git directory holds can tell git what to run or where to look. */
const DATA = /^(|HEAD|packed-refs|(refs|logs)(\/.*)?|objects(\/[0-9a-f]{2}(\/.*)?|\/pack(\/.*\.(pack|idx))?)?)$/;
const FETCH = [
  ...['-c', 'protocol.version=2', '-c', 'protocol.file.allow=always', '-c', 'fetch.writeCommitGraph=false'],
  ...['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', '--no-auto-gc', '--no-recurse-submodules', '--'],
];

/** Commits of the agent's that HEAD does not lead to. `from` is where they branch off, unless they have no parent. */
export interface SideWork {
  name: string;
  from: string | undefined;
  to: string;
}

export interface History {
  /** Set when HEAD does not descend from the base: the commit of the user's that the agent went on from instead. */
  restartedFrom?: string;
  /** Newest first. Their objects are in the user's repository. */
  side: SideWork[];
}

/** What an agent has done with git in a workspace. `known` are the tips of the user's refs when it began. */
export async function readHistory(workspace: Workspace, base: string, known: string[]): Promise<History> {
  if (!(await hasReflogs(workspace))) return { side: [] };
  const theirs = join(workspace.folder, '.git');
  const copy = join(stateOf(workspace), 'history');
  try {
    await removeFolder(copy);
    await writeGitFolder(copy, await readSource(workspace.repoPath), { commit: base });
    await cp(theirs, copy, { recursive: true, filter: (path) => isData(theirs, path) });
    const history = await interpret(copy, base, known);
    const wanted = history.side.map(({ to }) => to);
    if (wanted.length > 0) await git(workspace.repoPath, [...FETCH, copy, ...wanted]);
    return history;
  } finally {
    await removeFolder(copy);
  }
}

/** A workspace starts without them, and every commit, checkout and stash writes one. */
export async function hasReflogs({ folder }: Workspace): Promise<boolean> {
  const isFolder = async (path: string) => (await ifExists(lstat(join(folder, path))))?.isDirectory() === true;
  return (await isFolder('.git')) && isFolder('.git/logs');
}

async function isData(gitFolder: string, path: string): Promise<boolean> {
  if (!DATA.test(relative(gitFolder, path).replaceAll('\\', '/'))) return false;
  const info = await lstat(path);
  return info.isFile() || info.isDirectory();
}

async function interpret(copy: string, base: string, known: string[]): Promise<History> {
  const env = { GIT_DIR: copy };
  const lines = async (args: string[], input?: string) =>
    (await tryGit(copy, args, { env, input })).stdout.split('\n').filter(Boolean);
  const refsIn = async (prefix: string) =>
    (await lines(['for-each-ref', '--format=%(objectname) %(refname:lstrip=2)', prefix])).map((row) => row.split(' '));
  const [head] = await lines(['rev-parse', '--verify', '--quiet', 'HEAD^{commit}']);
  const fetched = (await refsIn('refs/remotes')).map(([id = '']) => id);
  const notOwn = [base, ...known, ...fetched];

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
    ...(await refsIn('refs/heads')).map(([id = '', name]): [string, string] => [id, `the branch ${name}`]),
    ...(await readReflog(copy, 'refs/stash')).reverse().map(({ to }, at): [string, string] => [to, `stash@{${at}}`]),
  ]);
  const inHand = head ? [...notOwn, head] : notOwn;
  const aside = await walk([...tips.keys()], inHand, '--date-order');
  const parents = new Set(aside.flatMap(([, ...ids]) => ids));
  const side: SideWork[] = [];
  for (const [to = '', , , untracked] of aside) {
    const name = tips.get(to);
    if (!name || parents.has(to)) continue;
    side.push({ name, from: await forkOf(to, inHand), to });
    // A stash keeps its untracked files in a third parent.
    if (untracked && name.startsWith('stash')) side.push({ name, from: undefined, to: untracked });
  }

  /** Where HEAD's history has no commit of the user's, its files are still those of the last one that it was at. */
  const lastVisited = async () => {
    const visited = moves.flatMap(({ from, to }) => [from, to]).filter((id) => /[^0]/.test(id));
    const own = new Set((await walk(visited, notOwn)).map(([id]) => id));
    return visited.findLast((id) => !own.has(id));
  };
  // Amending the base takes HEAD off it, and leaves the files on it.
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
  return fork && (await isOffBase(fork)) ? { restartedFrom: fork, side } : { side };
}

async function readReflog(gitFolder: string, ref: string) {
  const text = await readFile(join(gitFolder, 'logs', ref), 'utf8').catch(() => '');
  const entries = text.matchAll(/^([0-9a-f]{40,64}) ([0-9a-f]{40,64}) [^\t\n]*\t?(.*)$/gm);
  return [...entries].map(([, from = '', to = '', action = '']) => ({ from, to, action }));
}
