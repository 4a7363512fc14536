import { lstat } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { TriangleError } from '../src/base/errors.ts';
import { ifExists, isInside, realPath } from '../src/base/files.ts';
import { fileName, type HomePaths, jobFolder } from '../src/base/home.ts';
import { formatBytes } from '../src/base/text.ts';
import type { HandoffRecord } from './handoff.ts';
import { MAX_RESULT_BYTES } from './result-file.ts';
import { RESULT_MARKER } from './result-marker.ts';

type Addressee = Pick<HandoffRecord, 'id' | 'resultPath'>;

export function defaultResultPath(paths: HomePaths, id: string): string {
  return join(paths.results, `${fileName(id)}-result.md`);
}

/** What lasts only as long as one run of a handoff. A task's handoffs keep their files with the task's. */
export function runFolderOf(paths: HomePaths, { id, taskId, attempt = 1 }: HandoffRecord): string {
  return join(jobFolder(paths.spool, taskId ?? id), `${fileName(id)}-${attempt}`);
}

/** The folder that a confined agent finds in place of the one that holds every handoff's result. */
export function inboxOf(paths: HomePaths, handoff: HandoffRecord): string {
  return join(runFolderOf(paths, handoff), 'inbox');
}

/** Where this handoff's result belongs. An imported record may name a path on another machine. */
export async function resultPathOf(paths: HomePaths, { id, resultPath }: Addressee): Promise<string> {
  const usual = defaultResultPath(paths, id);
  if (resultPath === usual) return usual;
  const isUsable = resultPath && isAbsolute(resultPath) && (await isInside(paths.results, dirname(resultPath)));
  return isUsable ? resultPath : usual;
}

/** `requested` as an absolute path, provided that it lies in the mailbox once symlinks are resolved. */
export async function mailboxPath(paths: HomePaths, requested: string): Promise<string> {
  const path = resolve(paths.results, requested);
  if ((await isInside(paths.results, path)) && (await isInside(paths.results, dirname(path)))) return path;
  throw new TriangleError('outside_mailbox', `resultPath must be a file inside ${paths.results}. Leave it out.`);
}

/**
 * The result path for a caller that may have asked for one. It is the handoff's own or, for a caller that
 * `mayChoose`, an unused file in the mailbox that no other handoff could call its own.
 */
export async function chooseResultPath(
  paths: HomePaths,
  handoff: Addressee,
  requested: string | undefined,
  mayChoose: boolean,
): Promise<string> {
  const own = await resultPathOf(paths, handoff);
  if (requested === undefined) return own;
  const path = await mailboxPath(paths, requested);
  const place = async (file: string) => join(await realPath(dirname(file)), basename(file));
  if ((await place(path)) === (await place(own))) return own;
  const isAnothers = /^handoff-.*-result\.md$/i.test(basename(path)) && path !== defaultResultPath(paths, handoff.id);
  if (mayChoose && !isAnothers && !(await ifExists(lstat(path)))) return path;
  throw new TriangleError(
    'foreign_result_path',
    `${path} is not the result file of ${handoff.id}. Leave resultPath out.`,
  );
}

/** What is wrong with a result file that is there and does not count. */
export async function resultProblem(paths: HomePaths, handoff: HandoffRecord): Promise<string | undefined> {
  if (handoff.submittedResult) return undefined;
  const path = await resultPathOf(paths, handoff);
  const posted = await ifExists(lstat(join(inboxOf(paths, handoff), basename(path))));
  const info = posted ?? (await ifExists(lstat(path)));
  if (!info) return undefined;
  if (!info.isFile()) return `${path} was not read: it is not a regular file.`;
  if (info.size > MAX_RESULT_BYTES) return `${path} was not read: it is over ${formatBytes(MAX_RESULT_BYTES)}.`;
  return `${path} does not count: its last line is not ${RESULT_MARKER}.`;
}
