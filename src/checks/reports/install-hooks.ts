import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { packagePath } from '../../base/install.ts';
import { singleQuoted } from '../../base/shell.ts';
import { findProgram } from '../../system/process.ts';
import { additions, isPathList, layOut } from './hooks/scratch.ts';

type Variables = Record<string, string>;

/** Each of these would replay an earlier result in the place of a run. */
const NO_CACHES = { TURBO_FORCE: 'true', NX_SKIP_NX_CACHE: 'true' };
const NO_GRADLE_CACHE = '-Dorg.gradle.caching=false';
const PLUGIN = 'dev_triangle_pytest';

/** Fills `scratch` afresh with the hooks, and returns `env` with what leads each runner to its own. */
export async function installHooks(scratch: string, env: Variables, onlyFiles?: string[]): Promise<Variables> {
  const paths = layOut(scratch);
  const built = (name: string) => readFile(packagePath('dist/hooks', name), 'utf8');
  const plugin = join(paths.python, `${PLUGIN}-1.dist-info`);
  const files = {
    [paths.preload]: await built('preload.cjs'),
    [paths.shim]: await built('shim.cjs'),
    [paths.vitestReporter]: "export default globalThis[Symbol.for('dev-triangle.reporter')];\n",
    // Coverage leaves out code that has no file, so that ours does not count against a project's threshold.
    [join(paths.python, `${PLUGIN}.py`)]:
      `exec(compile(${JSON.stringify(await built(`${PLUGIN}.py`))}, "<${PLUGIN}>", "exec"))\n`,
    [join(paths.python, 'additions.json')]: JSON.stringify(additions(scratch)),
    // pytest finds a plugin by its entry point. One named with -p would fail the run wherever PYTHONPATH is replaced.
    [join(plugin, 'METADATA')]: `Metadata-Version: 2.1\nName: ${PLUGIN}\nVersion: 1\n`,
    [join(plugin, 'entry_points.txt')]: `[pytest11]\n${PLUGIN} = ${PLUGIN}\n`,
    ...(onlyFiles && { [paths.only]: JSON.stringify(onlyFiles) }),
    ...(await shims(scratch, env)),
  };
  await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
  for (const folder of [plugin, dirname(paths.preload), paths.bin, paths.events])
    await mkdir(folder, { recursive: true, mode: 0o700 });
  await Promise.all(
    Object.entries(files).map(([path, text]) =>
      writeFile(path, text, { mode: dirname(path) === paths.bin ? 0o700 : 0o600 }),
    ),
  );

  const hooked = Object.entries(additions(scratch)).map(([variable, ours]) => {
    const name = spellingOf(variable, env);
    return [name, [ours, env[name]].filter(Boolean).join(isPathList(variable) ? delimiter : ' ')];
  });
  return { ...env, ...Object.fromEntries(hooked) };
}

export function withoutCaches(env: Variables): Variables {
  return { ...env, ...NO_CACHES, GRADLE_OPTS: `${env.GRADLE_OPTS ?? ''} ${NO_GRADLE_CACHE}`.trim() };
}

/** Windows spells it `Path`. */
function spellingOf(variable: string, env: Variables): string {
  return Object.keys(env).find((name) => name.toUpperCase() === variable) ?? variable;
}

/** Only for programs that are there, since a script may ask whether they are. */
async function shims(scratch: string, env: Variables): Promise<Variables> {
  const { bin, shim } = layOut(scratch);
  const isWindows = process.platform === 'win32';
  const standIn = (program: string) =>
    isWindows
      ? `@"${process.execPath}" "${shim}" ${program} %*\r\n`
      : `#!/bin/sh\nexec ${singleQuoted(process.execPath)} ${singleQuoted(shim)} ${program} "$@"\n`;
  const scripts = { go: standIn('go'), cargo: standIn('cargo'), ...(!isWindows && { node: nodeShim(scratch) }) };
  const found: Variables = {};
  for (const [program, script] of Object.entries(scripts)) {
    const isThere = await findProgram(program, env);
    if (isThere) found[join(bin, isWindows ? `${program}.cmd` : program)] = script;
  }
  return found;
}

/**
 * Puts the preload back where a script has set NODE_OPTIONS anew. It leaves the PATH before it looks for the real
 * node, because a version manager's shim may search the PATH in its turn.
 */
function nodeShim(scratch: string): string {
  const { NODE_OPTIONS, PATH } = additions(scratch);
  return `#!/bin/sh
preload=${singleQuoted(NODE_OPTIONS)} bin=${singleQuoted(`:${PATH}:`)} rest=":$PATH:"
case $NODE_OPTIONS in *"$preload"*) ;; *) export NODE_OPTIONS="$preload $NODE_OPTIONS" ;; esac
while case $rest in *"$bin"*) true ;; *) false ;; esac; do rest="\${rest%%"$bin"*}:\${rest#*"$bin"}"; done
rest=\${rest#:}
PATH=\${rest%:}
exec node "$@"
`;
}
