import type { Work } from '../system/team.ts';

/** A commit of ours, and the one on the remote that it builds on. */
export interface OwnCommit {
  commit: string;
  base: string;
}

/** The commits that a task names, and that a team's remote need not have. */
export function ownCommitsOf({ attempts, base, landing, partialSnapshots = [], unpushedTip }: Work): OwnCommit[] {
  const changes = attempts.flatMap(({ rounds }) => rounds.flatMap(({ change }) => change ?? []));
  const toLand = { commit: landing?.batch?.top ?? landing?.commit, base: landing?.parent };
  const toCheck = [...partialSnapshots.map(({ commit }) => commit), unpushedTip].map((commit) => ({ commit, base }));
  const folders = attempts.flatMap(({ opened = [] }) => opened);
  const byHand = folders.map(({ base, handedIn }) => ({ commit: handedIn?.commit, base }));
  return [...changes, toLand, ...toCheck, ...byHand].flatMap(({ commit, base }) =>
    commit && base ? { commit, base } : [],
  );
}
