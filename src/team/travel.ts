import { rm } from 'node:fs/promises';
import { type Artifacts, packOf } from '../../ledger/artifacts.ts';
import { TriangleError } from '../base/errors.ts';
import type { HomePaths } from '../base/home.ts';
import { type OwnCommit, ownCommitsOf } from '../core/own-commits.ts';
import { git, streamGit } from '../system/git.ts';
import type { Team } from '../system/team.ts';
import { headBranchOf } from '../tasks/pull-request/head.ts';
import { fetchCommit, pushRemoteOf } from '../tasks/remote.ts';
import { hasMirror, pointMirror, updateMirror } from '../workspaces/mirror.ts';
import { fetchLargeFiles, shareLargeFiles } from './large-files.ts';
import { mirrorOf, repositoryName } from './repositories.ts';

/**
 * A task's commits travel as git packs beside its record, and their bases through the remote. So work that nobody has
 * checked, and that may hold a secret, is never published, and a runner without a lease cannot hand any in.
 */
export function travelBy(artifacts: Artifacts, paths: HomePaths): Pick<Team, 'shareWork' | 'fetchWork'> {
  const shared = new Set<string>();
  return {
    async shareWork(work, checkout = work.repoPath) {
      const all = ownCommitsOf(work);
      for (const [index, own] of all.entries()) {
        if (shared.has(own.commit)) continue;
        await sharePack(artifacts, checkout, own, all.slice(0, index));
        shared.add(own.commit);
      }
    },

    async fetchWork(work) {
      const { repoPath, remote = '' } = work;
      const name = repositoryName(remote);
      if (!name || mirrorOf(paths, name) !== repoPath) return;
      if (!(await hasMirror(repoPath))) await pointMirror(repoPath, remote);
      const own = ownCommitsOf(work);
      const pushed = [work.base, work.undoes?.commit, ...own.map(({ base }) => base)].filter((id) => id !== undefined);
      const missing = await missingIn(repoPath, [...pushed, ...own.map(({ commit }) => commit)]);
      if (pushed.some((id) => missing.has(id))) await updateMirror(repoPath);
      for (const { commit } of own.filter((each) => missing.has(each.commit))) {
        await fetchLargeFiles(artifacts, repoPath, commit);
        const input = await artifacts.read(packOf(commit));
        if (input) await git(repoPath, ['index-pack', '--stdin'], { input });
      }
      // The task's own commits build on its base, and name its pull request's head only while they land.
      const head = work.pullRequest?.head;
      if (head && (await missingIn(repoPath, [head])).size > 0) {
        const from = { name: (await pushRemoteOf(repoPath, '')) || 'origin', url: remote, branch: headBranchOf(work) };
        await fetchCommit(repoPath, from, head, new AbortController().signal);
      }
      if (work.base && missing.has(work.base) && (await missingIn(repoPath, [work.base])).size > 0) {
        const problem = `The task starts from ${work.base.slice(0, 12)}, which is no longer on the remote`;
        throw new TriangleError('push_needed', `${problem}. Push that commit to any branch, and retry.`);
      }
    },
  };
}

/** Saves a commit of `repoPath` for the team, unless it is there already. */
export async function sharePack(
  artifacts: Artifacts,
  repoPath: string,
  { commit, base }: OwnCommit,
  earlier: OwnCommit[] = [],
): Promise<void> {
  const pack = packOf(commit);
  // One that a killed process wrote here and never sent would pass for the team's.
  await rm(artifacts.localPath(pack), { force: true });
  if ((await artifacts.measure(pack)).bytes > 0) return;
  // First, since the pack stands for all of it.
  await shareLargeFiles(artifacts, repoPath, { commit, base }, earlier);
  const args = ['pack-objects', '--revs', '--stdout', '--quiet'];
  await streamGit(repoPath, args, (content) => artifacts.write(pack, content), { input: `${commit}\n^${base}\n` });
  await rm(artifacts.localPath(pack), { force: true });
}

export async function missingIn(repoPath: string, ids: string[]): Promise<Set<string>> {
  if (ids.length === 0) return new Set();
  const answer = await git(repoPath, ['cat-file', '--batch-check'], { input: `${ids.join('\n')}\n` });
  return new Set(answer.split('\n').flatMap((line) => /^(.*) missing$/.exec(line)?.[1] ?? []));
}
