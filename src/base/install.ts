import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };

export const VERSION = manifest.version;

/** A path inside the installed package. Works from the source and from a bundle alike. */
export function packagePath(...parts: string[]): string {
  let folder = import.meta.dirname;
  while (!existsSync(join(folder, 'package.json')) && dirname(folder) !== folder) folder = dirname(folder);
  return join(folder, ...parts);
}

/** How to start one of our own programs (a file of src/bin, or `dev-triangle-report`) without relying on PATH. */
export function ownProgram(name: string, ...args: string[]): { command: string; args: string[] } {
  return { command: process.execPath, args: [packagePath('dist', `${name}.cjs`), ...args] };
}
