import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { ifExists } from '../base/files.ts';
import type { Env } from '../base/home.ts';
import { tryParseJson } from '../base/json.ts';
import { narrowEnvironment } from '../system/environment.ts';
import { findProgram, run } from '../system/process.ts';
import { hasFileNamed, PYTHON_FOLDER, type Workspace } from './workspace.ts';

const PROBE_TIMEOUT_MS = 60_000;
const IS_WINDOWS = process.platform === 'win32';

const PROJECT_FILE = /pyproject\.toml|setup\.(py|cfg)|Pipfile|requirements[\w.-]*\.txt|test_\w*\.py/;
/** Files that Python obeys as it starts, or that those import. An editable install is one or two of them. */
const STARTUP_FILE = /\.(pth|egg-link)$|^_.*editable.*\.py$/;

/**
 * Makes a bare virtual environment, and describes the one that Python runs in. It is started in the user's checkout,
 * where pyenv picks the version, and imports nothing from there. conda's commands have to stay that environment's own.
 */
const SCRIPT = `
import sys
sys.path.remove("")
import glob, json, os, shutil, site, sysconfig, venv
from importlib import metadata
from urllib.request import url2pathname
venv.create(sys.argv[1], symlinks=os.name != "nt")
packages = list(metadata.distributions())
origins = [json.loads(each.read_text("direct_url.json") or "{}") for each in packages]
folders = [os.path.dirname(sys.executable), sysconfig.get_path("scripts"), os.path.join(site.getuserbase(), "bin")]
print(json.dumps({
    "ownSite": glob.glob(os.path.join(glob.escape(sys.argv[1]), "**", "site-packages"), recursive=True)[0],
    "sites": [each for each in sys.path if each in site.getsitepackages() + [site.getusersitepackages()]],
    "copiedFrom": [url2pathname(each["url"][len("file://"):]) for each in origins if each.get("dir_info") == {}],
    "commands": {
        command.name: command.value.split("[")[0].replace(" ", "").split(":")
        for each in reversed(packages) for command in each.entry_points
        if command.group == "console_scripts" and not command.name.startswith(("conda", "mamba"))
        and os.path.dirname(shutil.which(command.name) or "") in folders
    },
}))`;

const describedSchema = z.object({
  ownSite: z.string(),
  sites: z.array(z.string()),
  /** The folders of the packages that were installed from source, as copies. */
  copiedFrom: z.array(z.string()),
  /** The environment's commands, such as `pytest`, each with the module and the function that it calls. */
  commands: z.record(z.string(), z.array(z.string())),
});

export function virtualEnvironmentOf(folder: string): { top: string; programs: string } {
  const top = join(folder, '.git', PYTHON_FOLDER);
  return { top, programs: join(top, IS_WINDOWS ? 'Scripts' : 'bin') };
}

/**
 * Gives a Python project's workspace a virtual environment that reads the user's packages and takes every install
 * itself. In it, what was installed from the user's checkout is imported from the workspace. Returns the folders that
 * it reads, or undefined when there is no such project, or no Python 3.8 or later.
 */
export async function standInForPython(workspace: Workspace, env: Env): Promise<string[] | undefined> {
  if (!(await hasFileNamed(workspace, PROJECT_FILE))) return undefined;
  const python = (await findProgram(IS_WINDOWS ? 'python' : 'python3', env)) ?? (await findProgram('python', env));
  if (!python) return undefined;
  const { top, programs } = virtualEnvironmentOf(workspace.folder);
  const options = { cwd: workspace.repoPath, env: narrowEnvironment(env), timeoutMs: PROBE_TIMEOUT_MS };
  const { stdout } = await run(python, ['-B', '-', top], { ...options, input: SCRIPT });
  const described = describedSchema.safeParse(tryParseJson(stdout.trim().split('\n').at(-1) ?? '')).data;
  if (!described) return undefined;
  const { ownSite, sites, copiedFrom, commands } = described;

  const relocate = (text: string) => relocated(text, workspace, sites);
  for (const site of sites.toReversed()) {
    for (const name of ((await ifExists(readdir(site))) ?? []).filter((each) => STARTUP_FILE.test(each))) {
      const text = await readFile(join(site, name), 'utf8');
      const anchored = name.endsWith('.pth')
        ? text.replace(/^(?!import\s|#).+/gm, (path) => resolve(site, path))
        : text;
      await writeFile(join(ownSite, name), relocate(anchored));
    }
  }
  const sources = copiedFrom.filter((path) => relocate(path) !== path).map(relocate);
  // The user's folders are added as plain paths, so that their own `.pth` files do not lead back to the checkout.
  // Python reads such files in the order of their names, and the `!` puts this one first.
  const paths = [...sources.flatMap((path) => [join(path, 'src'), path]), ...sites];
  await writeFile(join(ownSite, '!borrowed.pth'), `${paths.join('\n')}\n`);
  for (const [name, target] of Object.entries(commands)) await writeLauncher(join(programs, name), target);
  return sites;
}

/** Paths into the user's checkout, led to the workspace. The environment itself may lie in the checkout, and stays. */
function relocated(text: string, { repoPath, folder }: Workspace, sites: string[]): string {
  const inPython = (path: string) => path.replaceAll('\\', '\\\\');
  const replace = (within: string, spell: (path: string) => string) =>
    within.replaceAll(spell(repoPath), (found, at: number) => {
      const isInCheckout = /^($|[/\\'"\r\n])/.test(within.slice(at + found.length));
      return isInCheckout && !sites.some((site) => within.startsWith(spell(site), at)) ? spell(folder) : found;
    });
  const plain = replace(text, (path) => path);
  return IS_WINDOWS ? replace(plain, inPython) : plain;
}

/** A command such as `pytest` names the user's interpreter in its first line, so it needs a twin that names ours. */
async function writeLauncher(path: string, [module, call]: string[]): Promise<void> {
  const code = `import importlib, sys\nif __name__ == "__main__":\n    sys.exit(importlib.import_module("${module}").${call}())\n`;
  if (IS_WINDOWS) {
    await writeFile(`${path}-script.py`, code);
    await writeFile(`${path}.cmd`, '@"%~dp0python.exe" "%~dpn0-script.py" %*\r\n');
  } else {
    // To the shell the second line is a command, and to Python the start of a string.
    await writeFile(path, `#!/bin/sh\n'''exec' "\${0%/*}/python" "$0" "$@"\n' '''\n${code}`, { mode: 0o755 });
  }
}
