import { rm } from 'node:fs/promises';
import { type Artifacts, packOf } from '../../ledger/artifacts.ts';
import { TriangleError } from '../base/errors.ts';
import type { HomePaths } from '../base/home.ts';
import { git, streamGit } from '../system/git.ts';
import type { Team, Work } from '../system/team.ts';
import { pointMirror, updateMirror } from '../workspaces/mirror.ts';
import { hasMirror, mirrorOf, repositoryName } from './repositories.ts';

/** A commit of ours, and the one on the remote that it builds on. */
interface OwnCommit {
  commit: string;
  base: string;
}

/**
 * A task's commits travel as git packs beside its record, and their bases through the remote. So work that nobody has
 * checked, and that may hold a secret, is never published, and a runner without a lease cannot hand any in.
 */
export function travelBy(artifacts: Artifacts, paths: HomePaths): Pick<Team, 'shareWork' | 'fetchWork'> {
  const shared = new Set<string>();
  return {
    async shareWork(work, checkout = work.repoPath) {
      for (const { commit, base } of ownCommitsOf(work).filter((each) => !shared.has(each.commit))) {
        const pack = packOf(commit);
        if ((await artifacts.measure(pack)).bytes === 0) {
          const input = `${commit}\n^${base}\n`;
          const args = ['pack-objects', '--revs', '--stdout', '--quiet'];
          await streamGit(checkout, args, (content) => artifacts.write(pack, content), { input });
          await rm(artifacts.localPath(pack), { force: true });
        }
        shared.add(commit);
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
        const input = await artifacts.read(packOf(commit));
        if (input) await git(repoPath, ['index-pack', '--stdin'], { input });
      }
      if (work.base && missing.has(work.base) && (await missingIn(repoPath, [work.base])).size > 0) {
        const problem = `The task starts from ${work.base.slice(0, 12)}, which is no longer on the remote`;
        throw new TriangleError('push_needed', `${problem}. Push that commit to any branch, and retry.`);
      }
    },
  };
}

function ownCommitsOf({ attempts, base, landing, partialSnapshots = [], unpushedTip }: Work): OwnCommit[] {
  const changes = attempts.flatMap(({ rounds }) => rounds.flatMap(({ change }) => change ?? []));
  const toLand = { commit: landing?.batch?.top ?? landing?.commit, base: landing?.parent };
  const toCheck = [...partialSnapshots.map(({ commit }) => commit), unpushedTip].map((commit) => ({ commit, base }));
  return [...changes, toLand, ...toCheck].flatMap(({ commit, base }) => (commit && base ? { commit, base } : []));
}

async function missingIn(repoPath: string, ids: string[]): Promise<Set<string>> {
  if (ids.length === 0) return new Set();
  const answer = await git(repoPath, ['cat-file', '--batch-check'], { input: `${ids.join('\n')}\n` });
  return new Set(answer.split('\n').flatMap((line) => /^(.*) missing$/.exec(line)?.[1] ?? []));
}
