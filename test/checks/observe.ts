import { readFileSync } from 'node:fs';
import { runSuite, targetOf } from '../../src/checks/running/run-suite.ts';
import { findSuite } from '../../src/checks/suites/suite.ts';
import { project } from './projects.ts';

/** A test as one line: its outcome, file and name, and which one of that name it is unless the first. */
export const linesOf = ({ tests }) =>
  tests.map(
    ({ outcome, file, name, occurrence }) => `${outcome} ${file} ${name}${occurrence > 1 ? ` #${occurrence}` : ''}`,
  );

/** Runs the suite of a project with these files once. */
export async function observe(files, { env = {}, chooseAgain = undefined } = {}) {
  const { box, repo, base } = project(files, env);
  const checking = {
    runtime: box.runtime(),
    repoPath: repo,
    suite: await findSuite(repo, base),
    jobId: 'job',
    attempt: '1',
  };
  const observed = await runSuite(checking, await targetOf(repo, base), 'check', { chooseAgain });
  const log = observed.run.commands.map(({ logPath }) => readFileSync(logPath, 'utf8')).join('');
  const gaps = observed.list.gaps.map(({ kind, file }) => `${kind} ${file ?? ''}`.trim());
  return { ...observed, box, log, gaps, lines: linesOf(observed.list) };
}

/** A `chooseAgain` that runs the failed tests once more. */
export const failedOnce = (list, reruns) =>
  reruns.length > 0 ? [] : list.tests.filter(({ outcome }) => outcome === 'failed');
