import { join } from 'node:path';
import * as z from 'zod';
import { type SuiteRun, suiteRunSchema } from '../../../ledger/evidence.ts';
import { hasCode, messageOf, type TriangleError } from '../../base/errors.ts';
import { writeAtomic } from '../../base/files.ts';
import { ensureHome } from '../../base/home.ts';
import { readStored } from '../../base/json.ts';
import { sha256 } from '../../base/text.ts';
import { git } from '../../system/git.ts';
import type { Runtime } from '../../system/runtime.ts';
import { createWorkspace, discardWorkspace } from '../../workspaces/workspace.ts';
import { runSetup } from '../installs/run-setup.ts';
import { NO_LIST, type Test, type TestList, testListSchema } from '../reports/test-list.ts';
import type { Suite } from '../suites/suite.ts';
import { VERIFY_PATH } from '../suites/verify-file.ts';
import { withoutContention } from './contention.ts';
import { copyFiles } from './copy-files.ts';
import { type CommandPlace, endSurvivors, type PhaseResult, runAgain, runPhase } from './run-commands.ts';

/** One round of checking. A job has one at a time. */
export interface Checking {
  runtime: Runtime;
  repoPath: string;
  /** The commit that the change is judged against, where there is a change. */
  base?: string;
  suite: Suite;
  jobId: string;
  /** The job that checked the change's first rounds, where that was another. */
  roundsOf?: string;
  /** Within one attempt of a job, a tree is checked once, however often the call is repeated. */
  attempt: string;
  signal?: AbortSignal;
}

export interface Target {
  commit: string;
  tree: string;
}

/** `reruns` are the lists of the further runs that `ChooseAgain` asked for. They do not change `run`. */
export const observedSchema = z.object({ run: suiteRunSchema, list: testListSchema, reruns: z.array(testListSchema) });
export type Observed = z.infer<typeof observedSchema>;

/**
 * Asked after each run of the checks which tests to run again in the same folder, until it names none. A runner that
 * cannot be narrowed runs more than those.
 */
export type ChooseAgain = (list: TestList, reruns: TestList[]) => Test[];

export interface RunOptions {
  chooseAgain?: ChooseAgain;
  /** The tree lacks the change or is broken on purpose, so its failure is no sign of a clash with another run. */
  isMeantToFail?: boolean;
}

/** Runs the suite on a clean checkout of a commit. `label` starts the names of its logs. */
export async function runSuite(
  checking: Checking,
  { commit, tree }: Target,
  label: string,
  { chooseAgain, isMeantToFail }: RunOptions = {},
): Promise<Observed> {
  const { runtime, suite, jobId, attempt, signal } = checking;
  signal?.throwIfAborted();
  const key = sha256(JSON.stringify([tree, suite.name, suite.hash, attempt])).slice(0, 24);
  const recordPath = join(runtime.paths.logs, jobId, `run-${key}.json`);
  const finished = await readStored(recordPath, observedSchema);
  const folder = join(runtime.paths.worktrees, jobId, 'check');
  await ensureHome(runtime.paths);
  await endSurvivors(runtime, jobId);
  try {
    if (finished) return finished;
    const place = { jobId, base: checking.base, folder, label, signal };
    const observe = async () => {
      const { list = NO_LIST, ...result } = await runInCheckout(checking, commit, place);
      const reruns: TestList[] = [];
      for (let only = chooseAgain?.(list, reruns); only?.length; only = chooseAgain?.(list, reruns)) {
        reruns.push(await runAgain(runtime, suite, place, only));
      }
      const run = { ...result, tree, suite: { name: suite.name, hash: suite.hash, source: suite.source } };
      return { run, list, reruns };
    };
    const observed = await withoutContention(checking, observe, isMeantToFail);
    await writeAtomic(recordPath, JSON.stringify(observed));
    return observed;
  } finally {
    // A test may leave a folder that cannot be deleted, which is no reason to lose its result.
    await discardWorkspace(folder, runtime.logDefect).catch(runtime.logDefect);
  }
}

export async function targetOf(repoPath: string, commit: string): Promise<Target> {
  return { commit, tree: await git(repoPath, ['rev-parse', '--verify', '--end-of-options', `${commit}^{tree}`]) };
}

/** The answer for a tree whose suite is missing, or was refused with `problem`. */
export function withoutSuite(tree: string, problem: TriangleError | undefined): SuiteRun {
  if (problem) return { outcome: 'could_not_check', detail: problem.message, tree, commands: [] };
  const detail = `No checks are declared, and none could be inferred. Run \`dev-triangle init\` and commit ${VERIFY_PATH}.`;
  return { outcome: 'no_checks', detail, tree, commands: [] };
}

async function runInCheckout(
  { runtime, repoPath, suite }: Checking,
  commit: string,
  place: CommandPlace,
): Promise<PhaseResult> {
  try {
    await createWorkspace({ repoPath, folder: place.folder, commit });
  } catch (error) {
    // The commit can be the cause: a name too long for this system, or a submodule's commit that is not here.
    if (!hasCode(error, 'git_failed')) throw error;
    return { outcome: 'could_not_check', detail: messageOf(error), commands: [] };
  }
  const { problem } = await copyFiles(repoPath, place.folder, suite.copy);
  if (problem) return { outcome: 'could_not_check', detail: problem, commands: [] };
  const setup = await runSetup(runtime, suite, place);
  if (setup.outcome !== 'passed') return setup;
  const checks = await runPhase(runtime, suite, 'check', place);
  return { ...checks, commands: [...setup.commands, ...checks.commands] };
}
