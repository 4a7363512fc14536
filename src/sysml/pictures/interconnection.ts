import { groupBy, memoize } from '../../base/collections.ts';
import { markdownText } from '../../base/markdown.ts';
import type { Graph, GraphNode } from '../graph/graph.ts';
import { type Box, boxOf, flowchart, type Link, MAX_SHOWN } from './diagram.ts';

/** Where the steps of an end such as `car.engine.outlet` lead: a box, and the steps that are too small to have one. */
export type Place = (first: GraphNode, rest: GraphNode[]) => [Box, GraphNode[]];

/** A Mermaid flowchart for each element that connects things: its parts are boxes, and their ports label the links. */
export function interconnectionView({ nodes }: Graph): string[] {
  const box = memoize(boxOf);
  const partsOf = (owner: GraphNode) => owner.sources('PARENT').filter(({ label }) => label === 'PartUsage');
  const connectors = nodes.filter(joinsThings);
  if (connectors.length === 0) {
    const links = nodes.flatMap((owner) =>
      partsOf(owner).map((part): Link => ({ from: box(owner), to: box(part), arrow: '-.-', label: '' })),
    );
    return ['The model has no connections.', '', ...diagrams([], links)];
  }
  return [...groupBy(connectors, ({ owner }) => owner)].flatMap(([owner, group]) => [
    `### ${markdownText(owner?.id ?? 'Top level')}`,
    '',
    ...diagrams(
      owner ? partsOf(owner).slice(0, MAX_SHOWN).map(box) : [],
      group.flatMap((connector) => linksOf(connector, (first, rest) => [box(first), rest])),
    ),
  ]);
}

export function joinsThings(node: GraphNode): boolean {
  return node.targets('CONNECTION_END').length > 1;
}

/** From a connector's first end to each of the others. */
export function linksOf(connector: GraphNode, place: Place): Link[] {
  const ends = connector.outgoing.filter(({ type }) => type === 'CONNECTION_END');
  const [first, ...others] = ends.map(({ chain, to }) => {
    const [start = to, ...rest] = to.isUnresolved ? [] : [...chain, to];
    const [box, ports] = place(start, rest);
    return { box, port: ports.map(({ name }) => name).join('.') };
  });
  if (!first) return [];
  const arrow = /Flow|Succession|Transition|Allocation/.test(connector.metaclass) ? '-->' : '---';
  const title = connector.metaclass.startsWith('Binding') ? '=' : connector.name;
  return others.map((other) => {
    const ports = [first.port, other.port].filter(Boolean).join(' → ');
    return { from: first.box, to: other.box, arrow, label: [title, ports].filter(Boolean).join(': ') };
  });
}

function diagrams(parts: readonly Box[], links: readonly Link[]): string[] {
  return Array.from({ length: Math.ceil(links.length / MAX_SHOWN) }).flatMap((_, index) => [
    '```mermaid',
    ...flowchart(index === 0 ? parts : [], links.slice(index * MAX_SHOWN, (index + 1) * MAX_SHOWN)),
    '```',
    '',
  ]);
}
