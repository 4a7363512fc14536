import { access, constants, readFile } from 'node:fs/promises';
import { isAbsolute, join, posix, relative, resolve, sep } from 'node:path';
import { realPath } from '../../../base/files.ts';
import { git, readBlob, splitFields } from '../../../system/git.ts';
import { isSetTo } from '../../../system/git-config.ts';
import { checkoutBehind } from '../../../workspaces/mirror-checkout.ts';
import { commonFolderOf } from '../../../workspaces/source.ts';

const HOOK_NAMES = ['pre-commit', 'commit-msg'] as const;
export type HookName = (typeof HOOK_NAMES)[number];

export const OFF_SWITCH = 'dev-triangle.hooks';
/** husky puts a stub for every hook here, which runs the file of its name one folder up if there is one. */
const HUSKY_STUBS = /(^|\/)\.husky\/_$/;

/** Where the hook managers, and the tools that exist only for hooks, keep what they do. */
const SETTINGS = `.husky/** .huskyrc* husky.config.* lefthook*.* .lefthook*.* .lefthook*/** .config/lefthook*.*
  .pre-commit-config.y*ml .simple-git-hooks.* .commitlintrc* commitlint.config.* .gitlint`.split(/\s+/);

/** The hooks that `git commit` would run in the user's checkout, if that were at `tip`. */
export interface Hooks {
  repoPath: string;
  /** Where they are installed: `repoPath`, unless that is a mirror. */
  checkout: string;
  tip: string;
  names: HookName[];
  /** Where git looks for them. */
  folder: string;
  /** The same from the top of the checkout, if it is among the checkout's files. */
  inTree?: string;
  /** The repository's `.git/hooks`, which a hook from elsewhere may call on. */
  own: string;
}

/** Undefined when there are none. In most repositories, one short git command settles that. */
export async function findHooks(repoPath: string, tip: string): Promise<Hooks | undefined> {
  const checkout = await checkoutBehind(repoPath);
  const [paths, common] = await Promise.all([
    git(checkout, ['config', '-z', '--type=path', '--get-all', 'core.hooksPath']),
    commonFolderOf(checkout),
  ]);
  const own = await realPath(join(common, 'hooks'));
  // The last value is the one with which we keep hooks out of our own git commands.
  const folder = await realPath(resolve(checkout, splitFields(paths).at(-2) ?? own));
  const hooks = { repoPath, checkout, tip, folder, own, inTree: pathInTree(checkout, folder) };
  const present = await Promise.all(HOOK_NAMES.map((name) => hasHook(hooks, name)));
  const names = HOOK_NAMES.filter((_, index) => present[index]);
  return names.length === 0 || (await isSetTo(repoPath, OFF_SWITCH, false)) ? undefined : { ...hooks, names };
}

/** A path as git names it in the checkout. Undefined for one outside, or in `.git`. */
export function pathInTree(repoPath: string, path: string): string | undefined {
  const inner = relative(repoPath, path).replaceAll(sep, '/');
  return isAbsolute(inner) || /^(\.\.|\.git)(\/|$)/.test(inner) ? undefined : inner || '.';
}

/** The files of the checkout that belong to the hooks. */
export function globsOf(hooks: Hooks): string[] {
  const scripts = scriptsFolderOf(hooks);
  if (!scripts) return SETTINGS;
  return [...SETTINGS, ...(scripts === '.' ? hooks.names : [`${scripts.replace(/[*?[\]{}()!]/g, '\\$&')}/**`])];
}

export async function listFiles(repoPath: string, flags: string[], globs: string[]): Promise<string[]> {
  return splitFields(await git(repoPath, ['ls-files', '-z', ...flags, '--', ...globs.map((glob) => `:(glob)${glob}`)]));
}

/** The folder of the checkout that holds the user's scripts. */
function scriptsFolderOf({ inTree }: Pick<Hooks, 'inTree'>): string | undefined {
  return inTree && HUSKY_STUBS.test(inTree) ? posix.dirname(inTree) : inTree;
}

export async function textOfHook(hooks: Omit<Hooks, 'names'>, name: HookName): Promise<string> {
  const scripts = scriptsFolderOf(hooks);
  const path = await realPath(join(scripts ? join(hooks.checkout, scripts) : hooks.folder, name));
  const inTree = pathInTree(hooks.checkout, path);
  const tracked = inTree && (await readBlob(hooks.repoPath, hooks.tip, inTree));
  return tracked ? tracked.toString() : readFile(path, 'utf8').catch(() => '');
}

async function hasHook(hooks: Omit<Hooks, 'names'>, name: HookName): Promise<boolean> {
  const { repoPath, tip, folder, inTree } = hooks;
  const tracked = inTree && (await git(repoPath, ['ls-tree', tip, '--', posix.join(inTree, name)]));
  // On Windows, git runs a hook whatever its mode.
  if (tracked) return !tracked.startsWith('100644') || process.platform === 'win32';
  const canRun = await access(join(folder, name), constants.X_OK).then(
    () => true,
    () => false,
  );
  return canRun && (scriptsFolderOf(hooks) === inTree || (await textOfHook(hooks, name)) !== '');
}
