import { join } from 'node:path';
import { messageOf, TriangleError } from '../base/errors.ts';
import { withLock } from '../base/lock.ts';
import { git } from '../system/git.ts';
import { backUp } from './files/backups.ts';
import { Draft, type FileChange } from './files/draft.ts';
import type { Workspace } from './workspace.ts';

/** An empty folder, which git does not see. It is in the repository so that every home folder shares it. */
const LOCK = '.phases.lock';
const ATTEMPTS = 5;

export interface TransactionOptions {
  /** What is being done, for the commit and the log. */
  subject: string;
  dryRun?: boolean;
  /** Set when text is being replaced or removed, which a person may want back. */
  backUp?: boolean;
}

/** What every operation that writes adds to its result. */
export interface Written {
  changes: FileChange[];
  /** Given when text was replaced or removed. */
  removed_lines?: { file: string; lines: string }[];
  dry_run?: true;
  /** The folder that holds the files as they were. */
  backup?: string;
  commit?: string;
  warning?: string;
}

/** Runs `change` on a draft under the lock, and saves the draft. It runs again if an editor saved in the meantime. */
export async function transact<T extends object>(
  workspace: Workspace,
  options: TransactionOptions,
  change: (draft: Draft) => Promise<T>,
): Promise<T & Written> {
  const { root, runtime } = workspace;
  const attempt = async (): Promise<(T & Written) | undefined> => {
    const draft = new Draft(root);
    const result = {
      ...(await change(draft)),
      changes: draft.changes(),
      removed_lines: options.backUp ? await draft.removedLines() : undefined,
    };
    if (options.dryRun) return { ...result, dry_run: true };
    const backup = options.backUp ? await backUp(runtime.paths, draft) : undefined;
    if (!(await draft.save())) return undefined;
    const files = result.changes.map(({ file }) => file);
    if (workspace.verbose) runtime.log('info', options.subject, { root, files });
    const committed = workspace.autoCommit && files.length > 0 && (await commit(root, files, options.subject));
    return { ...result, backup, ...committed };
  };
  for (let count = 0; count < ATTEMPTS; count++) {
    // The lock is taken anew each time, since an attempt also fails by having lost it.
    const result = await (options.dryRun ? attempt() : withLock(join(root, LOCK), attempt));
    if (result) return result;
  }
  throw new TriangleError('locked', `Another program keeps changing the plan in ${root}. Stop it and try again.`);
}

export function filesOf(changes: readonly FileChange[], ...types: FileChange['change_type'][]): string[] {
  return changes.filter(({ change_type }) => types.length === 0 || types.includes(change_type)).map(({ file }) => file);
}

/** Commits these files alone, whatever else is staged. The edit is made by now, so a failure is only a warning. */
async function commit(root: string, files: readonly string[], subject: string): Promise<Partial<Written>> {
  const paths = ['--pathspec-from-file=-', '--pathspec-file-nul'];
  const options = { input: files.join('\0'), timeoutMs: 60_000 };
  try {
    await git(root, ['--literal-pathspecs', 'add', '--intent-to-add', '--ignore-removal', ...paths], options);
    await git(root, ['--literal-pathspecs', 'commit', '--quiet', '--only', `--message=${subject}`, ...paths], options);
    return { commit: await git(root, ['rev-parse', 'HEAD']) };
  } catch (error) {
    return { warning: `The files were written, but auto_commit did not commit them: ${messageOf(error)}` };
  }
}
