import type { BuiltGraph } from '../graph/build.ts';
import type { GraphNode } from '../graph/schema.ts';
import type { Element, SourceFile } from '../syntax/model.ts';
import { tokenize } from '../syntax/tokens.ts';

/**
 * What each named element of these files says itself: its tokens and documentation, less its named members. Layout,
 * notes and the order of those members do not count. What is unnamed counts towards its owner, having no lasting id.
 */
export function fingerprints(graph: BuiltGraph, paths: ReadonlySet<string>): Map<GraphNode, string> {
  const nodes = new Map<Element, GraphNode>();
  for (const [node, element] of graph.elements) {
    if (paths.has(node.path) && !node.external && standsAlone(graph, element)) nodes.set(element, node);
  }
  const prints = new Map<GraphNode, string>();
  for (const [element, node] of nodes) {
    const { file, start, end, documentation, visibility } = element;
    const members = element.children.filter((child) => nodes.has(child));
    const gaps = [...members, undefined].map((next, index) =>
      file.text.slice(members[index - 1]?.end ?? start, next?.start ?? end),
    );
    prints.set(
      node,
      [visibility, documentation.replace(/\s+/g, ' '), wordsOf({ ...file, text: gaps.join('\n') })].join('\n'),
    );
  }
  return prints;
}

function standsAlone({ identities }: BuiltGraph, element: Element): boolean {
  for (let each: Element | undefined = element; each?.parent; each = each.parent) {
    if (each.isShorthand || !identities.of(each)?.isQualified) return false;
  }
  return true;
}

/** `x;` and `x { member }` differ only in the member, and a member's visibility is written before it starts. */
function wordsOf(file: SourceFile): string {
  const tokens = tokenize(file, () => {});
  const isVisibility = (kind: string, index: number) =>
    /^(public|private|protected)$/.test(kind) && !/^(import|alias)$/.test(tokens[index + 1]?.kind ?? '');
  return tokens
    .filter(({ kind }, index) => !/^[;{}]$/.test(kind) && !isVisibility(kind, index))
    .map(({ text }) => text)
    .join(' ');
}
