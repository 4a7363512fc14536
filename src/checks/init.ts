import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { TriangleError } from '../base/errors.ts';
import { ifExists, isInside, readText, writeAtomic } from '../base/files.ts';
import { git, repositoryRoot } from '../system/git.ts';
import { snapshotTree } from '../system/snapshot.ts';
import { inferChecks } from './infer.ts';
import { type Command, DEFAULT_SUITE, DEFAULT_TIMEOUT_SEC, parseVerifyFile, VERIFY_PATH } from './verify-file.ts';

const MAX_FILE_BYTES = 2 * 2 ** 20;

export interface Initialised {
  path: string;
  created: boolean;
  setup: Command[];
  suites: Record<string, { commands: Command[]; timeoutSec: number }>;
  copy: string[];
  env: string[];
  protect: string[];
  /** What is left to do before checks use the file. */
  next?: string;
}

/** Writes verify.json from `commands`, or else from the working tree's manifests. One that exists is only read. */
export async function initChecks(path: string, commands: string[]): Promise<Initialised> {
  const root = await repositoryRoot(path);
  const file = join(root, VERIFY_PATH);
  if (!(await isInside(root, file)) || (await ifExists(lstat(file)))?.isSymbolicLink()) {
    throw new TriangleError(
      'invalid_path',
      `${file} is behind a link, which a commit does not follow. Make it a plain file.`,
    );
  }
  const existing = await readText(file, MAX_FILE_BYTES);
  if (existing !== undefined && commands.length > 0) {
    throw new TriangleError('already_exists', `${file} exists and was left as it is. Edit it to change its commands.`);
  }
  const text = existing ?? (await draft(root, commands));
  const { setup, suites, copy, env, protect } = await parseVerifyFile(
    text,
    existing === undefined ? '--command' : file,
  );
  if (existing === undefined) await writeAtomic(file, text);
  return { path: file, created: existing === undefined, setup, suites, copy, env, protect, next: await nextStep(root) };
}

async function draft(root: string, given: string[]): Promise<string> {
  const inferred = await inferChecks(root, await snapshotTree(root));
  const commands = given.length > 0 ? given : inferred?.suites[DEFAULT_SUITE]?.commands;
  if (!commands) {
    throw new TriangleError(
      'no_checks',
      `No tests were found at the top of ${root}. Name the command that checks it: dev-triangle init --command "make check"`,
    );
  }
  const suites = { [DEFAULT_SUITE]: { commands, timeoutSec: DEFAULT_TIMEOUT_SEC } };
  return `${JSON.stringify({ schemaVersion: 1, setup: inferred?.setup ?? [], suites }, null, 2)}\n`;
}

async function nextStep(root: string): Promise<string | undefined> {
  const status = ['status', '--porcelain', '--ignored', '--untracked-files=all', '--', VERIFY_PATH];
  const stdout = await git(root, status);
  if (stdout === '') return undefined;
  const add = `git add ${stdout.startsWith('!!') ? '--force ' : ''}${VERIFY_PATH}`;
  return `Commit it, since checks are read from the last commit: ${add} && git commit -m "Declare the checks" ${VERIFY_PATH}`;
}
