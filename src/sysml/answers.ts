import { countFitting, PAGE_CHARS } from '../base/answer.ts';
import { TriangleError } from '../base/errors.ts';
import type { Env } from '../base/home.ts';
import { userPath } from '../base/home.ts';
import { detectChanges } from './changes/detect.ts';
import type { Diagnostic } from './diagnostics.ts';
import { type Graph, summaryOf } from './graph/graph.ts';
import { REQUIREMENT_KIND } from './graph/schema.ts';
import type { IndexReport } from './indexer.ts';
import { drawChange } from './pictures/change.ts';
import { drawPart } from './pictures/part.ts';
import { drawRequirement } from './pictures/requirement.ts';
import { describeEdge, describeNode, edgesAround } from './queries/context.ts';
import type { Direction } from './queries/dependencies.ts';
import { contentsOf, describeHit, impactOf, summarize } from './queries/impact.ts';
import { mapOf, saveMap } from './queries/map.ts';
import { type PageRequest, pageOf } from './queries/page.ts';
import { search } from './queries/search.ts';
import { hasChangedFile } from './queries/staleness.ts';
import { openGraph } from './store/open.ts';
import { chooseRoot } from './store/registry.ts';

/** The operations that read a graph, each cut to the size of one answer unless `isWhole` is set. */

interface Request extends PageRequest {
  path?: string;
}

export async function queryGraph(env: Env, request: Request & { query: string; kind?: string }) {
  const { graph } = await openGraph(env, request.path);
  const { items, ...paging } = pageOf(search(graph, request.query, request.kind), request, summaryOf);
  return { nodes: items, ...paging, stale: await hasChangedFile(graph) };
}

export async function contextOf(env: Env, request: Request & { name: string; file?: string }) {
  const { graph } = await openGraph(env, request.path);
  const { node, about } = locate(graph, request.name, request.file);
  const described = describeNode(node);
  const budget = PAGE_CHARS - JSON.stringify([described, about]).length;
  const { items, ...paging } = pageOf(edgesAround(node), request, describeEdge, budget);
  return { node: described, ...about, edges: items, ...paging, stale: await hasChangedFile(graph) };
}

export async function impactOn(
  env: Env,
  request: Request & { target: string; file?: string; direction: Direction; maxDepth?: number },
) {
  const { graph } = await openGraph(env, request.path);
  const { node, about } = locate(graph, request.target, request.file);
  const { direction, maxDepth } = request;
  const hits = impactOf(graph, contentsOf(node), direction, maxDepth);
  const heading = { target: node.id, direction, ...about, ...(!request.offset && { summary: summarize(hits) }) };
  const { items, ...paging } = pageOf(hits, request, describeHit, PAGE_CHARS - JSON.stringify(heading).length);
  return { ...heading, nodes: items, ...paging, stale: await hasChangedFile(graph) };
}

/** A Mermaid picture of the element `target`, or of the change since the commit `base`. */
export async function draw(
  env: Env,
  request: { path?: string; target?: string; file?: string; base?: string; head?: string; depth: number },
): Promise<{ mermaid: string; stale?: boolean }> {
  const { path, target, file, base, head, depth } = request;
  if (target === undefined && base !== undefined) {
    const { root } = await chooseRoot(env, path);
    return { mermaid: drawChange(await detectChanges(env, root, request), depth) };
  }
  if (target === undefined || (base ?? head) !== undefined) {
    throw new TriangleError('invalid_arguments', 'Name either an element to draw, or a base commit such as HEAD.');
  }
  const { graph } = await openGraph(env, path);
  const { node, about } = locate(graph, target, file);
  const mermaid = REQUIREMENT_KIND.test(node.metaclass) ? drawRequirement(node, depth, graph) : drawPart(node, depth);
  return { mermaid, ...about, stale: await hasChangedFile(graph) };
}

/** A relative `outputPath` starts at the root, since a server's working folder is anyone's guess. */
export async function generateMap(env: Env, request: Request & { outputPath?: string }) {
  const { root, folder, graph } = await openGraph(env, request.path);
  const lines = mapOf(root, graph);
  const { offset = 0, isWhole } = request;
  const outputPath = request.outputPath && userPath(request.outputPath, folder);
  if (outputPath) await saveMap(outputPath, lines);
  const rest = lines.slice(offset);
  const page = isWhole ? rest : withoutOpenDiagram(rest.slice(0, countFitting(rest)));
  const more = page.length < rest.length && { truncated: true, nextOffset: offset + page.length };
  const stale = await hasChangedFile(graph);
  return { markdown: page.join('\n'), ...more, ...(outputPath && { outputPath }), stale };
}

/** The lists share one answer and one offset, so each page takes as many from every list as all have room for. */
export async function changesIn(env: Env, request: Request & { base: string; head?: string }) {
  const { root } = await chooseRoot(env, request.path);
  const { files, changed, affected, requirements, lost, broken, slips } = await detectChanges(env, root, request);
  const placed = ({ path, line, column, message }: Diagnostic) => ({ path, line, column, message });
  const { offset = 0 } = request;
  const list = <T>(all: T[], describe: (item: T) => unknown) => ({
    total: all.length,
    upTo: (end: number) => all.slice(offset, end).map(describe),
  });
  const lists = Object.entries({
    files: list(files, String),
    changed: list(changed, ({ node, change }) => ({ ...summaryOf(node), change })),
    affected: list(affected, describeHit),
    requirements: list(requirements, summaryOf),
    lostTraces: list(lost, ({ node, gap }) => ({ ...summaryOf(node), gap })),
    brokenReferences: list(broken, placed),
    warnings: list(slips, placed),
  });
  const totals = Object.fromEntries(lists.map(([name, { total }]) => [name, total]));
  const pageUpTo = (end: number) => Object.fromEntries(lists.map(([name, { upTo }]) => [name, upTo(end)]));
  const longest = Math.max(...Object.values(totals));
  let end = offset + 1;
  while (end < longest && JSON.stringify(pageUpTo(end + 1)).length <= PAGE_CHARS) end++;
  return { ...pageUpTo(end), totals, ...(end < longest && { nextOffset: end }) };
}

/** An index report with as many of its warnings and diagnostics as fit. Its counts are of all. */
export function briefly({ warnings, diagnostics, ...counts }: IndexReport) {
  const fitting = { warnings: warnings.slice(0, countFitting(warnings, PAGE_CHARS / 4)), diagnostics };
  const room = PAGE_CHARS - JSON.stringify([counts, fitting.warnings]).length;
  fitting.diagnostics = diagnostics.slice(0, countFitting(diagnostics, room));
  const isCut = fitting.warnings.length < warnings.length || fitting.diagnostics.length < diagnostics.length;
  return { ...counts, ...fitting, ...(isCut && { truncated: true }) };
}

function locate({ symbols }: Graph, symbol: string, file: string | undefined) {
  const [node, ...namesakes] = symbols.find(symbol, file);
  const alsoDeclaredIn = namesakes.slice(0, 10).map(({ path }) => path);
  return { node, about: namesakes.length > 0 ? { alsoDeclaredIn } : {} };
}

/** A page ends before a diagram that it cannot finish. */
function withoutOpenDiagram(lines: string[]): string[] {
  const opened = lines.lastIndexOf('```mermaid');
  return opened > 0 && opened > lines.lastIndexOf('```') ? lines.slice(0, opened) : lines;
}
