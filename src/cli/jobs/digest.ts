import { win32 } from 'node:path';
import { clockTime } from '../../base/duration.ts';
import { budgetWords, spendingText } from '../../base/spending.ts';
import { oneLine, plural } from '../../base/text.ts';
import { jointSpending } from '../../core/spending.ts';
import type { Digest, Entry } from '../../jobs/digest/digest.ts';
import { readNews } from '../../jobs/digest/news.ts';
import { knownPaths } from '../../jobs/repository.ts';
import { idShortener } from '../../jobs/resolve-id.ts';
import { catchUp } from '../../scheduler/scheduler.ts';
import { type Today, todayAgainstBudget } from '../../tasks/budgets.ts';
import { type OutputOptions, printResult } from '../output.ts';
import { type Cell, type Screen, screenOf, table, truncate } from '../screen.ts';
import { action } from './action.ts';
import { facts, shellWord, statusLook } from './format.ts';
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
  const [repoPath] = repo === undefined ? [] : await knownPaths(runtime, repo);
  const start = since === undefined ? undefined : Date.now() - since * 1000;
  const news = await readNews(runtime, { repoPath, again, since: start });
  const needsYou = news.digest.needsYou.map((task) => ({ ...task, command: commandFor(task) }));
  const shownIds = [...news.digest.landed, ...needsYou].map(({ id, blockedBy }) => blockedBy ?? id);
  const shorten = await idShortener(runtime.store, shownIds);
  const today = await todayAgainstBudget(runtime);
  printResult({ ...news.digest, needsYou, today }, { json }, (safe) =>
    renderDigest(screenOf(process.stdout), safe, shorten),
  );
  if (!again && since === undefined) await news.markSeen();
});

/** What needs you comes last, so that it stays in view when the page is longer than the window. */
export function renderDigest(screen: Screen, page: Digest & { today?: Today }, shorten: Shorten): string {
  const { landed, needsYou, running, plans = [], usage, today } = page;
  const { bold, dim } = screen.colors;
  const isMixed = new Set([...landed, ...needsYou].map(({ repoPath }) => repoPath)).size > 1;
  const titleOf = ({ title, repoPath }: Entry) => (isMixed ? `${win32.basename(repoPath)}: ${title}` : title);
  const heading = (name: string, tasks: Entry[]) =>
    `${bold(name)}  ${dim(facts(plural(tasks.length, 'task'), spendingText(jointSpending(tasks.map((task) => task.usage)))))}`;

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
  const planLines = plans.flatMap(({ path, needs }) => [
    `${bold('A plan needs you')}  ${screen.colors.cyan(`dev-triangle phases --repo ${shellWord(oneLine(path))}`)}`,
    dim(truncate(`  │ ${oneLine(needs)}`, Math.min(screen.width, 200))),
  ]);
  const resets = running.flatMap(({ waitsUntil }) => waitsUntil ?? []).sort();
  const summary = facts(
    landed.length === 0 && 'Nothing new has landed',
    needsYou.length + plans.length === 0 && 'Nothing needs you',
    running.length > 0 && `${running.length} still running`,
    spendingText(usage) && `${spendingText(usage)} in all`,
  );
  const footer = [
    summary,
    resets[0] &&
      `Waiting for a usage limit to end: ${plural(resets.length, 'task')}. The first goes on ${clockTime(resets[0])}.`,
    today && `Today: ${spendingText(today.usage) || 'nothing spent'}, of a budget of ${budgetWords(today.budget)}`,
    ...(today?.warnings ?? []),
  ].flatMap((line) => line || []);

  let room =
    SCREEN_LINES -
    planLines.length -
    [landed, needsYou].reduce((used, { length }) => used + (length && length + 1), footer.length || 1);
  const ifRoom = (line: string | undefined) => (line !== undefined && room-- > 0 ? [line] : []);
  const waitingLines = table(screen.width, [{}, TITLE, {}], waitingRows).flatMap((line, index) => {
    const detail = needsYou[index]?.detail;
    return [line, ...ifRoom(detail && dim(truncate(`  │ ${oneLine(detail)}`, Math.min(screen.width, 200))))];
  });
  const sections = [
    landed.length > 0 ? [heading('Landed', landed), ...table(screen.width, [{}, TITLE, { drop: 1 }], landedRows)] : [],
    needsYou.length > 0 ? [heading('Needs you', needsYou), ...waitingLines] : [],
    planLines,
    footer,
  ].filter((lines) => lines.length > 0);
  return sections.flatMap((lines, index) => (index === 0 ? lines : [...ifRoom(''), ...lines])).join('\n');
}

function stateOf({ status, reason, blockedBy, stranded }: Entry): string {
  return blockedBy ? 'held up' : stranded ? 'no runner' : (reason ?? status.toLowerCase());
}
