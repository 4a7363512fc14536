import { posix } from 'node:path';
import { ancestorsOf, type Files } from './files.ts';
import type { Install, Recogniser } from './install.ts';
import { localPackages, manifestIn, packagesWithScripts } from './node-packages.ts';
import { isOutside, lineOf, pathFrom, type Step } from './steps.ts';
import { userSettings } from './user-settings.ts';

const LOCKFILES = ['package-lock.json', 'npm-shrinkwrap.json', 'pnpm-lock.yaml', 'yarn.lock'];
const SETTINGS = ['.npmrc', '.yarnrc', '.yarnrc.yml', 'pnpm-workspace.yaml'];
const USER_SETTINGS = ['.npmrc', '.yarnrc', '.yarnrc.yml', 'pnpm/rc', 'pnpm/config.yaml', 'NPM_CONFIG_USERCONFIG'];
const INPUT_NAMES = new Set(['package.json', 'binding.gyp', '.nvmrc', '.node-version', ...LOCKFILES, ...SETTINGS]);
const INPUT = /\.(patch|diff|tgz)$|(^|\/)(\.yarn|patches)\//;
/** A flag that takes no path, and leaves the install where it belongs. */
const PLAIN_FLAG = /^(?!-g$|--(global|location|dry-run|mode|[\w-]*-(only|dir|folder))\b)--?[\w-]+(=[\w,-]+)?$/;
const FOLDER_FLAG = /^(--prefix|--cwd|--dir|-C)$/;
const LIFECYCLE = /^((pre|post)?(install|prepare)|prepublish|dependencies)$/;

/** What the managers differ in. Each list is a command. */
interface Manager {
  fetch: string[];
  /** Runs the project's own scripts, and links its packages, where the dependencies are in place. */
  again: string[];
  /** Runs the install scripts of these dependencies. Yarn can only run all scripts, the project's too. */
  rebuild: string[] | ((names: string[]) => string[]);
}

