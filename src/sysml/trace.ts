import { PAGE_CHARS } from '../base/answer.ts';
import { unique } from '../base/collections.ts';
import { tolerating } from '../base/errors.ts';
import type { Env } from '../base/home.ts';
import { markdownText } from '../base/markdown.ts';
import { clip, oneLine } from '../base/text.ts';
import { repositoryRoot, tryGit } from '../system/git.ts';
import { type Graph, summaryOf } from './graph/graph.ts';
import { stepsOf } from './graph/symbols.ts';
import { type PageRequest, pageOf } from './queries/page.ts';
import { tracesIn } from './queries/requirements.ts';
import { hasChangedFile } from './queries/staleness.ts';
import { tieTests } from './queries/tied-tests.ts';
import { openGraph } from './store/open.ts';

const WORST_FIRST = ['failed', 'flaky', 'skipped', 'passed'] as const;

interface TestOutcome {
  file: string;
  name: string;
  outcome: (typeof WORST_FIRST)[number];
}

type LatestCheck = (
  repoPath: string,
) => Promise<{ tree: string; jobId: string; at: string; tests: TestOutcome[] } | undefined>;
type Row = ReturnType<typeof traceRows>['rows'][number];

export interface TraceRequest extends PageRequest {
  path?: string;
  format: 'table' | 'csv' | 'json';
  gaps?: boolean;
}

/** Each requirement with what satisfies, verifies and tests it: as `requirements`, or as `text` in another format. */
export async function traceModel(env: Env, request: TraceRequest, latestCheck: LatestCheck) {
  const { graph, folder } = await openGraph(env, request.path);
  const { tests = [], checked } = (await checkOf(folder, latestCheck)) ?? {};
  const { rows, ambiguous } = traceRows(graph, tests);
  const count = (test: (row: Row) => boolean) => rows.filter(test).length;
  const summary = {
    requirements: rows.length,
    unsatisfied: count(({ gaps }) => gaps.includes('unsatisfied')),
    unverified: count(({ gaps }) => gaps.includes('unverified')),
    tested: count(({ outcome }) => outcome !== undefined),
    failing: count(({ outcome }) => outcome === 'failed'),
  };
  const warnings = ambiguous
    .slice(0, 3)
    .map((ids) => `A test could mean ${clip(ids, 200)}, and is tied to none. Name the owner too, or a short name.`);
  const wanted = request.gaps
    ? rows.filter(({ gaps, outcome = 'passed' }) => gaps.length > 0 || outcome !== 'passed')
    : rows;
  const { items, ...paging } = pageOf(wanted, request, (row) => row, PAGE_CHARS - JSON.stringify(warnings).length);
  const body = request.format === 'json' ? { requirements: items } : { text: { table, csv }[request.format](items) };
  return { summary, checked, warnings, ...body, ...paging, stale: await hasChangedFile(graph) };
}

export function traceRows(graph: Graph, allTests: readonly TestOutcome[]) {
  const { tied, ambiguous } = tieTests(graph, allTests);
  const rows = [...tracesIn(graph).values()].map(({ requirement, satisfiedBy, verifiedBy, gaps }) => {
    const tests = unique([requirement, ...verifiedBy].flatMap((node) => tied.get(node) ?? []));
    tests.sort((a, b) => WORST_FIRST.indexOf(a.outcome) - WORST_FIRST.indexOf(b.outcome));
    return {
      ...summaryOf(requirement),
      shortName: requirement.shortName || undefined,
      satisfiedBy: satisfiedBy.map(({ id }) => id),
      verifiedBy: verifiedBy.map(({ id }) => id),
      gaps,
      outcome: tests[0]?.outcome,
      tests,
    };
  });
  return { rows, ambiguous };
}

async function checkOf(folder: string, latestCheck: LatestCheck) {
  const repoPath = await tolerating(['not_a_repository'], repositoryRoot(folder));
  const latest = repoPath && (await latestCheck(repoPath));
  if (!latest) return undefined;
  const { tests, ...checked } = latest;
  const { stdout } = await tryGit(folder, ['rev-parse', '--verify', '--quiet', 'HEAD^{tree}']);
  return { tests, checked: { ...checked, isHead: stdout.trim() === checked.tree } };
}

/** Markdown, padded so that it reads in a terminal too. Names are short here, and whole in the other formats. */
export function table(rows: readonly Row[]): string {
  const names = (ids: string[]) => ids.map((id) => stepsOf(id).at(-1)).join(', ');
  const tested = ({ tests: [worst, ...others] }: Row) => {
    const more = others.length > 0 ? ` (+${others.length})` : '';
    return worst ? `${worst.outcome}: ${clip(worst.name.split(' > ').at(-1) ?? '', 50)}${more}` : '';
  };
  const header = ['Requirement', 'Satisfied by', 'Verified by', 'Test', 'Gaps'];
  const cells = rows.map((row) =>
    [
      row.shortName && row.shortName !== row.name ? `${row.id} (${row.shortName})` : row.id,
      names(row.satisfiedBy),
      names(row.verifiedBy),
      tested(row),
      row.gaps.join(', '),
    ].map(markdownText),
  );
  const widths = header.map((title, column) =>
    cells.reduce((widest, row) => Math.max(widest, Math.min(row[column]?.length ?? 0, 60)), title.length),
  );
  const line = (row: string[]) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`;
  return [header, widths.map((width) => '-'.repeat(width)), ...cells].map(line).join('\n');
}

/** A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. */
export function csv(rows: readonly Row[]): string {
  const field = (value: string | number | string[] = '') => {
    const text = oneLine([value].flat().join('; '));
    return `"${text.replace(/^[=+@-]/, "'$&").replaceAll('"', '""')}"`;
  };
  const columns = ['id', 'shortName', 'path', 'line', 'satisfiedBy', 'verifiedBy', 'gaps', 'outcome'] as const;
  const fieldsOf = (row: Row) => [
    ...columns.map((name) => row[name]),
    row.tests.map(({ name, outcome }) => `${outcome}: ${name}`),
  ];
  return [[...columns, 'tests'], ...rows.map(fieldsOf)].map((row) => row.map(field).join(',')).join('\n');
}
