import { git, isAncestor, resolveCommit, tryGit } from '../system/git.ts';

export const NETWORK_TIMEOUT_MS = 120_000;

export interface Remote {
  name: string;
  /** As configured, before any insteadOf rule. */
  url: string;
  branch: string;
}

/** Where `branch` is pushed: its upstream's remote, else origin, else the only one. */
export async function remoteOf(repoPath: string, branch: string): Promise<Remote | undefined> {
  const setting = async (key: string) => (await tryGit(repoPath, ['config', '--get', key])).stdout.trim();
  const names = (await git(repoPath, ['remote'])).split('\n').filter(Boolean);
  const upstream = await setting(`branch.${branch}.remote`);
  const name = [upstream, 'origin', ...(names.length === 1 ? names : [])].find((each) => names.includes(each));
  return name ? { name, url: await setting(`remote.${name}.url`), branch } : undefined;
}

/** Whether the remote branch held `commit` when git last heard from it. */
export async function wasPushed(repoPath: string, remote: Remote, commit: string): Promise<boolean> {
  return isAncestor(repoPath, commit, `refs/remotes/${remote.name}/${remote.branch}`);
}

/** Whether the remote branch holds `commit`. Asks the remote, and goes by its last word when it cannot be reached. */
export async function isPushed(repoPath: string, remote: Remote, commit: string, signal: AbortSignal) {
  const ref = `refs/heads/${remote.branch}`;
  const listed = await tryGit(repoPath, ['ls-remote', '--', remote.name, ref], {
    timeoutMs: NETWORK_TIMEOUT_MS,
    signal,
  });
  if (listed.exitCode !== 0) return wasPushed(repoPath, remote, commit);
  const [tip] = listed.stdout.split('\n').flatMap((line) => (line.endsWith(`\t${ref}`) ? line.split('\t') : []));
  if (!tip || tip === commit) return tip === commit;
  return (await fetchCommit(repoPath, remote, tip, signal)) !== undefined && isAncestor(repoPath, commit, tip);
}

/** Makes sure that we have a commit of the remote's. Moves none of the user's refs. */
export async function fetchCommit(repoPath: string, remote: Remote | undefined, commit: string, signal: AbortSignal) {
  if (!/^[0-9a-f]{7,64}$/.test(commit)) return undefined;
  const fetch = ['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', '--no-auto-gc', '--refmap=', '--'];
  let found = await resolveCommit(repoPath, commit);
  if (!remote) return found;
  for (const wanted of [`refs/heads/${remote.branch}`, commit]) {
    if (found) break;
    await tryGit(repoPath, [...fetch, remote.name, wanted], { timeoutMs: NETWORK_TIMEOUT_MS, signal });
    found = await resolveCommit(repoPath, commit);
  }
  return found;
}
