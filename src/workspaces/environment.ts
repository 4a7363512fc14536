import { writeFile } from 'node:fs/promises';
import { delimiter, join, relative, sep } from 'node:path';
import * as z from 'zod';
import type { Env } from '../base/home.ts';
import { readStored } from '../base/json.ts';
import { standInForPython, virtualEnvironmentOf } from './python.ts';
import { recordOf, stateOf, type Workspace } from './workspace.ts';

const pythonSchema = z.object({ sites: z.array(z.string()).optional() });

/**
 * The variables to change for a program in a workspace, so that the user's shell does not lead it back to the user's
 * checkout or Python environment. `reads` are the folders of the user's that it then needs.
 */
export async function redirections(workspace: Workspace, env: Env): Promise<{ env: Env; reads: string[] }> {
  const { repoPath, folder } = workspace;
  if (!(await recordOf(workspace))) return { env: {}, reads: [] };
  const sites = await pythonSites(workspace, env);
  const python = sites && virtualEnvironmentOf(folder);
  // A PATH entry in the checkout gets the workspace's version before it, and stays, as it may hold untracked tools.
  const twinned = (entry: string) =>
    `${entry}${sep}`.startsWith(`${repoPath}${sep}`) ? [join(folder, relative(repoPath, entry)), entry] : [entry];
  const pathName = Object.keys(env).find((name) => name.toUpperCase() === 'PATH') ?? 'PATH';
  const entries = [...(python ? [python.programs] : []), ...(env[pathName]?.split(delimiter).flatMap(twinned) ?? [])];
  const isActive = python && (env.VIRTUAL_ENV || env.CONDA_PREFIX);
  return {
    env: { [pathName]: entries.join(delimiter), ...(isActive && { VIRTUAL_ENV: python.top }) },
    reads: sites ?? [],
  };
}

/**
 * Makes the workspace's Python environment at its first run, and only then: later we would be writing, unconfined, into
 * a folder where a program could have left a symlink.
 */
async function pythonSites(workspace: Workspace, env: Env): Promise<string[] | undefined> {
  const path = join(stateOf(workspace), 'python.json');
  const known = await readStored(path, pythonSchema);
  if (known) return known.sites;
  const sites = await standInForPython(workspace, env);
  await writeFile(path, JSON.stringify({ sites }));
  return sites;
}
