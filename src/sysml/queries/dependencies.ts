import { memoize } from '../../base/collections.ts';
import { type Graph, type GraphNode, isContainment, isTrace } from '../graph/graph.ts';
import type { EdgeType } from '../graph/schema.ts';

export type Direction = 'upstream' | 'downstream';

/**
 * Every step that a walk can take in one direction. Those from the node with key `k` are at the indexes from
 * `firsts[k]` up to `firsts[k + 1]`. Flat, since a walk over a large graph otherwise waits on memory.
 */
interface Steps {
  firsts: number[];
  keys: number[];
  types: EdgeType[];
  /** Whether the walk ends with this step. */
  areLast: boolean[];
}

type Visit = (node: GraphNode, type: EdgeType, isLast?: boolean) => void;

export const STEPS: Record<Direction, (graph: Graph) => Steps> = {
  upstream: memoize((graph) => collect(graph, visitUsers)),
  downstream: memoize((graph) => collect(graph, visitUsed)),
};

/** A package or a file holds elements without depending on them, as a definition depends on its members. */
export function isPlace({ label }: GraphNode): boolean {
  return label === 'Package' || label === 'Namespace' || label === 'Document';
}

function collect({ nodes }: Graph, visitNeighbours: typeof visitUsers): Steps {
  const steps: Steps = { firsts: [0], keys: [], types: [], areLast: [] };
  for (const node of nodes) {
    visitNeighbours(node, (next, type, isLast = isPlace(next)) => {
      steps.keys.push(next.key);
      steps.types.push(type);
      steps.areLast.push(isLast);
    });
    steps.firsts.push(steps.keys.length);
  }
  return steps;
}

function visitUsers({ incoming, through, outgoing }: GraphNode, visit: Visit): void {
  for (const edge of incoming) if (!isContainment(edge)) visit(edge.from, edge.type);
  // The chain of a SATISFY edge leads to what satisfies, which does not use the steps before it.
  for (const edge of through) if (edge.type !== 'SATISFY') visit(edge.from, edge.type);
  for (const { type, to } of outgoing) {
    if (type === 'BINDING' || (type === 'PARENT' && !isPlace(to))) visit(to, type);
    // A requirement may no longer be met, but it has not changed, so its other satisfiers are not affected.
    if (isTrace({ type })) visit(to, type, true);
  }
}

function visitUsed(node: GraphNode, visit: Visit): void {
  for (const edge of node.outgoing) {
    if (isContainment(edge)) continue;
    for (const next of [edge.to, ...(edge.type === 'SATISFY' ? [] : edge.chain)]) visit(next, edge.type);
  }
  for (const { type, from } of node.incoming) {
    if (type === 'BINDING' || (type === 'PARENT' && !isPlace(node))) visit(from, type);
  }
}
