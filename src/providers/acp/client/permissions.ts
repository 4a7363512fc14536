import { lstat, realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, resolve, sep } from 'node:path';
import type { ToolCallUpdate, ToolKind } from '@agentclientprotocol/sdk';
import { ifExists, isInside, realPath } from '../../../base/files.ts';
import { isRecord } from '../../../base/validate.ts';

export interface Bounds {
  folder: string;
  handoffPath: string;
  resultPath: string;
}

/** With no path, these act on the work folder or on the session. What a command goes on to do is the sandbox's matter. */
const NEED_NO_PATH: ToolKind[] = ['execute', 'read', 'search', 'think', 'switch_mode'];
const ON_FILES: ToolKind[] = ['edit', 'delete', 'move'];
const REPORT_TOOL = /complete_dev_triangle_handoff|dev_triangle_report_health/;
const PATH_ARGUMENT = /(paths?|dir|directory|directories|file_?name)$|^(cwd|file|source|destination)$/i;

/**
 * Why a tool call is refused, or undefined if it is granted. `accounts` is all that the agent has said of it, oldest
 * first: a request may leave out what an earlier update told, or be for a mere part of the call, under another kind.
 */
export async function objectionTo(accounts: ToolCallUpdate[], bounds: Bounds): Promise<string | undefined> {
  const kind = accounts.find((each) => each.kind && each.kind !== 'other')?.kind ?? 'other';
  if (kind === 'fetch') return 'it reaches outside this machine';
  const declared = accounts.flatMap(declaredPaths);
  const paths = [...declared, ...accounts.flatMap(argumentPaths)];
  for (const path of new Set(paths)) {
    if (!(await mayTouch(path, kind, bounds))) return `${path} is outside the work folder`;
  }
  if (NEED_NO_PATH.includes(kind)) return undefined;
  if (ON_FILES.includes(kind)) return paths.length > 0 ? undefined : 'it does not say which file it changes';
  // An unknown tool's `path` may be one on GitHub, so only what the agent declares as a file counts in its favour.
  const isOurs = accounts.some(({ name, title }) => REPORT_TOOL.test(`${name} ${title}`));
  return isOurs || declared.length > 0 ? undefined : 'nothing shows that it stays in the work folder';
}

function declaredPaths({ locations, content }: ToolCallUpdate): string[] {
  return [...(locations ?? []), ...(content ?? []).filter((part) => part.type === 'diff')].map(({ path }) => path);
}

function argumentPaths({ rawInput }: ToolCallUpdate): string[] {
  return Object.entries(isRecord(rawInput) ? rawInput : {})
    .flatMap(([name, value]) => (PATH_ARGUMENT.test(name) ? value : []))
    .filter((value) => typeof value === 'string');
}

async function mayTouch(written: string, kind: ToolKind, { folder, handoffPath, resultPath }: Bounds) {
  // Some agents ask for a file by its folder.
  const ownFiles = [resultPath, ...(kind === 'read' ? [handoffPath] : [])];
  const allowed = kind === 'delete' || kind === 'move' ? [resultPath] : [...ownFiles, ...ownFiles.map(dirname)];
  const exceptions = await Promise.all(allowed.map(realPath));
  const expanded = written.replace(/^~(?=$|[/\\])/, homedir);
  const path = isAbsolute(expanded) ? expanded : `${folder}${sep}${expanded}`;
  // After a symlink, `..` leads to one place for the system and to another for a program that tidies the path first.
  for (const reading of [path, resolve(path)]) {
    const place = await destinationOf(reading).catch(() => undefined);
    if (!place || !(exceptions.includes(place) || (await isInside(folder, place)))) return false;
  }
  return true;
}

/** Where a write to the path would go. Undefined if that hangs on something missing, as a symlink's target. */
async function destinationOf(path: string): Promise<string | undefined> {
  const real = await ifExists(realpath(path));
  if (real !== undefined) return real;
  if (basename(path) === '..' || dirname(path) === path || (await ifExists(lstat(path)))) return undefined;
  const parent = await destinationOf(dirname(path));
  return parent && join(parent, basename(path));
}
