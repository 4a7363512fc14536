import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, TriangleError } from '../base/errors.ts';
import { withLongLock } from '../base/lock.ts';
import { clip, oneLine } from '../base/text.ts';
import { git, resolveCommit, tryGit } from '../system/git.ts';
import type { RunResult } from '../system/process.ts';

// A mirror is a repository of our own that follows a team's remote. It has no branch checked out.

const ASK_MS = 120_000;
/** The first fetch brings the whole history. */
const FETCH_MS = 30 * 60_000;
const REFSPECS = ['+refs/heads/*:refs/heads/*', '+refs/heads/*:refs/remotes/origin/*', '+refs/tags/*:refs/tags/*'];
const REFUSED = /Authentication failed|could not read Username|Permission denied|not found|not appear to be a git/i;

/** Makes the mirror if need be, and has it fetch from `url`. */
export function pointMirror(mirror: string, url: string): Promise<void> {
  return inTurn(mirror, async () => {
    await git(mirror, ['init', '--quiet', '--template=', '--initial-branch=dev-triangle/no-checkout']);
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

function saidBy({ stderr }: RunResult): string {
  return clip(oneLine(stderr), 400) || 'no answer';
}
