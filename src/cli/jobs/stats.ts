import { formatDuration } from '../../base/duration.ts';
import { dollars } from '../../base/spending.ts';
import type { TrackRecord } from '../../core/track-record.ts';
import { knownPaths } from '../../jobs/repository.ts';
import { readStats } from '../../jobs/stats/stats.ts';
import { type OutputOptions, printResult } from '../output.ts';
import { aligned, type Screen, screenOf, wrap } from '../screen.ts';
import { action } from './action.ts';
import { shortPath } from './format.ts';

const HEADINGS = ['worker', 'passed first', 'landed', 'undone', 'rounds', 'time', 'tokens', 'cost'];
const LEGEND =
  "The last four are means for one judged attempt, of the worker's own turns. A count in brackets says for how many " +
  'attempts the figure is known, where that is not all.';

interface StatsFlags extends OutputOptions {
  repo?: string;
  /** In seconds. */
  since?: number;
}

export const stats = action(async (runtime, { repo, since, json }: StatsFlags) => {
  const [repoPath] = repo === undefined ? [] : await knownPaths(runtime, repo);
  const start = since === undefined ? undefined : Date.now() - since * 1000;
  const found = await readStats(runtime, { repoPath, since: start });
  printResult(found, { json }, ({ workers }) => renderStats(screenOf(process.stdout), workers));
});

function renderStats({ colors, width }: Screen, records: TrackRecord[]): string {
  if (records.length === 0) return 'No worker has a record yet. Each delegated task adds to it.';
  const sections = [...new Set(records.map(({ repoPath }) => repoPath))].map((repoPath) => {
    const here = records.filter((record) => record.repoPath === repoPath);
    const unjudged = here.flatMap(({ worker, attempts, landed }) =>
      attempts > landed.of ? `${worker} ${attempts - landed.of}` : [],
    );
    const note = `Not judged (still open, cancelled or held up): ${unjudged.join(', ')}`;
    return [
      colors.bold(shortPath(repoPath)),
      ...aligned([HEADINGS.map((text) => ({ text, paint: colors.dim })), ...here.map(rowOf)]),
      ...(unjudged.length > 0 ? wrap(note, width).map(colors.dim) : []),
    ];
  });
  return [...sections, wrap(LEGEND, width).map(colors.dim)].map((lines) => lines.join('\n')).join('\n\n');
}

function rowOf({ worker, passedFirstTime, landed, undone, rounds, seconds, tokens, costUsd }: TrackRecord): string[] {
  const share = ({ count, of }: TrackRecord['landed']) => (of > 0 ? `${count}/${of}` : '-');
  const percent = passedFirstTime.of > 0 ? `${Math.round((100 * passedFirstTime.count) / passedFirstTime.of)}% ` : '';
  const figure = ({ mean, of, unknown }: TrackRecord['rounds'], worded: (mean: number) => string) => {
    if (mean === undefined) return unknown > 0 ? 'unknown' : '-';
    return worded(mean) + (unknown > 0 ? ` (${of})` : '');
  };
  return [
    worker,
    percent + share(passedFirstTime),
    share(landed),
    share(undone),
    figure(rounds, (mean) => mean.toFixed(1)),
    figure(seconds, (mean) => formatDuration(mean * 1000)),
    figure(tokens, (mean) => mean.toLocaleString('en-US', { notation: 'compact' })),
    figure(costUsd, dollars),
  ];
}
