import { unique } from '../../base/collections.ts';
import { TriangleError } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import type { Graph, GraphNode } from '../graph/graph.ts';
import { labelOf } from '../graph/schema.ts';
import { KNOWN_METACLASSES } from '../resolve/implicit-bases.ts';

const KINDS = [...KNOWN_METACLASSES, 'Package', 'Document', 'External', 'Unresolved', 'Feature', 'ReferenceUsage'];

/** Every node that has all the words of `text`, the best match first. `kind` is a label or a metaclass. */
export function search(graph: Graph, text: string, kind?: string): GraphNode[] {
  const phrase = fold(text).trim();
  const terms = phrase === '*' ? [] : phrase.split(/\s+/).filter(Boolean);
  const scored = ofKind(graph, kind).flatMap((node) => {
    const score = scoreOf(node, phrase, terms);
    return score > 0 ? [{ node, score }] : [];
  });
  const weight = ({ external, label }: GraphNode) => (external ? 2 : /Def$|^Package$/.test(label) ? 0 : 1);
  scored.sort((a, b) => b.score - a.score || weight(a.node) - weight(b.node) || a.node.id.length - b.node.id.length);
  return scored.map(({ node }) => node);
}

function ofKind({ nodes }: Graph, kind: string | undefined): readonly GraphNode[] {
  if (kind === undefined) return nodes.filter((node) => !node.isUnresolved);
  const wanted = kind.toLowerCase().replace(/[\s_-]/g, '');
  const isWanted = (name: string) => name.toLowerCase() === wanted;
  const found = nodes.filter(({ label, metaclass }) => isWanted(label) || isWanted(metaclass));
  // A real kind of which the graph has none is an empty answer, not a mistake.
  if (found.length > 0 || KINDS.some((each) => isWanted(each) || isWanted(labelOf(each)))) return found;
  const labels = unique(nodes.map(({ label }) => label)).sort();
  throw new TriangleError('invalid_arguments', `${clip(kind, 100)} is no kind. This graph has: ${labels.join(', ')}.`);
}

function scoreOf(node: GraphNode, phrase: string, terms: readonly string[]): number {
  if (terms.length === 0) return 1;
  const id = fold(node.label === 'Document' ? node.name : node.id);
  const [name, shortName] = [fold(node.name), fold(node.shortName)];
  if (id === phrase || name === phrase || shortName === phrase || name === terms.join('')) return 1000;
  let total = 0;
  for (const term of terms) {
    const places: [boolean, number][] = [
      [name.startsWith(term), 50],
      [name.includes(term) || shortName.includes(term), 30],
      [id.endsWith(term) || fold(node.aliases).includes(term), 20],
      [fold(node.documentation).includes(term), 5],
      [id.includes(term), 2],
    ];
    const score = places.find(([isThere]) => isThere)?.[1] ?? 0;
    if (score === 0) return 0;
    total += score;
  }
  return total;
}

function fold(text: string): string {
  return text.toLowerCase().replaceAll("'", '');
}
