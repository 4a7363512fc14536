import type { Evidence, Risk } from '../../../ledger/evidence.ts';
import type { PartialSnapshot } from '../../../ledger/task.ts';
import { redact } from '../../base/redact.ts';
import { listPaths } from '../../base/text.ts';
import { git } from '../../system/git.ts';
import { treeOf } from '../../system/git-queries.ts';
import { buildTree, commitTree } from '../../system/snapshot.ts';
import { changedPaths } from '../change.ts';

/**
 * What would leave this machine in place of the working tree `tree`: that without the files that were never added,
 * and `unpushed`, the commit that a push would send. Each is listed only if it differs.
 */
export async function partialSnapshots(repoPath: string, tree: string, base: string, unpushed: string | undefined) {
  const others = await git(repoPath, ['ls-files', '-z', '--others', '--exclude-standard']);
  const snapshots: PartialSnapshot[] = [];
  const add = async (lacks: PartialSnapshot['lacks'], partial: string) => {
    if (partial === tree || snapshots.some((each) => each.tree === partial)) return;
    const paths = await changedPaths(repoPath, partial, tree);
    const commit = await commitTree(repoPath, partial, base, 'Part of the working tree\n');
    snapshots.push({ lacks, commit, tree: partial, paths: listPaths(paths.map((path) => redact(path))) });
  };
  if (others) {
    const tracked = await buildTree(repoPath, async (env) => {
      await git(repoPath, ['read-tree', tree], { env });
      // A nested repository is listed with a slash at its end.
      await git(repoPath, ['update-index', '--force-remove', '-z', '--stdin'], {
        env,
        input: others.replaceAll('/\0', '\0'),
      });
    });
    await add('untracked', tracked);
  }
  if (unpushed) await add('uncommitted', await treeOf(repoPath, unpushed));
  return snapshots.length > 0 ? snapshots : undefined;
}

/** Adds a risk to a working tree's pass if it rests on something that a commit or a push would leave behind. */
export async function withLeftBehind(
  whole: Evidence,
  snapshots: PartialSnapshot[] = [],
  check: (snapshot: PartialSnapshot) => Promise<Evidence>,
): Promise<Evidence> {
  // A test that fails now and then does so whatever is left out.
  const known = new Set(['flaky', ...whole.risks.map(({ kind }) => kind)]);
  for (const snapshot of whole.outcome === 'passed' ? snapshots : []) {
    const { outcome, risks } = await check(snapshot);
    const result = outcome === 'passed' ? risks.find(({ kind }) => !known.has(kind))?.kind : outcome;
    if (result) return { ...whole, risks: [leftBehind(snapshot, result), ...whole.risks] };
  }
  return whole;
}

function leftBehind({ lacks, paths }: PartialSnapshot, result: string): Risk {
  const detail =
    lacks === 'untracked'
      ? `Without the files that were never added, the result is ${result}: ${paths}. \`git add\` those that it needs.`
      : `For the commits that a push would send, the result is ${result}. Commit what they lack: ${paths}.`;
  return { kind: 'not_committed', detail };
}
