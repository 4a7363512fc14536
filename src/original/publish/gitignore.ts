import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { ifExists, readBytes, writeAtomic } from '../../base/files.ts';

const MAX_BYTES = 2 ** 22;
const BOM = Buffer.from('\ufeff');
const HEADING = '# Secrets and local files';
const ENTRIES = [
  ...['.env', '.env.*', '!.env.example', '!.env.sample', '!.env.template'],
  ...['*.pem', '*.key', '*.p12', '*.pfx', 'id_rsa', 'id_ecdsa', 'id_ed25519'],
  ...['node_modules/', '.venv/', '__pycache__/', '.DS_Store'],
];

/** The safe entries that `.gitignore` lacks. Undefined for one that git misreads: a link, UTF-16, or CR line ends. */
export async function missingEntries(folder: string): Promise<string[] | undefined> {
  const path = join(folder, '.gitignore');
  if ((await ifExists(lstat(path)))?.isFile() === false) return undefined;
  const bytes = await readBytes(path, MAX_BYTES);
  if (bytes?.includes(0) || (bytes?.includes('\r') && !bytes.includes('\n'))) return undefined;
  const lines = new Set(new TextDecoder().decode(bytes).split(/ *\r?\n| +$/));
  return ENTRIES.filter((entry) => !lines.has(entry));
}

/** Adds them at the top, because the last matching line wins and the user's own exceptions must stand. */
export async function addEntries(folder: string, entries: readonly string[]): Promise<void> {
  const path = join(folder, '.gitignore');
  const old = (await readBytes(path, MAX_BYTES)) ?? Buffer.alloc(0);
  const start = old.subarray(0, BOM.length).equals(BOM) ? BOM.length : 0;
  const lines = [HEADING, ...entries, '', ...(old.length > start ? [''] : [])];
  const block = Buffer.from(lines.join(old.includes('\r\n') ? '\r\n' : '\n'));
  await writeAtomic(path, Buffer.concat([old.subarray(0, start), block, old.subarray(start)]));
}
