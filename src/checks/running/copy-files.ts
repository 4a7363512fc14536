import { copyFile, lstat, mkdir, readdir, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import picomatch from 'picomatch';
import { ifExists, isInside } from '../../base/files.ts';
import { git, splitFields } from '../../system/git.ts';
import { checkoutBehind } from '../../workspaces/mirror-checkout.ts';
import { learnSecrets } from '../secrets/copied-secrets.ts';
import { VERIFY_PATH } from '../suites/verify-file.ts';

const MAX_FILES = 10_000;
/** A pattern looks inside these only where it names them. */
const INSTALLED = ['node_modules', '.venv', 'venv'];

interface Copied {
  files: string[];
  problem?: string;
}

/**
 * Puts a suite's `copy` files and folders from the user's checkout into one of ours. What the commit already holds
 * is not replaced, since the evidence is about that commit. No link is followed out of either checkout.
 */
export async function copyFiles(repoPath: string, folder: string, paths: readonly string[]): Promise<Copied> {
  const { files, problem, checkout } = await findCopies(repoPath, paths);
  if (problem) return { files: [], problem };
  for (const path of files) {
    const target = join(folder, path);
    if (await ifExists(lstat(target))) continue;
    if (!(await canHold(folder, dirname(path)))) {
      return { files, problem: `${path} cannot be copied: the commit has a link or a file in place of its folder.` };
    }
    await mkdir(dirname(target), { recursive: true });
    await copyFile(join(checkout, path), target);
  }
  return { files };
}

/** The files that `copy` names, and the checkout that has them. From here on, this process redacts their values. */
export async function findCopies(repoPath: string, paths: readonly string[]) {
  const checkout = await checkoutBehind(repoPath);
  return { checkout, ...(await copiesIn(checkout, paths)) };
}

async function copiesIn(repoPath: string, paths: readonly string[]): Promise<Copied> {
  const files: string[] = [];
  const refuse = (path: string, why: string) => ({
    files,
    problem: `${path}, under "copy" in ${VERIFY_PATH}, ${why}. Put that right in ${repoPath}, or take it off the list.`,
  });
  const patterns = paths.filter(isPattern);
  const queue = paths.filter((path) => !isPattern(path));
  for (const pattern of patterns) {
    const found = await untrackedMatches(repoPath, pattern);
    if (queue.length + found.length > MAX_FILES) return refuse(pattern, `brings the number of files past ${MAX_FILES}`);
    queue.push(...found);
  }
  for (const path of queue) {
    const source = join(repoPath, path);
    const info = await ifExists(stat(source));
    if (!info) return refuse(path, 'does not exist');
    if (!(await isInside(repoPath, source))) return refuse(path, 'is a link that leads out of the repository');
    if (info.isDirectory()) {
      if ((await lstat(source)).isSymbolicLink()) return refuse(path, 'is a link to a folder');
      for (const name of await readdir(source)) if (name !== '.git') queue.push(`${path}/${name}`);
      if (queue.length > MAX_FILES) return refuse(path, `brings the number of files past ${MAX_FILES}`);
    } else if (info.isFile()) {
      files.push(path);
      await learnSecrets(source, info.size);
    }
  }
  return { files: [...new Set(files)] };
}

/** Tells whether a path is one that `copy` names, or lies in a folder that it names. */
export function copyMatcher(paths: readonly string[]): (path: string) => boolean {
  const matches = picomatch(
    paths.filter(isPattern).flatMap((pattern) => [pattern, `${pattern}/**`]),
    { dot: true, nonegate: true, literalBrackets: true },
  );
  return (path) => matches(path) || paths.some((each) => `${path}/`.startsWith(`${each}/`));
}

/** Brackets are taken as they stand, since routers put them in the names of folders. */
function isPattern(path: string): boolean {
  return /[*?]|\{.*,.*\}/.test(path);
}

/** A pattern may match nothing, so it also serves for a file that not everyone has. */
async function untrackedMatches(repoPath: string, pattern: string): Promise<string[]> {
  const segments = pattern.split('/');
  const skipped = INSTALLED.filter((name) => !segments.includes(name)).map((name) => `--exclude=${name}`);
  const start =
    segments
      .slice(
        0,
        segments.findIndex((segment) => /[*?{]/.test(segment)),
      )
      .join('/') || '.';
  const listing = await git(repoPath, ['--literal-pathspecs', 'ls-files', '-z', '--others', ...skipped, '--', start]);
  // Another repository is listed as a folder.
  return splitFields(listing)
    .filter((path) => !path.endsWith('/'))
    .filter(copyMatcher([pattern]));
}

async function canHold(folder: string, path: string): Promise<boolean> {
  if (path === '.') return true;
  const info = await ifExists(lstat(join(folder, path)));
  return (!info || info.isDirectory()) && canHold(folder, dirname(path));
}
