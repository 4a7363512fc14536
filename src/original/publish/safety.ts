import { join } from 'node:path';
import { countFitting } from '../../base/answer.ts';
import { exists } from '../../base/files.ts';
import { git, splitFields, tryGit } from '../../system/git.ts';
import { type SecretFinding, scanCommits, scanFiles } from '../../system/secret-scan.ts';
import type { Project } from './project.ts';

const MAX_WARNINGS = 15;
const FINDINGS_CHARS = 5000;
/** Files that exist to hold secrets, which are often binary or too short for any pattern. */
const SECRET_FILE = /(^|\/)(\.env|\.env(\.[^/]+)?\.local|id_(rsa|dsa|ecdsa|ed25519)|[^/]+\.(p12|pfx|jks))$/i;
const LOCAL_FOLDER = /^(.*?(?:^|\/)(?:node_modules|\.venv|__pycache__)\/).*$/s;

interface Warning {
  path: string;
  type: 'left_out' | 'nested_repository' | 'unreadable_gitignore' | 'lfs_history_not_scanned';
}

export type Safety = Awaited<ReturnType<typeof scanOutgoing>>;

/** Scans the commits that `revisions` select, and the files that are yet to be committed. */
export async function scanOutgoing(project: Project, revisions: string[], signal: AbortSignal) {
  const { folder, uncommitted } = project;
  const hasCommits = revisions.length > 0;
  // Commits hold only pointers to the files in Git LFS, but a push uploads their content too.
  const large = hasCommits ? splitFields(await git(folder, ['ls-files', '-z', ':(attr:filter=lfs)'])) : [];
  const files = new Set([...uncommitted, ...large]);
  const scans = [await scanFiles(folder, files, signal)];
  if (hasCommits) scans.push(await scanCommits(folder, revisions, signal));
  const findings: SecretFinding[] = scans.flatMap((scan) => scan.findings);

  const committed = new Set(hasCommits ? await committedPaths(folder, revisions, signal) : []);
  const paths = new Set([...files, ...committed]);
  for (const path of paths) {
    if (!SECRET_FILE.test(path) || findings.some((finding) => finding.path === path)) continue;
    if (committed.has(path) || (await exists(join(folder, path)))) findings.push({ path, type: 'secret_file' });
  }

  const incomplete = scans.find((scan) => scan.incomplete)?.incomplete;
  return {
    scannedFiles: paths.size,
    /** The scan did not finish, so the lack of findings proves nothing. */
    truncated: incomplete !== undefined,
    incomplete,
    blockingFindings: findings.slice(0, countFitting(findings, FINDINGS_CHARS)),
    findingCount: findings.length,
    warnings: warningsOf(project, large).slice(0, MAX_WARNINGS),
  };
}

/** Why this must not be published, if it must not. */
export function safetyProblem({ findingCount, incomplete, blockingFindings }: Safety): string | undefined {
  if (findingCount === 0) {
    return incomplete && `The secret scan could not finish: ${incomplete}. Put that right, or check and push by hand.`;
  }
  const inHistory = blockingFindings.some(({ commit }) => commit)
    ? ' One with a commit is in the history, so deleting it is not enough: rewrite those commits.'
    : '';
  return `Likely secrets would be published (safety.blockingFindings). Remove them or ignore their files.${inHistory}`;
}

/** A failure of git is ignored here: `scanCommits` meets the same one, and reports its scan as incomplete. */
async function committedPaths(folder: string, revisions: string[], signal: AbortSignal): Promise<string[]> {
  const listing = ['--format=', '--name-only', '-z', '--root', '--no-renames', '--diff-merges=first-parent'];
  const args = [
    '--no-replace-objects',
    'log',
    ...listing,
    '--no-show-signature',
    '--diff-filter=d',
    ...revisions,
    '--',
  ];
  return splitFields((await tryGit(folder, args, { signal })).stdout);
}

function warningsOf({ ignoreEntries, uncommitted, leftOut }: Project, large: string[]): Warning[] {
  const each = (type: Warning['type'], paths: Iterable<string>) => [...paths].map((path) => ({ path, type }));
  const nested = uncommitted.filter((path) => path.endsWith('/'));
  return [
    ...each('unreadable_gitignore', ignoreEntries ? [] : ['.gitignore']),
    ...each('nested_repository', nested),
    ...each('lfs_history_not_scanned', large.slice(0, 3)),
    ...each('left_out', new Set(leftOut.map((path) => path.replace(LOCAL_FOLDER, '$1')))),
  ];
}
