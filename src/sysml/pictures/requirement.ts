import { memoize } from '../../base/collections.ts';
import type { Graph, GraphNode } from '../graph/graph.ts';
import { membersOf, tracesIn, wholesOf } from '../queries/requirements.ts';
import { boxOf, type Link, picture, TRACE_LABELS } from './diagram.ts';

/** A requirement with what satisfies and verifies it, and the same for its groups, members and derivations. */
export function drawRequirement(root: GraphNode, maxDepth: number, graph: Graph): string {
  const box = memoize(boxOf);
  const links = new Map<string, Link>();
  const depths = new Map([[root, 0]]);
  for (const [node, depth] of depths) {
    const gaps = tracesIn(graph).get(node)?.gaps ?? [];
    if (gaps.length > 0)
      Object.assign(box(node), { title: `${box(node).title} (${gaps.join(', ')})`, mark: box(node).mark ?? 'gap' });
    if (depth >= maxDepth) continue;
    const link = (from: GraphNode, to: GraphNode, label: string, next?: GraphNode) => {
      links.set(`${from.key} ${to.key} ${label}`, { from: box(from), to: box(to), arrow: '-->', label });
      if (next && !next.isUnresolved && !depths.has(next)) depths.set(next, depth + 1);
    };
    for (const { via, from } of node.incoming) {
      if (TRACE_LABELS[via]) link(from, node, TRACE_LABELS[via], via === 'derivation' ? from : undefined);
    }
    for (const { via, to } of node.outgoing) if (via === 'derivation') link(node, to, 'derived from', to);
    for (const member of membersOf(node)) link(node, member, 'includes', member);
    for (const whole of wholesOf(node)) link(whole, node, 'includes', whole);
  }
  return picture([box(root)], [...links.values()]);
}
