import { lstat, readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { exists, ifExists } from '../base/files.ts';
import { filesOfTree } from '../system/git.ts';
import { looseFiles, withinAny } from './files.ts';
import type { Workspace } from './workspace.ts';

/** A folder with more files than this is taken for a tool's output. */
const MAX_FILES_IN_FOLDER = 1000;

/** Names that count as build output at any depth. */
const MADE_BY_TOOLS = [
  /^(node_modules|bower_components|__pycache__|\.?venv|CMakeFiles|htmlcov|zig-cache|.*\.(egg-info|dSYM))$/,
  /^\.(git|DS_Store|tox|nox|eggs|hypothesis|gradle|next|nuxt|svelte-kit|turbo|nx|yarn|pnp\..*|pnpm-store|nyc_output)$/,
  /^\.(coverage(\..*)?|dart_tool|terraform|astro|vite|docusaurus|output|husky|benchmarks|pdm-\w+|[\w-]*cache)$/,
  /^((Cargo|Gemfile|Pipfile|composer|poetry|pdm|uv|yarn|bun)\.lock|package-lock\.json|pnpm-lock\.yaml)$/,
  /^((coverage|junit|dependency-reduced-pom|\.flattened-pom)\.xml|lcov\.info|next-env\.d\.ts|_version\.py)$/,
  /\.(log|py[co]|class|[oad]|so|dylib|dll|exe|obj|pdb|gc(da|no)|profraw|map|tsbuildinfo|tgz|whl|jar|sw[op])$/,
];
/** These are build output beside a manifest or at the top. Deeper in the source, they are as likely a module's name. */
const OUTPUT_FOLDER = /^(dist|_?build|out|target|obj|coverage|vendor|test-results|playwright-report|cmake-build-.*)$/;
const MANIFEST =
  /^(package\.json|Cargo\.toml|pom\.xml|build\.gradle.*|pyproject\.toml|setup\.py|Makefile|go\.mod|CMakeLists\.txt|.*proj)$/;

/**
 * The files that a worker has written and that `tree` lacks because git ignores them. Build output is not among them,
 * nor what is in `ours`, nor a file that the user's checkout has too.
 */
export async function newIgnoredFiles(workspace: Workspace, tree: string, ours: readonly string[]): Promise<string[]> {
  const { repoPath, folder } = workspace;
  const isOurs = withinAny(ours);
  const filesAt = async (path: string): Promise<string[]> => {
    // git lists the files one by one in a folder that brings its own .gitignore, as pytest's cache does.
    const isMade = path.split('/').some((part) => MADE_BY_TOOLS.some((pattern) => pattern.test(part)));
    if (isOurs(path) || isMade) return [];
    const info = await ifExists(lstat(join(folder, path)));
    if (!info?.isDirectory()) return info?.isFile() && !(await exists(join(repoPath, path))) ? [path] : [];
    if ((await isOutputFolder(folder, path)) || (await isMarkedAsMade(join(folder, path)))) return [];
    const files: string[] = [];
    for (const inner of await readdir(join(folder, path)).catch(() => [])) {
      if (files.push(...(await filesAt(`${path}/${inner}`))) > MAX_FILES_IN_FOLDER) return [];
    }
    return files;
  };

  const ignored = (await looseFiles(workspace, ['ignored'])).map(({ path }) => path.replace(/\/$/, ''));
  const found = await Promise.all(ignored.map(async (path) => ({ path, files: await filesAt(path) })));
  if (found.every(({ files }) => files.length === 0)) return [];
  const inTree = new Set(await filesOfTree(repoPath, tree));
  const withSource = new Set([...inTree].flatMap((path) => (/\/\.[^/]*$/.test(path) ? [] : posix.dirname(path))));
  const written = found.map(async ({ path, files }) => {
    // For a pattern such as `dist/*`, git lists what is in the folder, and not the folder.
    const parent = posix.dirname(path);
    return !withSource.has(parent) && (await isOutputFolder(folder, parent)) ? [] : files;
  });
  return (await Promise.all(written))
    .flat()
    .filter((path) => !inTree.has(path))
    .sort();
}

async function isOutputFolder(folder: string, path: string): Promise<boolean> {
  if (!OUTPUT_FOLDER.test(posix.basename(path))) return false;
  const parent = posix.dirname(path);
  return parent === '.' || (await readdir(join(folder, parent))).some((name) => MANIFEST.test(name));
}

/** A virtual environment or a cache under any name, or a worktree, whose work is collected as a branch's is. */
async function isMarkedAsMade(path: string): Promise<boolean> {
  const marks = await Promise.all(
    ['pyvenv.cfg', 'CACHEDIR.TAG', '.git'].map((name) => ifExists(lstat(join(path, name)))),
  );
  return marks.some((mark) => mark?.isFile());
}
