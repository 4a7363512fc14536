import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { sha256 } from '../../src/base/text.ts';

const OURS = /^\.git\/(objects\/|refs\/dev-triangle-)/;

/** Every file of a repository and of its git directory, but for objects and our own refs. */
export function fingerprint(repo) {
  const files = readdirSync(repo, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(repo, join(entry.parentPath, entry.name)).replaceAll('\\', '/'))
    .filter((name) => !OURS.test(name));
  return Object.fromEntries(files.map((name) => [name, sha256(readFileSync(join(repo, name)))]));
}
