import type { Suite } from '../suites/suite.ts';
import type { ChangedFile } from '../trees/changed-files.ts';
import { type Survey, surveyChange } from './survey.ts';

/**
 * What a change may lose because it reverts `commits`: the files that it puts back exactly as they were, as globs, and
 * the tests that those commits wrote in files which others have edited since.
 */
export async function revertedBy(repoPath: string, change: Survey, commits: readonly string[], suite: Suite) {
  const undone = await Promise.all(commits.map((commit) => surveyChange(repoPath, `${commit}^`, commit, suite)));
  const restored = undone.flatMap(({ files }) => files).filter((old) => change.files.some((now) => mirrors(now, old)));
  const written = undone.flatMap(({ edits }) => [
    ...edits.added,
    ...edits.oldTests.flatMap(({ heir, isIntact }) => (heir && !isIntact ? heir : [])),
  ]);
  return {
    files: restored.map(({ path }) => `./${path}`),
    // One without a title stands for its whole file.
    tests: written.filter(({ title }) => title !== ''),
    added: undone.flatMap(({ edits }) => edits.added).filter(({ title }) => title !== ''),
  };
}

function mirrors(one: ChangedFile, other: ChangedFile): boolean {
  return one.path === other.path && one.before?.id === other.after?.id && one.after?.id === other.before?.id;
}
