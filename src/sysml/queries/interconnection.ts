import { markdownText } from '../../base/markdown.ts';
import { clip, oneLine } from '../../base/text.ts';
import { groupBy } from '../collections.ts';
import type { GraphEdge, GraphNode } from '../graph/schema.ts';
import type { GraphView } from '../graph/view.ts';

/** Mermaid draws 500 links at most, and far fewer can be read. */
const LINKS_PER_DIAGRAM = 60;

/** A Mermaid flowchart for each element that connects things: its parts are boxes, and their ports label the links. */
export function interconnectionView(view: GraphView): string[] {
  const connectors = view.nodes.filter((node) => endsOf(view, node).length > 1);
  const byOwner = groupBy(connectors, (connector) => view.ownerOf(connector));
  if (byOwner.size === 0) return compositionView(view);
  return [...byOwner].flatMap(([owner, group]) => [
    `### ${markdownText(owner?.id ?? 'Top level')}`,
    '',
    ...inBatches(group).flatMap((batch, index) => {
      const links = batch.flatMap((connector) => linksOf(view, connector));
      const parts = owner && index === 0 ? partsOf(view, owner).slice(0, LINKS_PER_DIAGRAM) : [];
      return diagram(view, parts, links);
    }),
  ]);
}

interface Link {
  from: GraphNode;
  to: GraphNode;
  arrow: string;
  label: string;
}

/** With nothing connected, what there is to see is which parts make up what. */
function compositionView(view: GraphView): string[] {
  const links = view.nodes.flatMap((from) => partsOf(view, from).map((to) => ({ from, to, arrow: '-.-', label: '' })));
  const diagrams = inBatches(links).flatMap((batch) => diagram(view, [], batch));
  return ['The model has no connections.', '', ...diagrams];
}

function linksOf(view: GraphView, connector: GraphNode): Link[] {
  const [first, ...others] = endsOf(view, connector).map(({ chain, to }) => {
    const [box = view.node(to), ...ports] = [...chain, to].map((key) => view.node(key));
    return { box, port: ports.map(({ name }) => name).join('.') };
  });
  const arrow = /Flow|Succession|Transition|Allocation/.test(connector.metaclass) ? '-->' : '---';
  const title = connector.metaclass.startsWith('Binding') ? '=' : connector.name;
  return others.flatMap((other) => {
    if (!first) return [];
    const ports = [first.port, other.port].filter(Boolean).join(' → ');
    return [{ from: first.box, to: other.box, arrow, label: [title, ports].filter(Boolean).join(': ') }];
  });
}

function diagram(view: GraphView, parts: readonly GraphNode[], links: readonly Link[]): string[] {
  const boxes = new Set([...parts, ...links.flatMap(({ from, to }) => [from, to])]);
  return [
    '```mermaid',
    'flowchart LR',
    ...[...boxes].map((box) => `  n${box.key}[${quoted(titleOf(view, box))}]`),
    ...links.map(({ from, to, arrow, label }) => `  n${from.key} ${arrow}${label && `|${quoted(label)}|`} n${to.key}`),
    '```',
    '',
  ];
}

function titleOf(view: GraphView, node: GraphNode): string {
  const typing = view.outgoing(node).find(({ type }) => type === 'TYPES');
  const name = node.name || node.label;
  return typing ? `${name} : ${view.node(typing.to).name}` : name;
}

/** Whatever Mermaid or HTML could act on is written as an entity. */
function quoted(text: string): string {
  return `"${clip(oneLine(text), 120).replace(/[^\p{L}\p{N} _.:→=~,+-]/gu, (mark) => `#${mark.codePointAt(0)};`) || ' '}"`;
}

function endsOf(view: GraphView, node: GraphNode): GraphEdge[] {
  return view.outgoing(node).filter(({ type }) => type === 'CONNECTION_END');
}

function partsOf(view: GraphView, owner: GraphNode): GraphNode[] {
  const members = view.incoming(owner).flatMap(({ type, from }) => (type === 'PARENT' ? [view.node(from)] : []));
  return members.filter(({ label }) => label === 'PartUsage');
}

function inBatches<T>(items: readonly T[]): T[][] {
  const count = Math.ceil(items.length / LINKS_PER_DIAGRAM);
  return Array.from({ length: count }, (_, index) =>
    items.slice(index * LINKS_PER_DIAGRAM, (index + 1) * LINKS_PER_DIAGRAM),
  );
}
