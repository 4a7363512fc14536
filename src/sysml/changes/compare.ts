import { groupBy } from '../../base/collections.ts';
import { type Graph, type GraphEdge, type GraphNode, isTrace } from '../graph/graph.ts';
import { type Hit, impactOf } from '../queries/impact.ts';
import { type Gap, isRequirement, tracesIn } from '../queries/requirements.ts';
import type { Library } from '../resolve/library.ts';
import type { SourceFile } from '../syntax/model.ts';
import { newProblems } from './broken.ts';
import { changesBetween } from './changed.ts';
import { versionOf } from './version.ts';

export type Comparison = ReturnType<typeof compareModels>;

/** What differs between two versions of a model, and what follows from that. */
export function compareModels(old: SourceFile[], current: SourceFile[], library: Library | undefined) {
  const files = differingPaths(old, current);
  // Where no file differs, none has to be parsed.
  const read = (sources: SourceFile[]) => versionOf(files.size > 0 ? sources : [], library);
  const [before, after] = [read(old), read(current)];
  const changed = changesBetween(before, after, files);
  const nodeOf = ({ node }: { node: GraphNode }) => node;
  const remaining = changed.filter(({ change }) => change !== 'removed').map(nodeOf);
  const removed = changed.filter(({ change }) => change === 'removed').map(nodeOf);

  // What used a removed element can only be seen in the old graph.
  const [hits, oldHits] = [impactOf(after.graph, remaining, 'upstream'), impactOf(before.graph, removed, 'upstream')];
  const survivors = new Map(after.graph.nodes.map((node) => [node.id, node]));
  const surviving = oldHits.flatMap((hit) => {
    const node = hit.node.name ? survivors.get(hit.node.id) : undefined;
    return node ? [{ ...hit, node }] : [];
  });
  const changedIds = new Set(changed.map(({ node }) => node.id));
  const nearestFirst = [...hits, ...surviving].sort((a, b) => a.depth - b.depth);
  const isNews = ({ node }: Hit) => !changedIds.has(node.id) && isWorthListing(after.graph, node);
  const reached = uniqueBy(nearestFirst, ({ node }) => node.id).filter(isNews);
  const lost = lostTraces(before.graph, after.graph);
  const requirements = [
    ...[...remaining, ...hits.map(nodeOf), ...removed, ...oldHits.map(nodeOf)].filter(isRequirement),
    ...retraced(before.graph, after.graph),
    ...retraced(after.graph, before.graph),
    ...lost.map(nodeOf),
  ];
  return {
    files: [...files],
    changed,
    /** What depends on the changes, and the requirements that those satisfy or verify. `affected` is the former. */
    reached,
    affected: reached.filter((hit) => !(isTrace(hit) && isRequirement(hit.node))),
    requirements: uniqueBy(requirements, ({ id }) => id).map((node) => survivors.get(node.id) ?? node),
    lost,
    ...newProblems(before.model, after.model, removed),
  };
}

export function describeLoss({ node, gap }: { node: GraphNode; gap: Gap }): string {
  return `${node.id} lost its last ${gap === 'unsatisfied' ? 'satisfier' : 'verifier'}`;
}

function differingPaths(old: SourceFile[], current: SourceFile[]): Set<string> {
  const versions = groupBy([...old, ...current], ({ path }) => path);
  const isSame = ([a, b]: SourceFile[]) => a?.text.replaceAll('\r\n', '\n') === b?.text.replaceAll('\r\n', '\n');
  return new Set([...versions].flatMap(([path, pair]) => (isSame(pair) ? [] : [path])));
}

/** The ends of a connection say nothing that the connection does not, and what is unresolved is listed as broken. */
function isWorthListing({ elements }: Graph, node: GraphNode): boolean {
  return elements.get(node)?.isShorthand === false;
}

/** Requirements that are still there, and have lost their last satisfier or verifier. */
function lostTraces(before: Graph, after: Graph) {
  const earlier = groupBy(tracesIn(before).values(), ({ requirement }) => requirement.id);
  return [...tracesIn(after).values()].flatMap(({ requirement: node, gaps }) => {
    const namesakes = earlier.get(node.id) ?? [];
    const was = namesakes.find(({ requirement }) => requirement.path === node.path) ?? namesakes[0];
    if (!was) return [];
    const opened = gaps.filter((gap) => !was.gaps.includes(gap));
    return opened.map((gap) => ({ node, gap, formerly: gap === 'unsatisfied' ? was.satisfiedBy : was.verifiedBy }));
  });
}

/** Requirements that something satisfies, verifies or is derived from in one version, and not in the other. */
function retraced(one: Graph, other: Graph): GraphNode[] {
  const tracesOf = ({ edges }: Graph) => edges.filter((edge) => isTrace(edge) || edge.type === 'DERIVE');
  const keyOf = ({ type, from, to }: GraphEdge) => `${type} ${from.id} ${to.id}`;
  const inOther = new Set(tracesOf(other).map(keyOf));
  return tracesOf(one).flatMap((edge) => (inOther.has(keyOf(edge)) ? [] : edge.to));
}

function uniqueBy<T>(items: T[], idOf: (item: T) => string): T[] {
  return [...groupBy(items, idOf).values()].flatMap((namesakes) => namesakes.slice(0, 1));
}
