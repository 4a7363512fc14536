import { memoize, unique } from '../../base/collections.ts';
import { type Graph, type GraphNode, isTrace, reach } from '../graph/graph.ts';
import { REQUIREMENT_KIND, SPECIALIZATIONS } from '../graph/schema.ts';

export type Gap = 'unsatisfied' | 'unverified';

/**
 * Not the objective of a case, nor the `r` of `verify r` and what its body binds. A concern or a viewpoint counts once it
 * is traced.
 */
export const isRequirement = memoize((node: GraphNode) => {
  if (node.incoming.some(isTrace)) return true;
  if (!node.metaclass.startsWith('Requirement') || !node.name || node.external || isMention(node)) return false;
  const { owner } = node;
  return !owner || !(owner.metaclass.includes('Case') || isMention(owner));
});

/** One for each requirement. A definition that others are made from is a pattern, and they stand for it. */
export const tracesIn = memoize(({ nodes }: Graph) => {
  const isPattern = (node: GraphNode) =>
    node.label.endsWith('Def') && node.sources('TYPES', 'SPECIALIZES').some(isRequirement);
  const requirements = new Set(nodes.filter((node) => isRequirement(node) && !isPattern(node)));
  const [satisfaction, verification] = [coverage('SATISFY', requirements), coverage('VERIFY', requirements)];
  const traceOf = (requirement: GraphNode) => {
    const gaps: Gap[] = [];
    if (!satisfaction.isCovered(requirement)) gaps.push('unsatisfied');
    if (!verification.isCovered(requirement)) gaps.push('unverified');
    return { requirement, satisfiedBy: satisfaction.by(requirement), verifiedBy: verification.by(requirement), gaps };
  };
  return new Map([...requirements].map((requirement) => [requirement, traceOf(requirement)]));
});

function coverage(type: 'SATISFY' | 'VERIFY', requirements: ReadonlySet<GraphNode>) {
  const directly = memoize((node: GraphNode) => node.sources(type));
  const by = memoize((node: GraphNode) => unique(reach(node, wholesOf).flatMap(directly)));
  const known = new Map<GraphNode, boolean>();
  // A group that nothing traces as a whole has no gap where each of its members is traced.
  const isCovered = (node: GraphNode): boolean => {
    if (requirements.has(node) && by(node).length > 0) return true;
    if (!known.has(node)) {
      known.set(node, false);
      const members = membersOf(node);
      known.set(node, members.length > 0 && members.every(isCovered));
    }
    return known.get(node) === true;
  };
  return { by, isCovered };
}

/** The requirements that a group declares, or takes in with `require`. */
export function membersOf(group: GraphNode): GraphNode[] {
  const members = group.sources('PARENT').flatMap((each) => [each, ...each.targets('REFERENCES')]);
  return members.filter(isRequirement);
}

/** What cannot hold unless this does: the groups that have it, and its special cases. */
export const wholesOf = memoize((node: GraphNode) => {
  const mentions = node.sources('REFERENCES').filter(({ metaclass }) => metaclass === 'ConstraintUsage');
  const groups = [node, ...mentions].flatMap(({ owner }) => owner ?? []);
  return [...groups, ...node.sources(...SPECIALIZATIONS)].filter(({ metaclass }) => REQUIREMENT_KIND.test(metaclass));
});

function isMention({ outgoing }: GraphNode): boolean {
  return outgoing.some(({ via }) => via === 'reference');
}
