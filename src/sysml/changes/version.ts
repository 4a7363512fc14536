import { buildGraph } from '../graph/build.ts';
import type { GraphNode } from '../graph/graph.ts';
import type { Library } from '../resolve/library.ts';
import { link, type Model } from '../resolve/link.ts';
import type { Element, SourceFile } from '../syntax/model.ts';

/** One side of a comparison. */
export type Version = ReturnType<typeof versionOf>;

/** What a change is reported for: a file, or an element with a qualified name. */
export interface Unit {
  node: GraphNode;
  element: Element;
  /** Its children that are units themselves. */
  members: Element[];
  /** The element and whatever else is inside it, which counts towards it for having no lasting id. */
  parts: Element[];
}

export function versionOf(files: SourceFile[], library: Library | undefined) {
  const model = link(files, library);
  const graph = buildGraph(model);
  const units: Unit[] = [];
  for (const [node, element] of graph.elements) {
    if (node.external || !isUnit(model, element)) continue;
    const unit: Unit = { node, element, members: [], parts: [element] };
    for (const part of unit.parts) {
      for (const child of part.children) (isUnit(model, child) ? unit.members : unit.parts).push(child);
    }
    units.push(unit);
  }
  return { model, graph, units };
}

/** The id of the unit that an element is, or is part of. Empty for a file. */
export function unitIdOf(model: Model, element: Element): string {
  if (element.parent && !isUnit(model, element)) return unitIdOf(model, element.parent);
  return model.identities.of(element)?.id ?? '';
}

function isUnit(model: Model, element: Element): boolean {
  if (!element.parent) return true;
  return !element.isShorthand && model.identities.of(element)?.isQualified === true && isUnit(model, element.parent);
}
