import { type Env, userPath } from '../../base/home.ts';
import { redact } from '../../base/redact.ts';
import { oneLine, printable } from '../../base/text.ts';
import { generateMap, impactOn, queryGraph } from '../../sysml/answers.ts';
import { indexPaths } from '../../sysml/indexer.ts';
import type { Direction } from '../../sysml/queries/dependencies.ts';
import { exportGraph } from '../../sysml/queries/export.ts';
import { openGraph } from '../../sysml/store/open.ts';
import { cleanIndex, listIndexed } from '../../sysml/store/registry.ts';
import { EXIT, type OutputOptions, printResult } from '../output.ts';
import { describeDiagnostics, describeImpact, describeIndexing, describeMatches } from './render.ts';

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

export async function map(env: Env, file: string | undefined, options: GraphOptions): Promise<void> {
  const answer = await generateMap(env, { ...options, outputPath: file && userPath(file), isWhole: true });
  printAnswer(answer, options, ({ markdown, outputPath }) => printable(outputPath ? `Wrote ${outputPath}` : markdown));
}

export async function exportRoot(env: Env, root: string | undefined): Promise<void> {
  printResult(exportGraph((await openGraph(env, root)).view), { json: true }, String);
}

function printAnswer<T extends { stale: boolean }>(answer: T, options: OutputOptions, render: (answer: T) => string) {
  if (answer.stale) tell('warning: files have changed since they were indexed. Run analyze again.');
  printResult({ ok: true, ...answer }, options, render);
}

/** On stderr, so that stdout holds the result alone. */
function tell(message: string): void {
  process.stderr.write(`${oneLine(redact(message))}\n`);
}
