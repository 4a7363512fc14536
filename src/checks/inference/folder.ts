import { posix } from 'node:path';
import { git, splitFields } from '../../system/git.ts';
import { readObjects } from '../../system/git-objects.ts';

export const PYTEST_CONFIGS = ['pyproject.toml', 'pytest.ini', 'setup.cfg', 'tox.ini'];
export const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];
const READ = ['package.json', 'Cargo.toml', 'CMakeLists.txt', ...PYTEST_CONFIGS, ...MAKEFILES];
const MANIFEST =
  /(^|\/)(package\.json|pyproject\.toml|setup\.(py|cfg)|requirements\.txt|Cargo\.toml|go\.mod|pom\.xml|(build|settings)\.gradle(\.kts)?|CMakeLists\.txt)$/;
/** What these hold is shown, borrowed or fed to tests. The last two are the shells of a mobile app, which need its SDK. */
const NOT_THE_PROJECT =
  /(^|\/)(\.[^/]+|_*(examples?|samples?|demos?|templates?|starters?|playgrounds?|bench(es|marks?)?|fuzz|e2e|tests?|specs?|([^/]*[-_])?fixtures?|test[-_]?(data|cases|projects)|mocks?|vendor(ed)?|third[-_]?party|extern(al)?|deps|node_modules|archived?|android|ios)_*)(\/|$)/i;

/** A folder of a commit that holds a manifest. Paths are relative to it. */
export interface Folder {
  /** From the repository's top, which is `.`. */
  path: string;
  /** The other such folders that hold this one, nearest first. */
  above: Folder[];
  below: Folder[];
  files(): string[];
  has(path: string): boolean;
  isExecutable(path: string): boolean;
  text(path: string): string;
}

/** How one package is checked. Each line runs at the top of the repository. */
export interface Steps {
  setup: string[];
  commands: string[];
  reports?: string[];
}

/** The top of a commit, then each folder that may be a package of the project. One that holds `here` always counts. */
export async function foldersOf(repoPath: string, revision: string, here: string): Promise<Folder[]> {
  const listing = await git(repoPath, ['ls-tree', '-r', '-z', '--full-tree', '--end-of-options', revision]);
  const modes = new Map(splitFields(listing).map((entry) => [entry.slice(entry.indexOf('\t') + 1), entry.slice(0, 6)]));
  const files = [...modes.keys()];
  const withManifest = files.filter((path) => MANIFEST.test(path) && !/\p{Cc}/u.test(path)).map(posix.dirname);
  const paths = [...new Set(['.', ...withManifest.sort()])].filter(
    (path) => holds(path, here) || !NOT_THE_PROJECT.test(path),
  );
  const manifests = paths
    .flatMap((path) => READ.map((name) => posix.join(path, name)))
    .filter((path) => modes.has(path));
  const objects = await readObjects(
    repoPath,
    manifests.map((path) => `${revision}:${path}`),
  );

  const folders: Folder[] = [];
  for (const path of paths) {
    const prefix = path === '.' ? '' : `${path}/`;
    const folder: Folder = {
      path,
      above: folders.filter((other) => holds(other.path, path)).reverse(),
      below: [],
      files: () => files.filter((file) => file.startsWith(prefix)).map((file) => file.slice(prefix.length)),
      has: (name) => modes.has(prefix + name),
      isExecutable: (name) => modes.get(prefix + name) === '100755',
      text: (name) => objects.get(`${revision}:${prefix}${name}`)?.text ?? '',
    };
    for (const other of folder.above) other.below.push(folder);
    folders.push(folder);
  }
  return folders;
}

/** Whether `path` is `folder` or lies below it. */
export function holds(folder: string, path: string): boolean {
  return folder === '.' || `${path}/`.startsWith(`${folder}/`);
}
