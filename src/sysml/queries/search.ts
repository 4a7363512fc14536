import { unique } from '../../base/collections.ts';
import { TriangleError } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import { type GraphNode, labelOf } from '../graph/schema.ts';
import { type GraphView, isUnresolved } from '../graph/view.ts';
import { KNOWN_METACLASSES } from '../resolve/implicit-bases.ts';

/** Every node that has all the words of `text`, the best match first. `kind` is a label or a metaclass. */
export function search(view: GraphView, text: string, kind?: string): GraphNode[] {
  const phrase = fold(text).trim();
  const terms = phrase === '*' ? [] : phrase.split(/\s+/).filter(Boolean);
  const scored = ofKind(view, kind).flatMap((node) => {
    const score = scoreOf(node, phrase, terms);
    return score > 0 ? [{ node, score }] : [];
  });
  const weight = ({ external, label }: GraphNode) => (external ? 2 : /Def$|^Package$/.test(label) ? 0 : 1);
  scored.sort((a, b) => b.score - a.score || weight(a.node) - weight(b.node) || a.node.id.length - b.node.id.length);
  return scored.map(({ node }) => node);
}

function ofKind({ nodes }: GraphView, kind: string | undefined): readonly GraphNode[] {
  if (kind === undefined) return nodes.filter((node) => !isUnresolved(node));
  const wanted = kind.toLowerCase().replace(/[\s_-]/g, '');
  const found = nodes.filter(
    ({ label, metaclass }) => label.toLowerCase() === wanted || metaclass.toLowerCase() === wanted,
  );
  if (found.length > 0 || isKind(wanted)) return found;
  const labels = unique(nodes.map(({ label }) => label)).sort();
  throw new TriangleError('invalid_arguments', `${clip(kind, 100)} is no kind. This graph has: ${labels.join(', ')}.`);
}

/** A real kind of which the graph has none is an empty answer, not a mistake. */
function isKind(folded: string): boolean {
  const metaclasses = [
    ...KNOWN_METACLASSES,
    'Package',
    'Document',
    'External',
    'Unresolved',
    'Feature',
    'ReferenceUsage',
  ];
  return metaclasses.some((each) => each.toLowerCase() === folded || labelOf(each).toLowerCase() === folded);
}

function scoreOf(node: GraphNode, phrase: string, terms: readonly string[]): number {
  const [id, name, shortName] = [
    fold(node.label === 'Document' ? node.name : node.id),
    fold(node.name),
    fold(node.shortName),
  ];
  if (terms.length === 0) return 1;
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
