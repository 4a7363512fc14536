import { join, relative } from 'node:path';
import type { SuiteRun } from '../../ledger/evidence.ts';
import { TriangleError } from '../base/errors.ts';
import { exists, uniqueName } from '../base/files.ts';
import { ensureHome } from '../base/home.ts';
import type { Caller } from '../base/tool.ts';
import { checkCommit } from '../checks/check-commit.ts';
import { listSuites } from '../checks/suites/suite.ts';
import { DEFAULT_SUITE, VERIFY_PATH } from '../checks/suites/verify-file.ts';
import { appointDeputy } from '../system/deputy.ts';
import { readBlob, repositoryRoot, resolveCommit, tryGit } from '../system/git.ts';
import { commitTree, snapshotTree } from '../system/snapshot.ts';
import { diffTrees } from '../system/tree-diff.ts';
import type { Pulled } from './upstream.ts';
import { removeValidatorRun } from './validator-run.ts';
import type { Workspace } from './workspace.ts';

const HEARTBEAT_MS = 10_000;

export interface Validation {
  runs: (SuiteRun & { name: string })[];
  /** The files that differ now from the tree that was checked, relative to the plan's root. */
  changedSince(): Promise<string[]>;
}

/**
 * Runs suites on a clean checkout of the working tree as it stands, or as `pulled`. With none `named`, the repository's default
 * suite runs, if it declares one.
 */
export async function validate(
  workspace: Workspace,
  named: string[] | undefined,
  caller: Caller,
  pulled?: Pulled,
): Promise<Validation> {
  const { runtime, root } = workspace;
  const isDeclared = (await declaresSuites(root)) || (pulled && (await readBlob(root, pulled.tree, VERIFY_PATH)));
  if (named ? named.length === 0 : !isDeclared) return { runs: [], changedSince: async () => [] };
  const repoPath = await repositoryRoot(root);
  const snapshot = pulled?.snapshot ?? (await snapshotTree(repoPath));
  const parent = pulled?.parent ?? (await resolveCommit(repoPath, 'HEAD'));
  const commit = await commitTree(repoPath, pulled?.tree ?? snapshot, parent, 'Validate a phase');
  if (isDeclared) await requireVerifyFile(repoPath, commit);
  const suites = named ?? (await defaultSuites(repoPath, commit));

  const jobId = `phase-${uniqueName()}`;
  const runs: Validation['runs'] = [];
  await ensureHome(runtime.paths);
  // A validator is no job, so it has no supervisor, and a client may kill this server at any moment.
  const dismissDeputy = await appointDeputy(runtime, 'clean-up', jobId);
  try {
    for (const name of suites) {
      // Clients that are told of progress wait longer.
      const tell = () => caller.progress(`Running the suite ${name}`);
      const heartbeat = setInterval(tell, HEARTBEAT_MS);
      tell();
      const run = checkCommit(runtime, { repoPath, commit, suite: name, jobId, signal: caller.signal });
      runs.push({ ...(await run.finally(() => clearInterval(heartbeat))), name });
    }
  } finally {
    await removeValidatorRun(runtime, jobId).finally(dismissDeputy);
  }
  const changedSince = async () => {
    const changes = await diffTrees(repoPath, snapshot, await snapshotTree(repoPath));
    return changes.map(({ path }) => relative(root, join(repoPath, path)).replaceAll('\\', '/'));
  };
  return { runs, changedSince };
}

async function declaresSuites(root: string): Promise<boolean> {
  const { stdout } = await tryGit(root, ['rev-parse', '--show-cdup']);
  return exists(join(root, stdout.trim(), VERIFY_PATH));
}

/** Without this, a file that git ignores would leave the phase with no validator, or with an inferred one. */
async function requireVerifyFile(repoPath: string, commit: string): Promise<void> {
  if (await readBlob(repoPath, commit, VERIFY_PATH)) return;
  const problem = `git ignores ${VERIFY_PATH}, so its suites cannot run`;
  throw new TriangleError('invalid_suite', `${problem}. Add it with \`git add --force ${VERIFY_PATH}\`.`);
}

async function defaultSuites(repoPath: string, commit: string): Promise<string[]> {
  const names = (await listSuites(repoPath, commit)).map(({ name }) => name);
  return names.length === 1 ? names : names.filter((name) => name.toLowerCase() === DEFAULT_SUITE);
}
