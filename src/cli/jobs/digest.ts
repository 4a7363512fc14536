import { win32 } from 'node:path';
import { TriangleError } from '../../base/errors.ts';
import { exists } from '../../base/files.ts';
import { oneLine, plural } from '../../base/text.ts';
import { netUsage } from '../../core/totals.ts';
import type { Digest, Entry } from '../../jobs/digest/digest.ts';
import { readNews } from '../../jobs/digest/news.ts';
import { recordedRepoPath } from '../../jobs/list.ts';
import { idShortener } from '../../jobs/resolve-id.ts';
import { catchUp } from '../../scheduler/scheduler.ts';
import { type OutputOptions, printResult } from '../output.ts';
import { type Cell, type Screen, screenOf, table, truncate } from '../screen.ts';
import { action } from './action.ts';
import { facts, statusLook, usageText } from './format.ts';
import { commandFor } from './suggestions.ts';

/** Of the smallest usual window, less the prompt. Details and blank lines are added only while there is room. */
const SCREEN_LINES = 23;
const TITLE = { min: 12 };

interface DigestFlags extends OutputOptions {
  repo?: string;
  again?: boolean;
  /** In seconds. */
  since?: number;
}

type Shorten = (id: string) => string;

export const digest = action(async (runtime, { repo, again, since, json }: DigestFlags) => {
  await catchUp(runtime, []);
  const repoPath = repo === undefined ? undefined : await recordedRepoPath(repo);
  // A mistyped path must not read as "nothing needs you".
  if (repoPath && !(await exists(repoPath)) && (await runtime.store.list({ repoPath, limit: 1 })).length === 0) {
    throw new TriangleError('invalid_path', `There is no folder ${repoPath}, and no job names it. Check --repo.`);
  }
  const start = since === undefined ? undefined : Date.now() - since * 1000;
  const news = await readNews(runtime, { repoPath, again, since: start });
  const needsYou = news.digest.needsYou.map((task) => ({ ...task, command: commandFor(task) }));
  const shorten = await idShortener(runtime.store);
  printResult({ ...news.digest, needsYou }, { json }, (safe) => renderDigest(screenOf(process.stdout), safe, shorten));
  if (!again && since === undefined) await news.markSeen();
});

/** What needs you comes last, so that it stays in view when the page is longer than the window. */
export function renderDigest(screen: Screen, page: Digest, shorten: Shorten): string {
  const { landed, needsYou, running, usage } = page;
  const { bold, dim } = screen.colors;
  const isMixed = new Set([...landed, ...needsYou].map(({ repoPath }) => repoPath)).size > 1;
  const titleOf = ({ title, repoPath }: Entry) => (isMixed ? `${win32.basename(repoPath)}: ${title}` : title);
  const heading = (name: string, tasks: Entry[]) =>
    `${bold(name)}  ${dim(facts(plural(tasks.length, 'task'), usageText(netUsage(tasks.map((task) => task.usage)))))}`;

  const landedRows = landed.map((task): Cell[] => [
    { text: shorten(task.id) },
    { text: titleOf(task) },
    { text: task.pullRequest ?? `${task.commit?.slice(0, 10)} on ${task.branch}`, paint: dim },
  ]);
  const waitingRows = needsYou.map((task): Cell[] => [
    { text: stateOf(task), paint: task.blockedBy ? dim : statusLook(screen, 'task', task.status).paint },
    { text: titleOf(task) },
    { text: commandFor(task, shorten), paint: screen.colors.cyan },
  ]);
  const footer = facts(
    landed.length === 0 && 'Nothing new has landed',
    needsYou.length === 0 && 'Nothing needs you',
    running.length > 0 && `${running.length} still running`,
    usageText(usage) && `${usageText(usage)} in all`,
  );

  let room = SCREEN_LINES - [landed, needsYou].reduce((used, { length }) => used + (length && length + 1), 1);
  const ifRoom = (line: string | undefined) => (line !== undefined && room-- > 0 ? [line] : []);
  const waitingLines = table(screen.width, [{}, TITLE, {}], waitingRows).flatMap((line, index) => {
    const detail = needsYou[index]?.detail;
    return [line, ...ifRoom(detail && dim(truncate(`  │ ${oneLine(detail)}`, Math.min(screen.width, 200))))];
  });
  const sections = [
    landed.length > 0 ? [heading('Landed', landed), ...table(screen.width, [{}, TITLE, { drop: 1 }], landedRows)] : [],
    needsYou.length > 0 ? [heading('Needs you', needsYou), ...waitingLines] : [],
    footer ? [footer] : [],
  ].filter((lines) => lines.length > 0);
  return sections.flatMap((lines, index) => (index === 0 ? lines : [...ifRoom(''), ...lines])).join('\n');
}

function stateOf({ status, reason, blockedBy }: Entry): string {
  return blockedBy ? 'held up' : (reason ?? status.toLowerCase());
}
