import { clip } from '../../base/text.ts';
import type { GraphEdge, GraphNode } from '../graph/schema.ts';
import { type GraphView, isContainment, summaryOf } from '../graph/view.ts';

const MAX_DOCUMENTATION_CHARS = 3000;

export function describeNode(node: GraphNode) {
  const { metaclass, shortName, aliases, documentation } = node;
  return {
    ...summaryOf(node),
    metaclass,
    ...(shortName && { shortName }),
    ...(aliases && { aliases: aliases.split('\n') }),
    documentation: clip(documentation, MAX_DOCUMENTATION_CHARS),
  };
}

/** The edges that leave a node, reach it or pass it. Those that only say what it contains come last. */
export function edgesAround(view: GraphView, node: GraphNode): GraphEdge[] {
  const incoming = view.incoming(node);
  const isMember = (edge: GraphEdge) => edge.type === 'PARENT';
  return [
    ...new Set([
      ...view.outgoing(node),
      ...incoming.filter((edge) => !isContainment(edge)),
      ...view.through(node),
      ...incoming.filter(isMember),
      ...incoming.filter(isContainment),
    ]),
  ];
}

export function describeEdge(view: GraphView, { type, from, to, chain }: GraphEdge) {
  const ends = { type, from: view.node(from).id, to: view.node(to).id };
  return chain.length === 0 ? ends : { ...ends, chain: chain.map((key) => view.node(key).id) };
}
