import { memoize, unique } from '../../base/collections.ts';
import { type GraphNode, REQUIREMENT_KIND } from '../graph/schema.ts';
import { type GraphView, isTrace } from '../graph/view.ts';

export type Gap = 'unsatisfied' | 'unverified';

export interface Trace {
  requirement: GraphNode;
  satisfiedBy: GraphNode[];
  verifiedBy: GraphNode[];
  gaps: Gap[];
}

/**
 * Not the objective of a case, nor the `r` of `verify r` and what its body binds. A concern or a viewpoint counts once it
 * is traced.
 */
export const requirementsIn = memoize((view: GraphView) => {
  const isMention = (node: GraphNode) => view.outgoing(node).some(({ via }) => via === 'reference');
  const isRequirement = (node: GraphNode) => {
    if (view.incoming(node).some(isTrace)) return true;
    if (!node.metaclass.startsWith('Requirement') || !node.name || node.external || isMention(node)) return false;
    const owner = view.ownerOf(node);
    return !owner || !(owner.metaclass.includes('Case') || isMention(owner));
  };
  return new Set(view.nodes.filter(isRequirement));
});

/** One for each requirement. A definition that others are made from is a pattern, and they stand for it. */
export const tracesIn = memoize((view: GraphView) => {
  const requirements = requirementsIn(view);
  const isPattern = (node: GraphNode) =>
    node.label.endsWith('Def') && view.sources(node, 'TYPES', 'SPECIALIZES').some((each) => requirements.has(each));
  const direct = memoize((node: GraphNode) => ({
    wholes: wholesOf(view, node),
    SATISFY: view.sources(node, 'SATISFY'),
    VERIFY: view.sources(node, 'VERIFY'),
  }));
  const traces = new Map<GraphNode, Trace>();
  for (const requirement of requirements) {
    if (isPattern(requirement)) continue;
    const wholes = new Set([requirement]);
    for (const each of wholes) for (const whole of direct(each).wholes) wholes.add(whole);
    const by = (type: 'SATISFY' | 'VERIFY') => unique([...wholes].flatMap((each) => direct(each)[type]));
    traces.set(requirement, { requirement, satisfiedBy: by('SATISFY'), verifiedBy: by('VERIFY'), gaps: [] });
  }
  // A group that nothing traces as a whole has no gap where each of its members is traced.
  const isCovered = (node: GraphNode, side: 'satisfiedBy' | 'verifiedBy', known: Map<GraphNode, boolean>): boolean => {
    if (traces.get(node)?.[side].length) return true;
    if (!known.has(node)) {
      known.set(node, false);
      const members = membersOf(view, node);
      known.set(node, members.length > 0 && members.every((member) => isCovered(member, side, known)));
    }
    return known.get(node) === true;
  };
  const [satisfied, verified] = [new Map<GraphNode, boolean>(), new Map<GraphNode, boolean>()];
  for (const { requirement, gaps } of traces.values()) {
    if (!isCovered(requirement, 'satisfiedBy', satisfied)) gaps.push('unsatisfied');
    if (!isCovered(requirement, 'verifiedBy', verified)) gaps.push('unverified');
  }
  return traces;
});

/** The requirements that a group declares, or takes in with `require`. */
export function membersOf(view: GraphView, group: GraphNode): GraphNode[] {
  const members = view.sources(group, 'PARENT').flatMap((each) => [each, ...view.targets(each, 'REFERENCES')]);
  return members.filter((each) => requirementsIn(view).has(each));
}

/** What cannot hold unless this does: the groups that have it, and its special cases. */
export function wholesOf(view: GraphView, node: GraphNode): GraphNode[] {
  const mentions = view.sources(node, 'REFERENCES').filter(({ metaclass }) => metaclass === 'ConstraintUsage');
  return [
    ...[node, ...mentions].flatMap((each) => view.ownerOf(each) ?? []),
    ...view.sources(node, 'TYPES', 'SPECIALIZES', 'SUBSETS', 'REDEFINES'),
  ].filter(({ metaclass }) => REQUIREMENT_KIND.test(metaclass));
}
