import { memoize } from '../../base/collections.ts';
import type { EdgeType, GraphNode } from '../graph/schema.ts';
import { type GraphView, isContainment, isTrace } from '../graph/view.ts';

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

type Visit = (key: number, type: EdgeType, isLast?: boolean) => void;

export const STEPS: Record<Direction, (view: GraphView) => Steps> = {
  upstream: memoize((view) => collect(view, visitUsers)),
  downstream: memoize((view) => collect(view, visitUsed)),
};

/** A package or a file holds elements without depending on them, as a definition depends on its members. */
export function isPlace({ label }: GraphNode): boolean {
  return label === 'Package' || label === 'Namespace' || label === 'Document';
}

function collect(view: GraphView, visitNeighbours: typeof visitUsers): Steps {
  const steps: Steps = { firsts: [0], keys: [], types: [], areLast: [] };
  for (const node of view.nodes) {
    visitNeighbours(view, node, (key, type, isLast) => {
      steps.keys.push(key);
      steps.types.push(type);
      steps.areLast.push(isLast ?? isPlace(view.node(key)));
    });
    steps.firsts.push(steps.keys.length);
  }
  return steps;
}

function visitUsers(view: GraphView, node: GraphNode, visit: Visit): void {
  for (const edge of view.incoming(node)) if (!isContainment(edge)) visit(edge.from, edge.type);
  // The chain of a SATISFY edge leads to what satisfies, which does not use the steps before it.
  for (const edge of view.through(node)) if (edge.type !== 'SATISFY') visit(edge.from, edge.type);
  for (const edge of view.outgoing(node)) {
    const { type, to } = edge;
    if (type === 'BINDING' || (type === 'PARENT' && !isPlace(view.node(to)))) visit(to, type);
    // A requirement may no longer be met, but it has not changed, so its other satisfiers are not affected.
    if (isTrace(edge)) visit(to, type, true);
  }
}

function visitUsed(view: GraphView, node: GraphNode, visit: Visit): void {
  for (const edge of view.outgoing(node)) {
    if (isContainment(edge)) continue;
    for (const key of [edge.to, ...(edge.type === 'SATISFY' ? [] : edge.chain)]) visit(key, edge.type);
  }
  for (const { type, from } of view.incoming(node)) {
    if (type === 'BINDING' || (type === 'PARENT' && !isPlace(node))) visit(from, type);
  }
}
