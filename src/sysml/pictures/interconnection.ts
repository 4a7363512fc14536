import { groupBy, memoize } from '../../base/collections.ts';
import { markdownText } from '../../base/markdown.ts';
import type { GraphNode } from '../graph/schema.ts';
import { type GraphView, isUnresolved } from '../graph/view.ts';
import { type Box, boxOf, flowchart, type Link, MAX_SHOWN } from './diagram.ts';

/** Where the steps of an end such as `car.engine.outlet` lead: a box, and the steps that are too small to have one. */
export type Place = (first: GraphNode, rest: GraphNode[]) => [Box, GraphNode[]];

/** A Mermaid flowchart for each element that connects things: its parts are boxes, and their ports label the links. */
export function interconnectionView(view: GraphView): string[] {
  const box = memoize((node: GraphNode) => boxOf(view, node));
  const partsOf = (owner: GraphNode) => view.sources(owner, 'PARENT').filter(({ label }) => label === 'PartUsage');
  const connectors = view.nodes.filter((node) => view.targets(node, 'CONNECTION_END').length > 1);
  if (connectors.length === 0) {
    const links = view.nodes.flatMap((owner) =>
      partsOf(owner).map((part): Link => ({ from: box(owner), to: box(part), arrow: '-.-', label: '' })),
    );
    return ['The model has no connections.', '', ...diagrams([], links)];
  }
  return [...groupBy(connectors, (connector) => view.ownerOf(connector))].flatMap(([owner, group]) => [
    `### ${markdownText(owner?.id ?? 'Top level')}`,
    '',
    ...diagrams(
      owner ? partsOf(owner).slice(0, MAX_SHOWN).map(box) : [],
      group.flatMap((connector) => linksOf(view, connector, (first, rest) => [box(first), rest])),
    ),
  ]);
}

/** From a connector's first end to each of the others. */
export function linksOf(view: GraphView, connector: GraphNode, place: Place): Link[] {
  const ends = view.outgoing(connector).filter(({ type }) => type === 'CONNECTION_END');
  const [first, ...others] = ends.map(({ chain, to }) => {
    const last = view.node(to);
    const [start = last, ...rest] = isUnresolved(last) ? [] : [...chain, to].map((key) => view.node(key));
    const [box, ports] = place(start, rest);
    return { box, port: ports.map(({ name }) => name).join('.') };
  });
  const arrow = /Flow|Succession|Transition|Allocation/.test(connector.metaclass) ? '-->' : '---';
  const title = connector.metaclass.startsWith('Binding') ? '=' : connector.name;
  return others.flatMap((other): Link[] => {
    if (!first) return [];
    const ports = [first.port, other.port].filter(Boolean).join(' → ');
    return [{ from: first.box, to: other.box, arrow, label: [title, ports].filter(Boolean).join(': ') }];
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
