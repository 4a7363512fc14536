import { append, groupBy, unique } from '../../base/collections.ts';
import type { Graph, GraphNode } from '../graph/graph.ts';
import { tracesIn } from './requirements.ts';

const WORD = /\d+(?:[._-]\d+)*|\p{Lu}+(?!\p{Ll})|\p{Lu}?[^\P{L}\p{Lu}]+/gu;

/** The tests that name each requirement or verification case, and the names that tie nothing since several have them. */
export function tieTests<T extends { name: string }>(graph: Graph, tests: readonly T[]) {
  const nodes = unique([...tracesIn(graph).values()].flatMap((trace) => [trace.requirement, ...trace.verifiedBy]));
  const byKey = new Map<string, GraphNode[]>();
  for (const node of nodes) {
    const names = [node.name, node.shortName].filter(Boolean);
    const qualified = names.map((name) => `${node.owner?.name ?? ''} ${name}`);
    for (const key of unique([...names, ...qualified].map(keyOf))) if (key) append(byKey, key, node);
  }
  const longest = [...byKey.keys()].reduce((most, key) => Math.max(most, key.split(' ').length), 0);
  const tied = new Map<GraphNode, T[]>();
  const ambiguous = new Set<string>();
  for (const test of tests) {
    const named = keysIn(test.name, byKey, longest).flatMap((key) => byKind(byKey.get(key) ?? []));
    for (const namesakes of named) if (namesakes.length > 1) ambiguous.add(namesakes.map(({ id }) => id).join(' and '));
    for (const node of unique(named.filter(({ length }) => length === 1).flat())) append(tied, node, test);
  }
  return { tied, ambiguous: [...ambiguous] };
}

/** A case may be called after the requirement that it verifies. */
function byKind(nodes: GraphNode[]): GraphNode[][] {
  return [...groupBy(nodes, ({ metaclass }) => metaclass).values()];
}

/** `coverFloor`, `cover_floor` and `Cover floor` are one name, and so are `R1.2` and `r_1_2`. */
function keyOf(text: string): string {
  return (text.match(WORD) ?? []).map((word) => word.toLowerCase().replace(/[_-]/g, '.')).join(' ');
}

/**
 * The longest name wins at each place. A name of one word, such as `fast`, turns up in sentences by chance, so it counts
 * only in brackets, before a colon, or as the whole name of a test or suite.
 */
function keysIn(testName: string, known: ReadonlyMap<string, unknown>, longest: number): string[] {
  const marked = Array.from(testName.matchAll(/(?<=^| > |\[)[^[\]:>]+(?=$| > |[\]:])/g), ([part]) => keyOf(part));
  const found = marked.map((key) => key.replace(/^test /, '')).filter((key) => known.has(key));
  const words = keyOf(testName).split(' ');
  for (let start = 0; start < words.length; start++) {
    for (let length = Math.min(longest, words.length - start); length > 1; length--) {
      const key = words.slice(start, start + length).join(' ');
      if (!known.has(key)) continue;
      found.push(key);
      start += length - 1;
      break;
    }
  }
  return found;
}
