import { memoize } from '../../base/collections.ts';
import type { GraphNode } from '../graph/schema.ts';
import { type GraphView, isUnresolved } from '../graph/view.ts';
import { membersOf, tracesIn, wholesOf } from '../queries/requirements.ts';
import { boxOf, type Link, picture, TRACE_LABELS } from './diagram.ts';

/** A requirement with what satisfies and verifies it, and the same for its groups, members and derivations. */
export function drawRequirement(view: GraphView, root: GraphNode, maxDepth: number): string {
  const box = memoize((node: GraphNode) => boxOf(view, node));
  const links = new Map<string, Link>();
  const depths = new Map([[root, 0]]);
  for (const [node, depth] of depths) {
    const gaps = tracesIn(view).get(node)?.gaps ?? [];
    if (gaps.length > 0)
      Object.assign(box(node), { title: `${box(node).title} (${gaps.join(', ')})`, mark: box(node).mark ?? 'gap' });
    if (depth >= maxDepth) continue;
    const link = (from: GraphNode, to: GraphNode, label: string, next?: GraphNode) => {
      links.set(`${from.key} ${to.key} ${label}`, { from: box(from), to: box(to), arrow: '-->', label });
      if (next && !isUnresolved(next) && !depths.has(next)) depths.set(next, depth + 1);
    };
    for (const { via, from } of view.incoming(node)) {
      const other = view.node(from);
      if (TRACE_LABELS[via]) link(other, node, TRACE_LABELS[via], via === 'derivation' ? other : undefined);
    }
    for (const { via, to } of view.outgoing(node)) {
      if (via === 'derivation') link(node, view.node(to), 'derived from', view.node(to));
    }
    for (const member of membersOf(view, node)) link(node, member, 'includes', member);
    for (const whole of wholesOf(view, node)) link(whole, node, 'includes', whole);
  }
  return picture([box(root)], [...links.values()]);
}
