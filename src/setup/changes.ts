import type { Env } from '../base/home.ts';
import { findProgram, run } from '../system/process.ts';
import {
  backUp,
  edited,
  parseSettings,
  readSettings,
  type SettingsFile,
  unreadable,
  updateSettings,
} from './settings/file.ts';
import { differences, isSame, isTable, valueAt } from './settings/tree.ts';

const COMMAND_TIMEOUT_MS = 60_000;

/** One thing to bring about in one settings file. Applying it a second time changes nothing. */
export interface Edit {
  path: string;
  apply(settings: unknown): unknown;
  describe(settings: unknown): string;
  /** A command of the file's owner that does the same. */
  command?(settings: unknown): string[] | undefined;
  /** For a file that is ours alone: its new text, in place of an edit and a backup. Empty deletes it. */
  wholeText?: string;
}

export interface Change {
  path: string;
  actions: string[];
  /** Returns the backup's path, if there was a file to back up. */
  perform(): Promise<string | undefined>;
}

/** One change for each file that needs one. Writes nothing, and throws if any of the files cannot be edited. */
export async function planChanges(edits: Edit[], env: Env): Promise<Change[]> {
  const changes: Change[] = [];
  for (const path of new Set(edits.map((edit) => edit.path))) {
    const file = await readSettings(path);
    const needed = edits.filter((edit) => edit.path === path && !isSame(file.settings, edit.apply(file.settings)));
    if (needed.length === 0) continue;
    const actions = needed.map((edit) => edit.describe(file.settings));
    const wholeText = needed.at(-1)?.wholeText;
    if (wholeText === undefined) await rewritten(file, needed);
    changes.push({
      path,
      actions,
      perform: () => (wholeText === undefined ? perform(path, needed, env) : replace(path, wholeText)),
    });
  }
  return changes;
}

/** The file is read afresh at each step, because its owner may be running. */
async function perform(path: string, edits: Edit[], env: Env): Promise<string | undefined> {
  const { bytes, settings } = await readSettings(path);
  const backup = bytes && (await backUp(path, bytes));
  for (const [name = '', ...args] of edits.map((edit) => edit.command?.(settings) ?? [])) {
    const program = name && (await findProgram(name, env));
    // Its exit code decides nothing: whatever it has left undone is done below.
    if (program) await run(program, args, { env, timeoutMs: COMMAND_TIMEOUT_MS });
  }
  await updateSettings(path, async (current) => {
    const file = await parseSettings(path, current);
    return isSame(file.settings, applyAll(file, edits)) ? undefined : rewritten(file, edits);
  });
  return backup;
}

async function replace(path: string, text: string): Promise<undefined> {
  await updateSettings(path, () => text || null);
}

function rewritten(file: SettingsFile, edits: Edit[]): Promise<string> {
  const wanted = applyAll(file, edits);
  for (const [key, value] of differences(file.settings, wanted)) {
    const existing = valueAt(file.settings, key) ?? undefined;
    const isOtherShape = isTable(value) || (Array.isArray(value) && !Array.isArray(existing));
    if (existing === undefined || !isOtherShape) continue;
    const problem = `${key.join('.')} must be ${isTable(value) ? 'a set of keys and values' : 'a list'}`;
    throw unreadable(file.path, problem);
  }
  return edited(file, wanted);
}

function applyAll({ settings }: SettingsFile, edits: Edit[]): unknown {
  return edits.reduce<unknown>((result, edit) => edit.apply(result), settings);
}
