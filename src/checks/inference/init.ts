import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { TriangleError } from '../../base/errors.ts';
import { ifExists, isInside, readText, writeAtomic } from '../../base/files.ts';
import { folderWithin } from '../../system/folder-within.ts';
import { git, repositoryRoot } from '../../system/git.ts';
import { snapshotTree } from '../../system/snapshot.ts';
import { inFolder } from '../suites/command-line.ts';
import {
  type Command,
  DEFAULT_SUITE,
  DEFAULT_TIMEOUT_SEC,
  parseVerifyFile,
  VERIFY_PATH,
} from '../suites/verify-file.ts';
import { foldersOf, holds } from './folder.ts';
import { checksOf, stepsOf } from './infer.ts';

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
  const text = existing ?? (await draft(root, await folderWithin(root, path), commands));
  const { setup, suites, copy, env, protect } = await parseVerifyFile(
    text,
    existing === undefined ? '--command' : file,
  );
  if (existing === undefined) await writeAtomic(file, text);
  return { path: file, created: existing === undefined, setup, suites, copy, env, protect, next: await nextStep(root) };
}

/** Commands that are given belong to the package that the user is in, and need only its setup. */
async function draft(root: string, here: string, given: string[]): Promise<string> {
  const folders = await foldersOf(root, await snapshotTree(root), here);
  const own = folders.findLast(({ path }) => holds(path, here))?.path ?? '.';
  const ownSteps = given.length > 0 ? await stepsOf(folders.filter(({ path }) => holds(own, path))) : [];
  const inferred = checksOf(ownSteps.length > 0 ? ownSteps : await stepsOf(folders));
  const found = inferred?.suites[DEFAULT_SUITE];
  const commands = given.length > 0 ? given.map((line) => inFolder(own, line)) : found?.commands;
  if (!commands) {
    throw new TriangleError(
      'no_checks',
      `No tests were found in ${root}. Name the command that checks it: dev-triangle init --command "make check"`,
    );
  }
  const suites = { [DEFAULT_SUITE]: { commands, timeoutSec: DEFAULT_TIMEOUT_SEC } };
  const reports = given.length === 0 && inferred?.reports.length ? inferred.reports : undefined;
  return `${JSON.stringify({ schemaVersion: 1, setup: inferred?.setup ?? [], reports, suites }, null, 2)}\n`;
}

async function nextStep(root: string): Promise<string | undefined> {
  const status = ['status', '--porcelain', '--ignored', '--untracked-files=all', '--', VERIFY_PATH];
  const stdout = await git(root, status);
  if (stdout === '') return undefined;
  const add = `git add ${stdout.startsWith('!!') ? '--force ' : ''}${VERIFY_PATH}`;
  return `Commit it, since checks are read from the last commit: ${add} && git commit -m "Declare the checks" ${VERIFY_PATH}`;
}
