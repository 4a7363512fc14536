import { groupBy } from '../collections.ts';
import type { Diagnostic } from '../diagnostics.ts';
import type { BuiltGraph } from '../graph/build.ts';
import type { GraphEdge, GraphNode } from '../graph/schema.ts';
import type { GraphView } from '../graph/view.ts';
import { type Hit, impactOf } from '../queries/impact.ts';
import type { Library } from '../resolve/library.ts';
import type { SourceFile } from '../syntax/model.ts';
import { newlyBroken } from './broken.ts';
import { type Change, changesBetween } from './changed.ts';
import { versionOf } from './version.ts';

export interface Comparison {
  files: string[];
  changed: Change[];
  affected: Hit[];
  requirements: GraphNode[];
  /** References that no longer resolve or never did, and syntax errors, where these are new. */
  broken: Diagnostic[];
}

/** What differs between two versions of a model, and what follows from that. */
export function compareModels(old: SourceFile[], current: SourceFile[], library: Library | undefined): Comparison {
  const files = differingPaths(old, current);
  if (files.size === 0) return { files: [], changed: [], affected: [], requirements: [], broken: [] };
  const [before, after] = [versionOf(old, library), versionOf(current, library)];
  const changed = changesBetween(before, after, files);
  const nodesThatAre = (isRemoved: boolean) =>
    changed.flatMap(({ node, change }) => ((change === 'removed') === isRemoved ? [node] : []));
  const [remaining, removed] = [nodesThatAre(false), nodesThatAre(true)];

  // What used a removed element can only be seen in the old graph.
  const [hits, oldHits] = [impactOf(after.view, remaining, 'upstream'), impactOf(before.view, removed, 'upstream')];
  const survivors = new Map(after.view.nodes.map((node) => [node.id, node]));
  const surviving = oldHits.flatMap((hit) => {
    const node = hit.node.name ? survivors.get(hit.node.id) : undefined;
    return node ? [{ ...hit, node }] : [];
  });
  const changedIds = new Set(changed.map(({ node }) => node.id));
  const affected = uniqueById(
    [...hits, ...surviving].sort((a, b) => a.depth - b.depth),
    ({ node }) => node.id,
  );
  const requirements = [
    ...requirementsOf(after.view, [...remaining, ...hits.map(({ node }) => node)]),
    ...requirementsOf(before.view, [...removed, ...oldHits.map(({ node }) => node)]),
    ...retracedRequirements(before.view, after.view),
  ];
  return {
    files: [...files],
    changed,
    affected: affected.filter(({ node }) => !changedIds.has(node.id) && isWorthListing(after.graph, node)),
    requirements: uniqueById(requirements, ({ id }) => id).map((node) => survivors.get(node.id) ?? node),
    broken: newlyBroken(before, after, removed),
  };
}

function differingPaths(old: SourceFile[], current: SourceFile[]): Set<string> {
  const versions = groupBy([...old, ...current], ({ path }) => path);
  const isSame = ([a, b]: SourceFile[]) => a?.text.replaceAll('\r\n', '\n') === b?.text.replaceAll('\r\n', '\n');
  return new Set([...versions].flatMap(([path, pair]) => (isSame(pair) ? [] : [path])));
}

/** The ends of a connection say nothing that the connection does not. */
function isWorthListing({ elements }: BuiltGraph, node: GraphNode): boolean {
  return elements.get(node)?.isShorthand !== true;
}

/** Those of the nodes that are requirements, and the requirements that the nodes satisfy or verify. */
function requirementsOf(view: GraphView, nodes: GraphNode[]): GraphNode[] {
  const traced = nodes.flatMap((node) => view.outgoing(node).filter(isTrace)).map(({ to }) => view.node(to));
  const isMention = (node: GraphNode) => view.outgoing(node).some(({ via }) => via === 'reference');
  return [
    ...nodes.filter((node) => /^Requirement/.test(node.metaclass) && !isMention(node) && !isObjective(view, node)),
    ...traced,
  ];
}

function isObjective(view: GraphView, node: GraphNode): boolean {
  return /Case/.test(view.ownerOf(node)?.metaclass ?? '');
}

/** Requirements that gained or lost something that satisfies, verifies or is derived from them. */
function retracedRequirements(...views: GraphView[]): GraphNode[] {
  const traces = views.flatMap((view) =>
    view.edges
      .filter((edge) => isTrace(edge) || edge.type === 'DERIVE')
      .map(({ type, from, to }) => ({
        view,
        key: `${type} ${view.node(from).id} ${view.node(to).id}`,
        node: view.node(to),
      })),
  );
  const inOneOnly = [...groupBy(traces, ({ key }) => key).values()].filter((same) =>
    same.every(({ view }) => view === same[0]?.view),
  );
  return inOneOnly.flat().map(({ node }) => node);
}

function isTrace({ type }: GraphEdge): boolean {
  return type === 'SATISFY' || type === 'VERIFY';
}

function uniqueById<T>(items: T[], idOf: (item: T) => string): T[] {
  return [...groupBy(items, idOf).values()].flatMap((namesakes) => namesakes.slice(0, 1));
}
