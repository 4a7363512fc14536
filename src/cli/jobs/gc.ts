import { basename } from 'node:path';
import { ago, formatDuration } from '../../base/duration.ts';
import { sum } from '../../base/sum.ts';
import { formatBytes, oneLine, plural } from '../../base/text.ts';
import { collectGarbage, type GcOutcome } from '../../jobs/gc.ts';
import { type GcPlan, type Leftover, planGc } from '../../jobs/gc-plan.ts';
import { canAsk, confirm } from '../confirm.ts';
import { EXIT, type OutputOptions, printJson, printResult } from '../output.ts';
import { plainRow, type Screen, screenOf, table, wrap } from '../screen.ts';
import { action } from './action.ts';

const LISTED = 30;

interface GcFlags extends OutputOptions {
  /** In seconds. */
  olderThan: number;
  unlanded?: boolean;
  wholeTeam?: boolean;
  dryRun?: boolean;
  yes?: boolean;
}

export const gc = action(async (runtime, { olderThan, unlanded = false, wholeTeam, dryRun, yes, json }: GcFlags) => {
  const plan = await planGc(runtime, { olderThanMs: olderThan * 1000, unlanded, wholeTeam });
  const screen = screenOf(process.stdout);
  const say = (text: string) => {
    const stream = screen.isTerminal ? process.stdout : process.stderr;
    if (!json) stream.write(`${wrap(text, screen.width).join('\n')}\n`);
  };
  const way = runtime.team ? "--unlanded removes your own, --whole-team everyone's" : '--unlanded removes it';
  if (!json) printResult(plan, {}, (safe) => (screen.isTerminal ? renderPlan(screen, safe, way) : plainPlan(safe)));

  const asks = !dryRun && !yes && !json && canAsk() && plan.remove.length > 0;
  const question = plan.remove.some((each) => each.unlanded) ? 'Unlanded work cannot be restored. Remove?' : 'Remove?';
  const outcome = yes || (asks && (await confirm(question, false))) ? await collectGarbage(runtime, plan) : undefined;
  if (outcome?.problems.length) process.exitCode = EXIT.failed;
  if (json) printJson({ dryRun: !outcome, ...plan, ...outcome });

  const gap = screen.isTerminal && !asks && plan.remove.length + plan.keep.length > 0 ? '\n' : '';
  const idle = olderThan > 0 ? ` that has been idle for ${formatDuration(olderThan * 1000)}` : '';
  if (plan.remove.length === 0) say(`${gap}There is nothing to remove${idle}.`);
  else if (outcome) say(gap + describeOutcome(outcome));
  else say(`${gap}Nothing was removed.${asks || dryRun ? '' : ' Add --yes to remove it.'}`);
});

function renderPlan(screen: Screen, { remove, keep }: GcPlan, way: string): string {
  const section = (title: string, leftovers: Leftover[]) => {
    if (leftovers.length === 0) return [];
    // Work that would be lost is always listed in full.
    const sorted = leftovers.toSorted((a, b) => Number(b.unlanded) - Number(a.unlanded) || bytesOf([b]) - bytesOf([a]));
    const shown = sorted.filter((each, index) => index < LISTED || (each.unlanded && leftovers === remove));
    const rest = sorted.length - shown.length;
    const more = rest > 0 ? [screen.colors.dim(`and ${rest} more; a pipe gets them all`)] : [];
    const heading = wrap(`${title} (${formatBytes(bytesOf(leftovers))})`, screen.width).map(screen.colors.bold);
    return [[...heading, ...rows(screen, shown, leftovers === remove), ...more].join('\n')];
  };
  const kept = section(`Kept, because it has not landed; ${way}`, keep);
  return [...section('To remove', remove), ...kept].join('\n\n');
}

function rows({ colors, width }: Screen, leftovers: Leftover[], areGoing: boolean): string[] {
  const cells = leftovers.map((leftover) => {
    const { job, items, unlanded } = leftover;
    const [first] = items;
    return [
      { text: job?.id ?? (first && 'path' in first ? basename(first.path) : '') },
      { text: unlanded && areGoing ? 'NOT LANDED' : '', paint: colors.red },
      { text: job?.status ?? '' },
      { text: job?.title ?? '' },
      { text: [...new Set(items.map(({ kind }) => kind))].join(', ') },
      { text: formatBytes(bytesOf([leftover])), paint: colors.dim },
      { text: ago(job?.updatedAt), paint: colors.dim },
    ];
  });
  return table(width, [{ min: 15 }, {}, { drop: 2 }, { min: 16, drop: 4 }, {}, { drop: 3 }, { drop: 1 }], cells);
}

function plainPlan(plan: GcPlan): string {
  return (['remove', 'keep'] as const)
    .flatMap((fate) =>
      plan[fate].flatMap(({ job, items }) =>
        items.map((item) => plainRow([fate, job?.id, item.kind, item.bytes, 'ref' in item ? item.ref : item.path])),
      ),
    )
    .join('\n');
}

function describeOutcome({ removed, skipped, problems }: GcOutcome): string {
  const count = removed.flatMap(({ items }) => items).length;
  return [
    `Removed ${plural(count, 'item')}, ${formatBytes(bytesOf(removed))}.`,
    ...skipped.map((id) => `${id} has changed since, and was left alone.`),
    ...problems.map((problem) => `Not removed: ${oneLine(problem)}`),
  ].join('\n');
}

function bytesOf(leftovers: Leftover[]): number {
  return sum(leftovers.flatMap(({ items }) => items).map(({ bytes }) => bytes));
}
