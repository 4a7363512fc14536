import { lstat, readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { exists, ifExists } from '../base/files.ts';
import { git, splitFields } from '../system/git.ts';
import { looseFiles, withinAny } from './files.ts';
import type { Workspace } from './workspace.ts';

/** Nobody writes this many files one by one. */
const MAX_FILES_IN_FOLDER = 1000;

/** What tools make, wherever it is. */
const MADE_BY_TOOLS = [
  /^(node_modules|bower_components|__pycache__|\.?venv|CMakeFiles|htmlcov|zig-cache|.*\.(egg-info|dSYM))$/,
  /^\.(git|DS_Store|tox|nox|eggs|hypothesis|gradle|next|nuxt|svelte-kit|turbo|nx|yarn|pnp\..*|pnpm-store|nyc_output)$/,
  /^\.(coverage(\..*)?|dart_tool|terraform|[\w-]*cache)$/,
  /\.(log|py[co]|class|[oad]|so|dylib|dll|exe|obj|pdb|gc(da|no)|profraw|map|tsbuildinfo|tgz|whl|jar|sw[op])$/,
];
/** These are build output beside a manifest or at the top. Deeper in the source, they are as likely a module's name. */
const OUTPUT_FOLDER = /^(dist|_?build|out|target|obj|coverage|vendor|test-results|cmake-build-.*)$/;
const MANIFEST =
  /^(package\.json|Cargo\.toml|pom\.xml|build\.gradle.*|pyproject\.toml|go\.mod|CMakeLists\.txt|.*proj)$/;

/**
 * The files that a worker has written and that `tree` lacks because git ignores them. Build output is not among them,
 * nor what is in `ours`, nor a file that the user's checkout has too.
 */
export async function newIgnoredFiles(workspace: Workspace, tree: string, ours: readonly string[]): Promise<string[]> {
  const { repoPath, folder } = workspace;
  const isOurs = withinAny(ours);
  const filesAt = async (path: string): Promise<string[]> => {
    const name = posix.basename(path);
    // git lists the files one by one in a folder that brings its own .gitignore, as pytest's cache does.
    const isMade = path.split('/').some((part) => MADE_BY_TOOLS.some((pattern) => pattern.test(part)));
    if (isOurs(path) || isMade) return [];
    const info = await ifExists(lstat(join(folder, path)));
    if (!info?.isDirectory()) return info?.isFile() && !(await exists(join(repoPath, path))) ? [path] : [];
    if (OUTPUT_FOLDER.test(name) && (await isPackageTop(folder, posix.dirname(path)))) return [];
    const files: string[] = [];
    for (const inner of await readdir(join(folder, path)).catch(() => [])) {
      if (files.push(...(await filesAt(`${path}/${inner}`))) > MAX_FILES_IN_FOLDER) return [];
    }
    return files;
  };

  const ignored = (await looseFiles(workspace, ['ignored'])).map(({ path }) => path.replace(/\/$/, ''));
  const found = (await Promise.all(ignored.map(filesAt))).flat();
  if (found.length === 0) return [];
  const inTree = new Set(splitFields(await git(repoPath, ['ls-tree', '-r', '-z', '--name-only', tree])));
  return found.filter((path) => !inTree.has(path)).sort();
}

async function isPackageTop(folder: string, path: string): Promise<boolean> {
  return path === '.' || (await readdir(join(folder, path))).some((name) => MANIFEST.test(name));
}
