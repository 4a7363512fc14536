import type { EdgeType, GraphNode } from '../graph/schema.ts';
import { type GraphView, isContainment, summaryOf } from '../graph/view.ts';
import { type Direction, isPlace, stepsIn } from './dependencies.ts';

export interface Hit {
  node: GraphNode;
  depth: number;
  /** The hit from which it was first reached, and by what. A starting point has neither. */
  previous: Hit | undefined;
  type: EdgeType | undefined;
}

/** What depends on `starts` (upstream), or what they depend on (downstream), nearest first. A package ends a walk. */
export function impactOf(
  view: GraphView,
  starts: readonly GraphNode[],
  direction: Direction,
  maxDepth = Infinity,
): Hit[] {
  const { firsts, keys, types, places } = stepsIn(view, direction);
  const hits: Hit[] = starts.map((node) => ({ node, depth: 0, previous: undefined, type: undefined }));
  const hitKeys = starts.map(({ key }) => key);
  const isSeen = new Uint8Array(view.nodes.length);
  for (const key of hitKeys) isSeen[key] = 1;

  for (let index = 0; index < hits.length; index++) {
    const previous = hits[index];
    const from = hitKeys[index] ?? 0;
    if (!previous || previous.depth >= maxDepth) break;
    if (previous.depth > 0 && places.has(from)) continue;
    for (let step = firsts[from] ?? 0; step < (firsts[from + 1] ?? 0); step++) {
      const key = keys[step] ?? from;
      if (isSeen[key]) continue;
      isSeen[key] = 1;
      hitKeys.push(key);
      hits.push({ node: view.node(key), depth: previous.depth + 1, previous, type: types[step] });
    }
  }
  return hits.slice(starts.length);
}

/** A hit as answers list it: `route` runs from the start to the hit, and `edges` has the type of each step. */
export function describeHit(hit: Hit) {
  const way: Hit[] = [];
  for (let step: Hit | undefined = hit; step; step = step.previous) way.push(step);
  way.reverse();
  const [route, edges] = [way.map(({ node }) => node.id), way.flatMap(({ type }) => type ?? [])];
  return { ...summaryOf(hit.node), depth: hit.depth, route, edges };
}

/** A node and, if it is a package or a file, all that it holds. */
export function contentsOf(view: GraphView, place: GraphNode): GraphNode[] {
  const found = new Set([place]);
  for (const node of isPlace(place) ? found : []) {
    for (const edge of view.incoming(node)) if (isContainment(edge)) found.add(view.node(edge.from));
  }
  return [...found];
}
