import { posix } from 'node:path';
import type { Env } from '../../base/home.ts';
import { inFolder, withVariable } from '../suites/command-line.ts';
import { commandText } from '../suites/verify-file.ts';
import { ancestorsOf, type Files } from './files.ts';
import type { Install, Recogniser, Toolchain } from './install.ts';
import { withoutOwnProjects } from './pip-arguments.ts';
import { isOutside, lineOf, pathFrom, type Step } from './steps.ts';
import { userSettings } from './user-settings.ts';

const PYTHON = /^python[\d.]*$/;
const INPUT =
  /(^|\/)(pyproject\.toml|setup\.(py|cfg)|(uv|poetry)\.(lock|toml)|pip\.(conf|ini)|\.python-version)$|\.(whl|tar\.gz)$/;
const USER_SETTINGS = [
  ...['pip/pip.conf', 'pip/pip.ini', '.pip/pip.conf', 'PIP_CONFIG_FILE'],
  ...['uv/uv.toml', 'UV_CONFIG_FILE', 'pypoetry/config.toml'],
];
/** A virtualenv may lean on the interpreter's own packages, whose folders change with every install there. */
const PROBE = `import os, site, sys
folders = [*site.getsitepackages(), site.getusersitepackages()]
print(sys.version, sys.executable, [os.stat(each).st_mtime_ns for each in folders if os.path.isdir(each)])`;

/** A new virtualenv, and the runs of its pip that follow, up to the first that builds from the workspace. */
export const pipInstall: Recogniser = async ([first, ...later], files, env) => {
  const { folder, words } = first;
  const [python = '', ...args] = words;
  const venv = pathFrom(folder, args.at(-1) ?? '');
  const isVenv = PYTHON.test(python) && /^-m venv( --[a-z-]+)* [^-\s]\S*$/.test(args.join(' '));
  if (!isVenv || isOutside(venv) || files.has(venv) || !files.has(posix.dirname(venv))) return undefined;

  // -I keeps a file of the project from standing in for a module of Python's.
  const fetch = [lineOf(folder, [python, '-I', ...args])];
  const [finish, inputs]: [string[], string[]] = [[], inputsOf(files, folder)];
  let steps = 1;
  for (const step of later) {
    const call = finish.length === 0 ? pipCallOf(step, venv) : undefined;
    const parted = call && (await withoutOwnProjects(files, step.folder, call.args));
    if (!call || !parted) break;
    steps++;
    inputs.push(...parted.inputs);
    const hasWork = parted.args.some((arg) => !arg.startsWith('-'));
    if (hasWork) fetch.push(lineOf(step.folder, [...call.pip, 'install', ...parted.args]));
    if (parted.hasOwnProjects) finish.push(commandText(step.command));
  }
  const rest = async () => ({ fetch: [], finish });
  return { steps, fetch, rest, inputs, makes: venv, floats: true, toolchain: await toolchainOf(env, python) };
};

export const uvInstall: Recogniser = async ([step], files, env) => {
  const [program, verb, ...flags] = step.words;
  if (program !== 'uv' || verb !== 'sync' || !files.has(step.folder, 'uv.lock')) return undefined;
  // Checking the lockfile may build the project, so that is left to the second part.
  const frozen = new Set([...flags.filter((flag) => flag !== '--locked'), '--frozen']);
  // A hard link would let an edit in this workspace reach uv's cache.
  const fetch = lineOf(step.folder, ['uv', 'sync', ...frozen, '--no-install-local', '--link-mode=copy']);
  return lockedInstall(step, files, env, fetch);
};

export const poetryInstall: Recogniser = async ([step], files, env) => {
  const { folder, words } = step;
  const [program, verb = ''] = words;
  if (program !== 'poetry' || !/^(install|sync)$/.test(verb) || !files.has(folder, 'poetry.lock')) return undefined;
  // Poetry then installs into the workspace's stand-in for that environment.
  if (env.VIRTUAL_ENV || env.CONDA_PREFIX) return undefined;
  const hasFolders = /^type = "directory"/m.test(await files.text(folder, 'poetry.lock'));
  const line = lineOf('.', [...new Set([...words, '--no-root', ...(hasFolders ? ['--no-directory'] : [])])]);
  // Poetry goes on using a `.venv` that it finds, and would otherwise leave one in its cache for every workspace.
  return lockedInstall(step, files, env, inFolder(folder, withVariable('POETRY_VIRTUALENVS_IN_PROJECT', 'true', line)));
};

/** The step itself follows, to install the project and to find the rest in place. */
async function lockedInstall(step: Step, files: Files, env: Env, fetch: string): Promise<Install | undefined> {
  const { folder, words, command } = step;
  const makes = posix.join(folder, '.venv');
  const goesElsewhere = words.some((word) => /^(-[CP]|--(directory|project|active|script|config-file))\b/.test(word));
  if (files.has(makes) || goesElsewhere) return undefined;
  const toolchain = await toolchainOf(env, process.platform === 'win32' ? 'python' : 'python3', words[0]);
  const rest = async () => ({ fetch: [], finish: [commandText(command)] });
  return { steps: 1, fetch: [fetch], rest, inputs: inputsOf(files, folder), makes, floats: false, toolchain };
}

function pipCallOf({ folder, words: [program = '', ...rest] }: Step, venv: string) {
  const path = pathFrom(folder, program).replace(/\.exe$/, '');
  if (!['bin', 'Scripts'].some((name) => posix.dirname(path) === `${venv}/${name}`)) return undefined;
  const name = posix.basename(path);
  if (/^pip3?$/.test(name) && rest[0] === 'install') return { pip: [program], args: rest.slice(1) };
  const isPip = PYTHON.test(name) && rest.slice(0, 3).join(' ') === '-m pip install';
  return isPip ? { pip: [program, '-I', '-m', 'pip'], args: rest.slice(3) } : undefined;
}

function inputsOf(files: Files, folder: string): string[] {
  const above = new Set(ancestorsOf(folder));
  const near = files.below('.').filter((path) => above.has(posix.dirname(path)));
  return [...near, ...files.below(folder)].filter((path) => INPUT.test(path));
}

async function toolchainOf(env: Env, python: string, manager?: string): Promise<Toolchain> {
  return { probe: [python, '-I', '-c', PROBE], manager, settings: await userSettings(env, USER_SETTINGS) };
}
