import { type Graph, type GraphNode, reach, summaryOf } from '../graph/graph.ts';
import { CONTAINMENTS, type EdgeType } from '../graph/schema.ts';
import { type Direction, isPlace, STEPS } from './dependencies.ts';
import { isRequirement } from './requirements.ts';

const MAX_REQUIREMENTS_NAMED = 20;

export interface Hit {
  node: GraphNode;
  depth: number;
  /** The hit from which it was first reached, and by what. A starting point has neither. */
  previous: Hit | undefined;
  type: EdgeType | undefined;
}

/** What depends on `starts` (upstream), or what they depend on (downstream), nearest first. A package ends a walk. */
export function impactOf(graph: Graph, starts: GraphNode[], direction: Direction, maxDepth = Infinity): Hit[] {
  const { firsts, keys, types, areLast } = STEPS[direction](graph);
  const hits: Hit[] = [];
  const open: Hit[] = starts.map((node) => ({ node, depth: 0, previous: undefined, type: undefined }));
  const openKeys = starts.map(({ key }) => key);
  // Apart, since a node that ends one route may lead on from another.
  const [isListed, isOpened] = [new Uint8Array(graph.nodes.length), new Uint8Array(graph.nodes.length)];
  for (const key of openKeys) isListed[key] = isOpened[key] = 1;

  for (let index = 0; index < open.length; index++) {
    const previous = open[index];
    const from = openKeys[index] ?? 0;
    if (!previous || previous.depth >= maxDepth) break;
    for (let step = firsts[from] ?? 0; step < (firsts[from + 1] ?? 0); step++) {
      const key = keys[step] ?? from;
      const node = graph.nodes[key];
      if (!node || isOpened[key]) continue;
      const hit = { node, depth: previous.depth + 1, previous, type: types[step] };
      if (!isListed[key]) hits.push(hit);
      isListed[key] = 1;
      if (areLast[step]) continue;
      isOpened[key] = 1;
      openKeys.push(key);
      open.push(hit);
    }
  }
  return hits;
}

/** What to read before the list: how many of each kind, and the nearest requirements. */
export function summarize(hits: readonly Hit[]) {
  const byLabel = new Map<string, number>();
  const requirements: string[] = [];
  let direct = 0;
  for (const { node, depth } of hits) {
    byLabel.set(node.label, (byLabel.get(node.label) ?? 0) + 1);
    if (depth === 1) direct++;
    if (isRequirement(node)) requirements.push(node.id);
  }
  return {
    direct,
    byLabel: Object.fromEntries(byLabel),
    requirements: requirements.slice(0, MAX_REQUIREMENTS_NAMED),
    totalRequirements: requirements.length,
  };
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
export function contentsOf(place: GraphNode): GraphNode[] {
  if (!isPlace(place)) return [place];
  return reach(place, (node) => node.sources(...CONTAINMENTS));
}
