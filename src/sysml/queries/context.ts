import { unique } from '../../base/collections.ts';
import { clip } from '../../base/text.ts';
import { type GraphEdge, type GraphNode, isContainment, summaryOf } from '../graph/graph.ts';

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
export function edgesAround({ outgoing, incoming, through }: GraphNode): GraphEdge[] {
  const uses = incoming.filter((edge) => !isContainment(edge));
  const members = incoming.filter(({ type }) => type === 'PARENT');
  return unique([...outgoing, ...uses, ...through, ...members, ...incoming]);
}

export function describeEdge({ type, from, to, chain }: GraphEdge) {
  return { type, from: from.id, to: to.id, ...(chain.length > 0 && { chain: chain.map(({ id }) => id) }) };
}
