import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Env } from '../../base/home.ts';

export function homeOf(env: Env): string {
  return env.HOME || env.USERPROFILE || homedir();
}

/**
 * The text of a program's settings, wherever a system may keep them. A name that starts with a dot is in the home
 * folder, one in capitals is a variable that holds a path, and any other is in the folder for configuration.
 */
export function userSettings(env: Env, names: string[]): Promise<string[]> {
  const home = homeOf(env);
  const folders = [
    env.XDG_CONFIG_HOME || join(home, '.config'),
    ...['Library/Application Support', 'Library/Preferences'].map((name) => join(home, name)),
    ...[env.APPDATA, env.LOCALAPPDATA].filter((folder) => folder !== undefined),
  ];
  const paths = names.flatMap((name) => {
    if (/^[A-Z_]+$/.test(name)) return env[name] || env[name.toLowerCase()] || [];
    return name.startsWith('.') ? join(home, name) : folders.map((folder) => join(folder, name));
  });
  return Promise.all(paths.map((path) => readFile(path, 'utf8').catch(() => '')));
}
