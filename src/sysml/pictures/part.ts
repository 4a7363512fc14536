import { memoize, unique } from '../../base/collections.ts';
import { plural } from '../../base/text.ts';
import { type GraphNode, reach } from '../graph/graph.ts';
import { SPECIALIZATIONS } from '../graph/schema.ts';
import { type Box, boxOf, type Link, MAX_SHOWN, picture, TRACE_LABELS } from './diagram.ts';
import { joinsThings, linksOf, type Place } from './interconnection.ts';

/** One use of a part. The wheels of two axles are the same nodes, and different boxes. */
interface Placed {
  node: GraphNode;
  box: Box;
  depth: number;
  /** By their nodes, and by those that they redefine. */
  members: Map<GraphNode, Placed>;
}

/** A part with the parts and connections inside it, to a depth, what it is connected to, and what it satisfies. */
export function drawPart(root: GraphNode, maxDepth: number): string {
  const outside = memoize(boxOf);
  const top: Placed = { node: root, box: outside(root), depth: 0, members: new Map() };
  const placed = [top];
  const links: Link[] = [];
  const memberOf = (owner: Placed, node: GraphNode): Placed => {
    const known = owner.members.get(node);
    if (known) return known;
    const member = { node, box: { ...boxOf(node), inside: owner.box }, depth: owner.depth + 1, members: new Map() };
    for (const each of reach(node, (feature) => feature.targets('REDEFINES'))) owner.members.set(each, member);
    placed.push(member);
    return member;
  };
  // Ends are placed last, when it is known which boxes are open.
  const descend = (from: Placed, steps: GraphNode[]): [Box, GraphNode[]] => {
    const next = steps[0] && from.members.get(steps[0]);
    return next ? descend(next, steps.slice(1)) : [from.box, steps];
  };

  const connectors: [Placed, GraphNode][] = [];
  const searched = new Set<GraphNode>();
  for (const each of placed) {
    const members = membersOf(each.node);
    const [parts, joins] = [members.filter(isPart), members.filter(joinsThings)];
    const open = (isShown: (member: GraphNode) => boolean) => {
      for (const part of parts.filter(isShown)) memberOf(each, part);
      for (const connector of joins.filter(isShown)) connectors.push([each, connector]);
    };
    if (each === top || (each.depth < maxDepth && placed.length + parts.length <= MAX_SHOWN * 0.75)) open(() => true);
    else if (each.depth < maxDepth && !searched.has(each.node)) {
      // With no room left, only the way to what is unresolved is drawn, and only in a part's first use.
      searched.add(each.node);
      open(holdsUnresolved);
    }
    const hidden = parts.filter((part) => !each.members.has(part)).length;
    if (hidden > 0) each.box.title += ` (+${plural(hidden, 'part')})`;
  }
  for (const [owner, connector] of connectors) {
    const generals = generalsOf(owner.node);
    const place: Place = (first, rest) => {
      const isMember = generals.some((general) => general === first.owner);
      const start = isMember ? memberOf(owner, first) : placed.find(({ node }) => node === first);
      return start ? descend(start, rest) : [outside(first), rest];
    };
    links.push(...linksOf(connector, place));
  }

  const touching = [...root.incoming, ...root.through].filter(({ type }) => type === 'CONNECTION_END');
  for (const connector of unique(touching.map(({ from }) => from))) {
    if (connectors.some(([, inner]) => inner === connector)) continue;
    const place: Place = (first, rest) => {
      const at = [first, ...rest].indexOf(root);
      return at === -1 ? [outside(first), rest] : descend(top, rest.slice(at));
    };
    links.push(...linksOf(connector, place));
  }
  for (const { via, to } of root.outgoing) {
    const label = TRACE_LABELS[via];
    if (label) links.push({ from: top.box, to: outside(to), arrow: '-.->', label });
  }
  const boxes = placed.map(({ box }) => box);
  return picture(boxes, links);
}

function isPart({ label }: GraphNode): boolean {
  return /^(Part|Item)(Usage|Def)$|^Package$/.test(label);
}

/** Whether a type or a connection's end does not resolve, in the node or anywhere inside it. */
const holdsUnresolved = memoize((node: GraphNode) =>
  reach(node, (each) => membersOf(each).filter((member) => isPart(member) || joinsThings(member))).some(
    (each) => boxOf(each).mark === 'unresolved' || each.targets('CONNECTION_END').some((end) => end.isUnresolved),
  ),
);

/** Its own and those that it inherits, without the ones that are redefined. */
function membersOf(node: GraphNode): GraphNode[] {
  const members = generalsOf(node).flatMap((general) => (general.external ? [] : general.sources('PARENT')));
  const redefined = new Set(members.flatMap((member) => member.targets('REDEFINES')));
  return members.filter((member) => !redefined.has(member));
}

function generalsOf(node: GraphNode): GraphNode[] {
  return reach(node, (each) => each.targets(...SPECIALIZATIONS, 'REFERENCES'));
}
