import { TriangleError } from '../base/errors.ts';
import { clip, oneLine } from '../base/text.ts';
import { isAncestor, resolveCommit, tryGit } from '../system/git.ts';
import { listSettings, type Setting, valueIn } from '../system/git-config.ts';

export const NETWORK_TIMEOUT_MS = 120_000;

export interface Remote {
  name: string;
  /** As configured, before any insteadOf rule. */
  url: string;
  branch: string;
}

/**
 * The remote branch that `branch` is based on: its upstream, else its namesake on origin or on the only remote. One
 * that tracks another branch, and has commits of its own that were pushed under its own name, is based on those.
 */
export async function remoteOf(repoPath: string, branch: string): Promise<Remote | undefined> {
  const settings = await listSettings(repoPath);
  const [tracked, merge] = [valueIn(settings, `branch.${branch}.remote`), valueIn(settings, `branch.${branch}.merge`)];
  const names = [...new Set(settings.flatMap(([key]) => /^remote\.(.+)\.\w+$/.exec(key)?.[1] ?? []))];
  const isUsable = (each: string) => names.includes(each) || each.includes(':');
  const name = [tracked, 'origin', pushRemoteIn(settings, branch), ...(names.length === 1 ? names : [])].find(isUsable);
  if (!name) return undefined;
  const namesake = { name, url: valueIn(settings, `remote.${name}.url`) || name, branch };
  const upstream = { ...namesake, branch: /^refs\/heads\/(.+)/.exec(merge)?.[1] ?? branch };
  if (name !== tracked || upstream.branch === branch) return namesake;
  const isPublished = await resolveCommit(repoPath, `refs/remotes/${name}/${branch}`);
  return isPublished && !(await wasPushed(repoPath, upstream, `refs/heads/${branch}`)) ? namesake : upstream;
}

/** Where `git push` sends `branch` when that is set apart from where it pulls, as for a fork. Otherwise empty. */
export async function pushRemoteOf(repoPath: string, branch: string): Promise<string> {
  return pushRemoteIn(await listSettings(repoPath), branch);
}

function pushRemoteIn(settings: Setting[], branch: string): string {
  return valueIn(settings, `branch.${branch}.pushremote`) || valueIn(settings, 'remote.pushdefault');
}

export async function authorIn(repoPath: string) {
  const settings = await listSettings(repoPath);
  const [name, email] = [valueIn(settings, 'user.name').trim(), valueIn(settings, 'user.email').trim()];
  return name && email ? { name, email } : undefined;
}

/** Whether the remote branch held `commit` when git last heard from it. */
export async function wasPushed(repoPath: string, remote: Remote, commit: string): Promise<boolean> {
  return isAncestor(repoPath, commit, `refs/remotes/${remote.name}/${remote.branch}`);
}

/** Whether the remote branch holds `commit`. Asks the remote, and goes by its last word when it cannot be reached. */
export async function isPushed(repoPath: string, remote: Remote, commit: string, signal: AbortSignal) {
  const { tip, problem } = await askTip(repoPath, remote, signal);
  if (problem) return wasPushed(repoPath, remote, commit);
  if (!tip || tip === commit) return tip === commit;
  return (await fetchCommit(repoPath, remote, tip, signal)) !== undefined && isAncestor(repoPath, commit, tip);
}

/** Fetches the commit at which the remote branch stands, and returns it. Undefined when there is no such branch. */
export async function fetchBranch(repoPath: string, remote: Remote, signal: AbortSignal): Promise<string | undefined> {
  const { tip, problem } = await askTip(repoPath, remote, signal);
  if (!problem && (!tip || (await fetchCommit(repoPath, remote, tip, signal)))) return tip;
  const isRefused = /Authentication failed|could not read Username|Permission denied|not found/i.test(problem ?? '');
  throw new TriangleError(
    isRefused ? 'auth' : 'unavailable',
    `git could not fetch ${remote.branch} from ${remote.name} (${problem ?? 'the fetch failed'}). See that \`git fetch\` works there without a prompt.`,
  );
}

async function askTip(repoPath: string, remote: Remote, signal: AbortSignal) {
  const ref = `refs/heads/${remote.branch}`;
  const listed = await tryGit(repoPath, ['ls-remote', '--', remote.name, ref], {
    timeoutMs: NETWORK_TIMEOUT_MS,
    signal,
  });
  if (listed.exitCode !== 0) return { problem: clip(oneLine(listed.stderr), 300) || 'no answer' };
  const [tip] = listed.stdout.split('\n').flatMap((line) => (line.endsWith(`\t${ref}`) ? line.split('\t') : []));
  return { tip };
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
