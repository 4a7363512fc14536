import type { BuiltGraph } from '../graph/build.ts';
import type { GraphNode } from '../graph/schema.ts';
import type { Element } from '../syntax/model.ts';

/** What a change is reported for: a file, or an element with a qualified name. */
export interface Unit {
  node: GraphNode;
  element: Element;
  /** Its children that are units themselves. */
  members: Element[];
  /** The element and whatever else is inside it, which counts towards it for having no lasting id. */
  parts: Element[];
}

export function unitsOf(graph: BuiltGraph): Unit[] {
  const units: Unit[] = [];
  for (const [node, element] of graph.elements) {
    if (node.external || !isUnit(graph, element)) continue;
    const unit: Unit = { node, element, members: [], parts: [element] };
    for (const part of unit.parts) {
      for (const child of part.children) (isUnit(graph, child) ? unit.members : unit.parts).push(child);
    }
    units.push(unit);
  }
  return units;
}

/** The id of the unit that an element is, or is part of. Empty for a file. */
export function unitIdOf(graph: BuiltGraph, element: Element): string {
  let unit = element;
  while (unit.parent && !isUnit(graph, unit)) unit = unit.parent;
  return graph.identities.of(unit)?.id ?? '';
}

function isUnit({ identities }: BuiltGraph, element: Element): boolean {
  for (let each: Element | undefined = element; each?.parent; each = each.parent) {
    if (each.isShorthand || !identities.of(each)?.isQualified) return false;
  }
  return true;
}
