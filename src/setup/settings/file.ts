import { readlink } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { invalidConfig } from '../../base/config.ts';
import { decodeText } from '../../base/encoding.ts';
import { messageOf, TriangleError } from '../../base/errors.ts';
import { exists, readBytes, realPath, writeAtomic } from '../../base/files.ts';
import { replaceFiles } from '../../base/replace-files.ts';
import { jsonc } from './jsonc.ts';
import { toml } from './toml.ts';
import { differences, type Format, isSame, isTable, type Settings } from './tree.ts';

/** Claude Code keeps its history of every project beside its servers. */
const MAX_SETTINGS_BYTES = 64 * 2 ** 20;
const ATTEMPTS = 5;
const BOM = '\ufeff';

export interface SettingsFile {
  path: string;
  /** Undefined when the file does not exist. */
  bytes: Buffer | undefined;
  settings: Settings;
}

export async function readSettings(path: string): Promise<SettingsFile> {
  return parseSettings(path, await readBytes(path, MAX_SETTINGS_BYTES));
}

export async function parseSettings(path: string, bytes: Buffer | undefined): Promise<SettingsFile> {
  const settings = await formatOf(path)
    .parse(bytes ? decodeText(bytes) : '')
    .catch((error) => {
      throw unreadable(path, messageOf(error));
    });
  if (!isTable(settings)) throw unreadable(path, 'it must hold an object');
  return { path, bytes, settings };
}

/** The file's text with `wanted` as its content. It is read back, so a layout that misleads our editor harms nothing. */
export async function edited({ path, bytes, settings }: SettingsFile, wanted: unknown): Promise<string> {
  const format = formatOf(path);
  let text = bytes ? decodeText(bytes) : '';
  const bom = bytes?.toString('utf8', 0, 3) === BOM ? BOM : '';
  if (bytes && !bytes.equals(Buffer.from(bom + text))) throw notUtf8(path);
  let readBack: unknown;
  try {
    for (const [key, value] of differences(settings, wanted)) text = format.set(text, key, value);
    readBack = await format.parse(text);
  } catch (cause) {
    throw uneditable(path, cause);
  }
  if (!isSame(withoutEmptyTables(readBack), withoutEmptyTables(wanted))) throw uneditable(path);
  return bom + text;
}

/**
 * Saves the text that `change` makes of the file's bytes: undefined leaves the file alone, and null deletes it.
 * `change` runs again if the file's owner saved in the meantime.
 */
export async function updateSettings(
  path: string,
  change: (bytes: Buffer | undefined) => Promise<string | undefined> | string | null,
): Promise<void> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const before = await readBytes(path, MAX_SETTINGS_BYTES);
    const text = await change(before);
    if (text === undefined || (text === null && !before)) return;
    // An edit goes through a symlink, since many people keep these files in a repository of their own.
    const target = text === null ? path : await linkTarget(path);
    const replacement = { path: target, before, after: text === null ? undefined : Buffer.from(text), mode: 0o600 };
    if (await replaceFiles(`${target}.dev-triangle-stage`, [replacement])) return;
  }
  throw new TriangleError('locked', `Another program keeps changing ${path}. Close it, and run setup again.`);
}

/** Copies the file to a new name beside it, private because it may hold secrets, and returns that name. */
export async function backUp(path: string, bytes: Buffer): Promise<string> {
  const stem = `${path}.dev-triangle-${new Date().toISOString().replace(/[-:]|\.\d+/g, '')}`;
  let backup = `${stem}.bak`;
  for (let copy = 2; await exists(backup); copy++) backup = `${stem}-${copy}.bak`;
  await writeAtomic(backup, bytes, 0o600);
  return backup;
}

/** As realPath, and on through a link whose file has yet to be made. */
async function linkTarget(path: string): Promise<string> {
  const real = await realPath(path);
  const next = await readlink(real).catch(() => undefined);
  return next === undefined ? real : linkTarget(resolve(dirname(real), next));
}

function formatOf(path: string): Format {
  return path.endsWith('.toml') ? toml : jsonc;
}

/** Writing it back in its own encoding would be no help: clients read these files as UTF-8. */
function notUtf8(path: string): TriangleError {
  const problem = `${path} is not UTF-8, so it was left alone`;
  return new TriangleError('invalid_client_config', `${problem}. Save it as UTF-8, and run setup again.`);
}

function uneditable(path: string, cause?: unknown): TriangleError {
  const problem = `${path} is laid out in a way that setup cannot edit safely, so it was left alone`;
  const fix = 'Edit it by hand: `dev-triangle setup --print` shows the entry';
  return new TriangleError('invalid_client_config', `${problem}. ${fix}.`, { cause });
}

export function unreadable(path: string, problem: string): TriangleError {
  return invalidConfig({ where: path, code: 'invalid_client_config' }, problem);
}

/** In TOML, a table that only its sub-tables implied goes with the last of them. */
function withoutEmptyTables(value: unknown): unknown {
  if (!isTable(value)) return value;
  const entries = Object.entries(value).map(([key, each]) => [key, withoutEmptyTables(each)] as const);
  return Object.fromEntries(entries.filter(([, each]) => !isTable(each) || Object.keys(each).length > 0));
}
