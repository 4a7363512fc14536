import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';

/** A benchmark's large repository is made by git each time, since a copy's index does not match its files' times. */
const MAX_FILES = 20;

const made = new Map();

/** Has `create` make a small repository once for each set of files, and copies it from then on, which starts no process. */
export function createOrCopy(folder, files, create) {
  const isNew = mkdirSync(folder, { recursive: true }) !== undefined;
  if (!isNew || Object.keys(files).length > MAX_FILES) return create();
  const key = JSON.stringify(files);
  if (made.has(key)) return write(folder, made.get(key));
  create();
  made.set(key, read(folder));
}

function read(folder) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter(({ name }) => !name.endsWith('.sample'))
    .map((entry) => {
      const path = join(entry.parentPath, entry.name);
      return { name: relative(folder, path), content: entry.isFile() ? readFileSync(path) : undefined };
    });
}

function write(folder, entries) {
  for (const { name, content } of entries) if (!content) mkdirSync(join(folder, name), { recursive: true });
  for (const { name, content } of entries) if (content) writeFileSync(join(folder, name), content);
}
