import { type Env, homePaths, userPath } from '../../base/home.ts';
import { redact } from '../../base/redact.ts';
import { oneLine, printable } from '../../base/text.ts';
import { recallLatest } from '../../checks/memory/latest.ts';
import { draw, generateMap, impactOn, queryGraph } from '../../sysml/answers.ts';
import { latestChange } from '../../sysml/changes/detect.ts';
import { summaryOf } from '../../sysml/graph/graph.ts';
import { indexPaths } from '../../sysml/indexer.ts';
import type { Direction } from '../../sysml/queries/dependencies.ts';
import { exportGraph } from '../../sysml/queries/export.ts';
import { openGraph } from '../../sysml/store/open.ts';
import { cleanIndex, listIndexed } from '../../sysml/store/registry.ts';
import { type TraceRequest, traceModel } from '../../sysml/trace.ts';
import { EXIT, type OutputOptions, printJson, printResult } from '../output.ts';
import {
  describeCheck,
  describeDiagnostics,
  describeImpact,
  describeIndexing,
  describeMatches,
  describeTrace,
} from './render.ts';

interface GraphOptions extends OutputOptions {
  path?: string;
}

export async function analyze(env: Env, paths: string[], options: OutputOptions & { strict?: boolean }): Promise<void> {
  const report = await indexPaths(env, paths, { progress: tell, signal: new AbortController().signal });
  if (!options.json) for (const line of describeDiagnostics(report)) tell(line);
  printResult({ ok: true, ...report }, options, describeIndexing);
  if (options.strict && report.syntaxErrors + report.unresolved > 0) {
    tell('error: the model has syntax errors or unresolved references, and --strict is set.');
    process.exitCode = EXIT.failed;
  }
}

export async function list(env: Env, options: OutputOptions): Promise<void> {
  const listed = await listIndexed(env);
  if (listed.paths.length === 0 && !options.json)
    tell('Nothing is indexed yet. Run: dev-triangle sysml analyze FOLDER');
  printResult({ ok: true, ...listed }, options, ({ paths }) => printable(paths.join('\n')));
}

export async function clean(env: Env, path: string | undefined, options: OutputOptions): Promise<void> {
  printResult({ ok: true, ...(await cleanIndex(env, path)) }, options, ({ removed }) =>
    printable(removed.map((root) => `Removed the graph of ${root}`).join('\n') || 'Nothing was indexed.'),
  );
}

export async function query(env: Env, words: string[], options: GraphOptions & { kind?: string; limit?: number }) {
  const answer = await queryGraph(env, { ...options, query: words.join(' '), isWhole: true });
  printAnswer(answer, options, describeMatches);
}

export async function impact(
  env: Env,
  target: string,
  options: GraphOptions & { direction: Direction; maxDepth?: number; file?: string },
): Promise<void> {
  printAnswer(await impactOn(env, { ...options, target, isWhole: true }), options, describeImpact);
}

export async function trace(env: Env, options: GraphOptions & TraceRequest): Promise<void> {
  const format = options.json ? 'json' : options.format;
  const answer = await traceModel(env, { ...options, format, isWhole: true }, (repoPath) =>
    recallLatest(homePaths(env), repoPath),
  );
  if (format !== 'json') for (const line of describeTrace(answer)) tell(line);
  printAnswer(answer, { json: format === 'json' }, ({ text = '' }) => text);
}

export async function picture(env: Env, target: string | undefined, options: GraphOptions & { depth: number }) {
  printAnswer(await draw(env, { ...options, target }), options, ({ mermaid }) => mermaid);
}

export async function check(env: Env, folder: string, options: OutputOptions & { base?: string }): Promise<void> {
  const change = await latestChange(env, folder, options.base);
  const { base, broken, slips, lost } = change;
  const ok = broken.length + lost.length === 0;
  const lostTraces = lost.map(({ node, gap }) => ({ ...summaryOf(node), gap }));
  printResult({ ok, base, errors: broken, lostTraces, warnings: slips }, options, () => redact(describeCheck(change)));
  if (!ok) process.exitCode = EXIT.failed;
}

export async function map(env: Env, file: string | undefined, options: GraphOptions): Promise<void> {
  const answer = await generateMap(env, { ...options, outputPath: file && userPath(file), isWhole: true });
  printAnswer(answer, options, ({ markdown, outputPath }) => printable(outputPath ? `Wrote ${outputPath}` : markdown));
}

export async function exportRoot(env: Env, root: string | undefined): Promise<void> {
  printJson(exportGraph((await openGraph(env, root)).graph));
}

function printAnswer<T extends { stale?: boolean }>(answer: T, options: OutputOptions, render: (answer: T) => string) {
  if (answer.stale) tell('warning: files have changed since they were indexed. Run analyze again.');
  printResult({ ok: true, ...answer }, options, render);
}

/** On stderr, so that stdout holds the result alone. */
function tell(message: string): void {
  process.stderr.write(`${oneLine(redact(message))}\n`);
}
