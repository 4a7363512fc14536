import type { EdgeType, GraphNode } from '../graph/schema.ts';
import { type GraphView, isContainment, summaryOf } from '../graph/view.ts';

export type Direction = 'upstream' | 'downstream';

export interface Hit {
  node: GraphNode;
  depth: number;
  /** The step by which it was first reached. A starting point has none. */
  from?: { hit: Hit; type: EdgeType };
}

/**
 * What depends on `starts` (upstream), or what they depend on (downstream), nearest first. A definition or usage
 * depends on its members. A package is only a place, so a walk ends at one.
 */
export function impactOf(
  view: GraphView,
  starts: readonly GraphNode[],
  direction: Direction,
  maxDepth = Infinity,
): Hit[] {
  const hits: Hit[] = starts.map((node) => ({ node, depth: 0 }));
  const seen = new Set(starts.map(({ key }) => key));
  const neighbours = direction === 'upstream' ? visitUsers : visitUsed;
  for (const hit of hits) {
    if (hit.depth >= maxDepth || (hit.from && isPlace(hit.node))) continue;
    neighbours(view, hit.node, (key, type) => {
      if (seen.has(key)) return;
      seen.add(key);
      hits.push({ node: view.node(key), depth: hit.depth + 1, from: { hit, type } });
    });
  }
  return hits.slice(starts.length);
}

/** A hit as answers list it: `route` runs from the start to the hit, and `edges` has the type of each step. */
export function describeHit(hit: Hit) {
  const route = [hit.node.id];
  const edges: EdgeType[] = [];
  for (let step = hit.from; step; step = step.hit.from) {
    route.push(step.hit.node.id);
    edges.push(step.type);
  }
  return { ...summaryOf(hit.node), depth: hit.depth, route: route.reverse(), edges: edges.reverse() };
}

/** A node and, if it is a package or a file, all that it holds. */
export function contentsOf(view: GraphView, place: GraphNode): GraphNode[] {
  const found = new Set([place]);
  for (const node of isPlace(place) ? found : []) {
    for (const edge of view.incoming(node)) if (isContainment(edge)) found.add(view.node(edge.from));
  }
  return [...found];
}

export function isPlace({ label }: GraphNode): boolean {
  return label === 'Package' || label === 'Namespace' || label === 'Document';
}

type Visit = (key: number, type: EdgeType) => void;

function visitUsers(view: GraphView, node: GraphNode, visit: Visit): void {
  for (const edge of view.incoming(node)) if (!isContainment(edge)) visit(edge.from, edge.type);
  for (const edge of view.through(node)) if (edge.type !== 'SATISFY') visit(edge.from, edge.type);
  for (const { type, to } of view.outgoing(node)) {
    if (type === 'BINDING' || (type === 'PARENT' && !isPlace(view.node(to)))) visit(to, type);
  }
}

function visitUsed(view: GraphView, node: GraphNode, visit: Visit): void {
  for (const edge of view.outgoing(node)) {
    if (!isContainment(edge)) for (const key of [edge.to, ...edge.chain]) visit(key, edge.type);
  }
  for (const { type, from } of view.incoming(node)) {
    if (type === 'BINDING' || (type === 'PARENT' && !isPlace(node))) visit(from, type);
  }
}