export const nodeInstall: Recogniser = async ([step], files, env) => {
  const { folder, program, verb, flags } = callOf(step) ?? {};
  if (!folder || !program || !verb || !flags || !(await standsAlone(files, folder))) return undefined;
  const near = ancestorsOf(folder).flatMap((above) => [...INPUT_NAMES].map((name) => posix.join(above, name)));
  const own = files.below(folder).filter((path) => INPUT_NAMES.has(posix.basename(path)) || INPUT.test(path));
  const isWorkspace = await declaresWorkspace(files, folder);
  const manifests = isWorkspace ? own.filter(isManifest) : [posix.join(folder, 'package.json')];
  const local = await localPackages(files, [...manifests, posix.join(folder, 'pnpm-lock.yaml')]);
  const ownWork = local && (await ownWorkOf(files, folder, [...manifests, ...local.filter(isManifest)]));
  if (!local || ownWork === 'before') return undefined;

  const settings = await userSettings(env, USER_SETTINGS);
  const allSettings = [...flags, ...settings, ...(await Promise.all(SETTINGS.map((name) => files.text(folder, name))))];
  const hasNoScripts = allSettings.some((text) => /^(--)?ignore-?scripts(\s*[=: ]\s*"?true|$)/im.test(text));
  const isBerry = program === 'yarn' && (await usesBerry(files, folder));
  const manager = managerOf([program, verb, ...flags], isBerry, isWorkspace);
  const lines = (...commands: (string[] | false)[]) =>
    commands.flatMap((words) => (words ? lineOf(folder, words) : []));

  const rest: Install['rest'] = async () => {
    const { rebuild, again } = manager;
    // Its packages may lie in archives, where no script can be seen.
    if (isBerry) return { fetch: [], finish: lines(again) };
    const { selfContained, others } = hasNoScripts
      ? { selfContained: [], others: [] }
      : await packagesWithScripts(files);
    if (typeof rebuild === 'function') {
      return {
        fetch: lines(selfContained.length > 0 && rebuild(selfContained)),
        finish: lines(others.length > 0 && rebuild(others), ownWork === 'after' && again),
      };
    }
    const all = lines(selfContained.length + others.length > 0 ? rebuild : ownWork === 'after' && again);
    return ownWork || others.length > 0 ? { fetch: [], finish: all } : { fetch: all, finish: [] };
  };
  return {
    steps: 1,
    fetch: lines(manager.fetch),
    rest,
    inputs: [...near.filter((path) => files.has(path)), ...own, ...local],
    floats: !LOCKFILES.some((name) => files.has(folder, name)),
    toolchain: { probe: ['node', '-p', 'process.version + process.arch'], manager: program, settings },
  };
};

function managerOf(words: string[], isBerry: boolean, isWorkspace: boolean): Manager {
  const [program, verb, ...flags] = words;
  const fetch = [...new Set([...words, '--ignore-scripts'])];
  if (program === 'npm') {
    const quietly = ['--no-save', '--no-audit', '--no-fund', '--prefer-offline'];
    const again = verb === 'ci' ? [...new Set(['npm', 'install', ...flags, ...quietly])] : words;
    return { fetch, again, rebuild: (names) => ['npm', 'rebuild', ...names] };
  }
  if (program === 'pnpm') {
    // A hard link would let an edit in this workspace reach pnpm's store.
    const rebuild = (names: string[]) => ['pnpm', 'rebuild', ...(isWorkspace ? ['--recursive'] : []), ...names];
    return { fetch: [...fetch, '--package-import-method=clone-or-copy'], again: words, rebuild };
  }
  return { fetch: isBerry ? [...words, '--mode=skip-build'] : fetch, again: words, rebuild: [...words, '--force'] };
}

function callOf({ folder, words: [program = '', ...given] }: Step) {
  if (!/^(npm|pnpm|yarn)$/.test(program)) return undefined;
  const args = given.flatMap((word) => (FOLDER_FLAG.test(word.split('=')[0] ?? '') ? word.split('=') : word));
  const at = args.findIndex((word) => FOLDER_FLAG.test(word));
  const [, to = '.'] = at === -1 ? [] : args.splice(at, 2);
  const [verb = '', ...flags] = program === 'yarn' && args[0] !== 'install' ? ['install', ...args] : args;
  const isInstall = /^(ci|install|i)$/.test(verb) && flags.every((flag) => PLAIN_FLAG.test(flag));
  return isInstall ? { folder: pathFrom(folder, to), program, verb, flags } : undefined;
}

/** Whether an install there starts from nothing, is no member of a workspace above, and loads no code of the project's. */
async function standsAlone(files: Files, folder: string): Promise<boolean> {
  if (isOutside(folder) || !files.has(folder, 'package.json')) return false;
  if (['node_modules', '.pnpmfile.cjs', '.pnpmfile.mjs'].some((name) => files.has(folder, name))) return false;
  return !(await Promise.all(ancestorsOf(folder).map((above) => declaresWorkspace(files, above)))).includes(true);
}

/** When the project's own packages take part in an install: `before` the dependencies are there, or only `after`. */
async function ownWorkOf(files: Files, root: string, manifests: string[]): Promise<'before' | 'after' | undefined> {
  let work: 'after' | undefined;
  for (const folder of manifests.map(posix.dirname)) {
    const { scripts, bin } = await manifestIn(files, folder);
    const first = scripts['pnpm:devPreinstall'] ?? scripts.preinstall;
    if (folder === root && first && !/^(npx|pnpm dlx)( -\S+)* only-allow \w+$/.test(first)) return 'before';
    const builds = Object.keys(scripts).some((name) => LIFECYCLE.test(name)) || files.has(folder, 'binding.gyp');
    // A program of another package is linked only once its file exists, and is made executable in place.
    if (builds || (bin && folder !== root)) work = 'after';
  }
  return work;
}

async function declaresWorkspace(files: Files, folder: string): Promise<boolean> {
  const { workspaces } = await manifestIn(files, folder);
  return workspaces !== undefined || /^["']?packages\b/m.test(await files.text(folder, 'pnpm-workspace.yaml'));
}

async function usesBerry(files: Files, folder: string): Promise<boolean> {
  return files.has(folder, '.yarnrc.yml') || /^__metadata:/m.test(await files.text(folder, 'yarn.lock'));
}

function isManifest(path: string): boolean {
  return posix.basename(path) === 'package.json';
}
