import { readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, TriangleError } from '../base/errors.ts';
import { exists } from '../base/files.ts';
import { withLongLock } from '../base/lock.ts';
import { clip, oneLine } from '../base/text.ts';
import { git, resolveCommit, tryGit } from '../system/git.ts';
import type { RunResult } from '../system/process.ts';
import { buildTree } from '../system/snapshot.ts';
import { filtersIn } from './lfs.ts';
import { adoptCheckout } from './mirror-checkout.ts';

// A mirror is a repository of our own that follows a team's remote. It has no branch checked out.

const ASK_MS = 120_000;
/** The first fetch brings the whole history. */
const FETCH_MS = 30 * 60_000;
const REFSPECS = ['+refs/heads/*:refs/heads/*', '+refs/heads/*:refs/remotes/origin/*', '+refs/tags/*:refs/tags/*'];
const REFUSED = /Authentication failed|could not read Username|Permission denied|not found|not appear to be a git/i;

const NO_CHECKOUT = 'dev-triangle/no-checkout';

export async function isMirror(repoPath: string): Promise<boolean> {
  const head = await readFile(join(repoPath, '.git', 'HEAD'), 'utf8').catch(() => '');
  return head.trim() === `ref: refs/heads/${NO_CHECKOUT}`;
}

/** Whether `pointMirror` has come to its end there. */
export async function hasMirror(mirror: string): Promise<boolean> {
  const config = join(mirror, '.git', 'config');
  return (
    (await exists(config)) && (await tryGit(mirror, ['config', '--file', config, 'remote.origin.url'])).exitCode === 0
  );
}

/** Makes the mirror if need be, and has it fetch from `url`, in the way that `checkout` does. */
export function pointMirror(mirror: string, url: string, checkout?: string): Promise<void> {
  return inTurn(mirror, async () => {
    await git(mirror, ['init', '--quiet', '--template=', `--initial-branch=${NO_CHECKOUT}`]);
    await adoptCheckout(mirror, checkout);
    await git(mirror, ['config', 'remote.origin.fetch', '+refs/heads/*:refs/remotes/origin/*']);
    await git(mirror, ['config', '--', 'remote.origin.url', url]);
  });
}

/** Brings every branch and tag up to date. */
export function updateMirror(mirror: string): Promise<void> {
  const args = ['fetch', '--quiet', '--prune', '--no-write-fetch-head', '--refmap=', 'origin', ...REFSPECS];
  return inTurn(mirror, async () => {
    const fetched = await tryGit(mirror, args, { timeoutMs: FETCH_MS });
    if (fetched.exitCode !== 0) throw unreachable(fetched);
  });
}

/** Makes the mirror's branch what the remote's is now. */
export async function followBranch(mirror: string, branch: string): Promise<void> {
  const ref = `refs/heads/${branch}`;
  const listed = await tryGit(mirror, ['ls-remote', 'origin', ref], { timeoutMs: ASK_MS });
  if (listed.exitCode !== 0) throw unreachable(listed);
  if (!listed.stdout.includes(`${await resolveCommit(mirror, ref)}\t${ref}\n`)) await updateMirror(mirror);
}

/** Sends what Git LFS keeps for a commit, as its hook does in a checkout. Call it before any branch gets the commit. */
export async function pushLargeFiles(mirror: string, remote: string, commit: string, signal: AbortSignal) {
  if (!(await filtersIn(mirror, commit)).includes('lfs')) return;
  // With no files checked out, it reads the server's address from the `.lfsconfig` in the index.
  await buildTree(mirror, async (env) => {
    await git(mirror, ['read-tree', commit], { env });
    const args = ['-c', 'lfs.allowIncompletePush=false', 'lfs', 'push', remote, commit];
    const sent = await tryGit(mirror, args, { env, timeoutMs: FETCH_MS, signal });
    if (sent.exitCode === 0) return;
    const problem = `Git LFS could not send the large files (${saidBy(sent)}), so nothing was pushed`;
    throw new TriangleError('push_refused', `${problem}. Let the runner's owner put that right, and land again.`);
  });
}

/** Moves the remote's branch from `parent` and from nowhere else. */
export async function pushBranch(
  mirror: string,
  branch: string,
  move: { parent: string; commit: string },
  signal: AbortSignal,
) {
  const ref = `refs/heads/${branch}`;
  const flags = ['--quiet', '--no-follow-tags', `--force-with-lease=${ref}:${move.parent}`];
  const pushed = await tryGit(mirror, ['push', ...flags, 'origin', `${move.commit}:${ref}`], {
    timeoutMs: ASK_MS,
    signal,
  });
  if (pushed.exitCode === 0) return;
  const next = "Let the runner's owner check its access, or land it as a pull request.";
  throw new TriangleError('push_refused', `git could not push to ${branch} (${saidBy(pushed)}). ${next}`);
}

/** Only the holder of this lock writes the configuration and the fetched refs, so git's locks on them are a dead one's. */
function inTurn(mirror: string, action: () => Promise<void>): Promise<void> {
  const folder = join(mirror, '.git');
  return withLongLock(join(folder, 'dev-triangle-turn'), () =>
    action().catch(async (error) => {
      // Any other failure, such as a remote that is down, is no reason to touch a lock that git may be using.
      if (!/(cannot|could not) lock|\.lock'/i.test(messageOf(error))) throw error;
      const left = (await readdir(folder, { recursive: true })).filter((name) =>
        /^(?!refs.dev-triangle-).*\.lock$/.test(name),
      );
      if (left.length === 0) throw error;
      for (const name of left) await rm(join(folder, name), { force: true });
      return action();
    }),
  );
}

function unreachable(result: RunResult): TriangleError {
  const code = REFUSED.test(result.stderr) ? 'remote_refused' : 'remote_unreachable';
  const next = 'See that `git fetch` works on this machine without a prompt.';
  return new TriangleError(code, `git could not fetch from the remote (${saidBy(result)}). ${next}`);
}

function saidBy({ stderr, stdout }: RunResult): string {
  return clip(oneLine(stderr || stdout), 400) || 'no answer';
}
