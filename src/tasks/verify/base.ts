import { findSuite } from '../../checks/suites/suite.ts';
import { git, resolveCommit, tryGit } from '../../system/git.ts';
import { mergeBase } from '../../system/git-queries.ts';

const MAX_REMOTE_TIPS = 100;

interface Verified {
  commit: string;
  head: string;
  /** Whether `head` has the commit, so that it is only checked and never lands. */
  isOnBranch: boolean;
  /** The base that the caller gave. */
  named: string | undefined;
}

/** What a commit or the working tree on top of it is measured from, and whether a push would send that commit. */
export async function findBase(repoPath: string, verified: Verified, { ref, suite }: { ref?: string; suite?: string }) {
  const { commit, head, isOnBranch, named } = verified;
  const { local = head, pushed } = await defaultBranchTips(repoPath);
  const unpushed = await unpushedSince(repoPath, commit, ref ? [ref, 'HEAD'] : ['HEAD'], pushed);
  const isUnpushed = unpushed !== undefined;
  if (named) return { base: (await mergeBase(repoPath, commit, [named])) ?? named, isUnpushed };

  // What the current branch already has is no part of a change that is to land on it.
  const own = (await mergeBase(repoPath, commit, isOnBranch ? [local] : [local, head])) ?? head;
  if (!unpushed || (!isOnBranch && own !== commit)) return { base: own, isUnpushed };
  // The commits that bring a repository its first suite have no earlier one to be held to.
  const hasSuite = await findSuite(repoPath, unpushed, suite).catch(() => undefined);
  if (!hasSuite) return { base: own, isUnpushed };
  return { base: isOnBranch ? unpushed : ((await mergeBase(repoPath, commit, [unpushed, head])) ?? own), isUnpushed };
}

/** The default branch as it is here, and as git last saw it on its remote. */
async function defaultBranchTips(repoPath: string): Promise<{ local?: string; pushed?: string }> {
  const remoteHead = (await tryGit(repoPath, ['symbolic-ref', '--quiet', 'refs/remotes/origin/HEAD'])).stdout.trim();
  for (const name of remoteHead ? [remoteHead.replace('refs/remotes/origin/', '')] : ['main', 'master', 'trunk']) {
    const [local, upstream, onOrigin] = await Promise.all(
      [`refs/heads/${name}`, `${name}@{upstream}`, `refs/remotes/origin/${name}`].map((ref) =>
        resolveCommit(repoPath, ref),
      ),
    );
    if (local || onOrigin) return { local: local ?? onOrigin, pushed: upstream ?? onOrigin };
  }
  return {};
}

/**
 * Where the commits start that a push of `commit` would send, if there are any. `branches` may name its upstream, and
 * the first that has one counts. The default branch counts too, so that a rebase onto it adds nobody else's work.
 */
async function unpushedSince(repoPath: string, commit: string, branches: string[], pushedDefault?: string) {
  const upstreams = await Promise.all(
    branches.map((name) => resolveCommit(repoPath, `${name.replace(/^(refs\/)?heads\//, '')}@{upstream}`)),
  );
  const pushed = [upstreams.find(Boolean), pushedDefault].filter((tip) => tip !== undefined);
  const base = await mergeBase(repoPath, commit, pushed.length > 0 ? pushed : await remoteTips(repoPath));
  return base === commit ? undefined : base;
}

/** For someone who sets no upstream, and whose remote or default branch has an unusual name. */
async function remoteTips(repoPath: string): Promise<string[]> {
  const newest = ['--sort=-committerdate', `--count=${MAX_REMOTE_TIPS}`, '--format=%(objectname)'];
  return (await git(repoPath, ['for-each-ref', ...newest, 'refs/remotes'])).split('\n').filter(Boolean);
}
