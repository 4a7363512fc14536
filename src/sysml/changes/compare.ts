import { groupBy } from '../../base/collections.ts';
import type { Diagnostic } from '../diagnostics.ts';
import type { BuiltGraph } from '../graph/build.ts';
import type { GraphNode } from '../graph/schema.ts';
import { type GraphView, isTrace } from '../graph/view.ts';
import { type Hit, impactOf } from '../queries/impact.ts';
import { type Gap, requirementsIn, tracesIn } from '../queries/requirements.ts';
import type { Library } from '../resolve/library.ts';
import type { SourceFile } from '../syntax/model.ts';
import { newProblems } from './broken.ts';
import { type Change, changesBetween } from './changed.ts';
import { versionOf } from './version.ts';

export interface Comparison {
  files: string[];
  changed: Change[];
  /** What depends on the changes, and the requirements that those satisfy or verify. `affected` is the former. */
  reached: Hit[];
  affected: Hit[];
  requirements: GraphNode[];
  /** Requirements that are still there, and have lost their last satisfier or verifier. */
  lost: { node: GraphNode; gap: Gap; formerly: GraphNode[] }[];
  /** References that no longer resolve or never did, and syntax errors, where these are new. */
  broken: Diagnostic[];
  slips: Diagnostic[];
}

const NO_CHANGE = {
  files: [],
  changed: [],
  reached: [],
  affected: [],
  requirements: [],
  lost: [],
  broken: [],
  slips: [],
};

/** What differs between two versions of a model, and what follows from that. */
export function compareModels(old: SourceFile[], current: SourceFile[], library: Library | undefined): Comparison {
  const files = differingPaths(old, current);
  if (files.size === 0) return NO_CHANGE;
  const [before, after] = [versionOf(old, library), versionOf(current, library)];
  const changed = changesBetween(before, after, files);
  const nodesThatAre = (isRemoved: boolean) =>
    changed.flatMap(({ node, change }) => ((change === 'removed') === isRemoved ? [node] : []));
  const [remaining, removed] = [nodesThatAre(false), nodesThatAre(true)];

  // What used a removed element can only be seen in the old graph.
  const [hits, oldHits] = [impactOf(after.view, remaining, 'upstream'), impactOf(before.view, removed, 'upstream')];
  const survivors = new Map(after.view.nodes.map((node) => [node.id, node]));
  const surviving = oldHits.flatMap((hit) => {
    const node = hit.node.name ? survivors.get(hit.node.id) : undefined;
    return node ? [{ ...hit, node }] : [];
  });
  const changedIds = new Set(changed.map(({ node }) => node.id));
  const reached = uniqueById(
    [...hits, ...surviving].sort((a, b) => a.depth - b.depth),
    ({ node }) => node.id,
  ).filter(({ node }) => !changedIds.has(node.id) && isWorthListing(after.graph, node));
  const among = (view: GraphView, nodes: GraphNode[], found: Hit[]) =>
    [...nodes, ...found.map(({ node }) => node)].filter((node) => requirementsIn(view).has(node));
  const lost = lostTraces(before.view, after.view);
  const requirements = [
    ...among(after.view, remaining, hits),
    ...among(before.view, removed, oldHits),
    ...retracedRequirements(before.view, after.view),
    ...lost.map(({ node }) => node),
  ];
  const isOnlyTraced = ({ node, type }: Hit) =>
    (type === 'SATISFY' || type === 'VERIFY') && requirementsIn(after.view).has(node);
  return {
    files: [...files],
    changed,
    reached,
    affected: reached.filter((hit) => !isOnlyTraced(hit)),
    requirements: uniqueById(requirements, ({ id }) => id).map((node) => survivors.get(node.id) ?? node),
    lost,
    ...newProblems(before, after, removed),
  };
}

export function describeLoss({ node, gap }: Comparison['lost'][number]): string {
  return `${node.id} lost its last ${gap === 'unsatisfied' ? 'satisfier' : 'verifier'}`;
}

function differingPaths(old: SourceFile[], current: SourceFile[]): Set<string> {
  const versions = groupBy([...old, ...current], ({ path }) => path);
  const isSame = ([a, b]: SourceFile[]) => a?.text.replaceAll('\r\n', '\n') === b?.text.replaceAll('\r\n', '\n');
  return new Set([...versions].flatMap(([path, pair]) => (isSame(pair) ? [] : [path])));
}

/** The ends of a connection say nothing that the connection does not, and what is unresolved is listed as broken. */
function isWorthListing({ elements }: BuiltGraph, node: GraphNode): boolean {
  return elements.get(node)?.isShorthand === false;
}

function lostTraces(before: GraphView, after: GraphView): Comparison['lost'] {
  const earlier = groupBy(tracesIn(before).values(), ({ requirement }) => requirement.id);
  return [...tracesIn(after).values()].flatMap(({ requirement: node, gaps }) => {
    const namesakes = earlier.get(node.id) ?? [];
    const was = namesakes.find(({ requirement }) => requirement.path === node.path) ?? namesakes[0];
    return gaps.flatMap((gap) =>
      was && !was.gaps.includes(gap)
        ? { node, gap, formerly: gap === 'unsatisfied' ? was.satisfiedBy : was.verifiedBy }
        : [],
    );
  });
}

/** Requirements that gained or lost something that satisfies, verifies or is derived from them. */
function retracedRequirements(...views: GraphView[]): GraphNode[] {
  const traces = views.flatMap((view) =>
    view.edges
      .filter((edge) => isTrace(edge) || edge.type === 'DERIVE')
      .map(({ type, from, to }) => ({
        view,
        key: `${type} ${view.node(from).id} ${view.node(to).id}`,
        node: view.node(to),
      })),
  );
  const inOneOnly = [...groupBy(traces, ({ key }) => key).values()].filter((same) =>
    same.every(({ view }) => view === same[0]?.view),
  );
  return inOneOnly.flat().map(({ node }) => node);
}

function uniqueById<T>(items: T[], idOf: (item: T) => string): T[] {
  return [...groupBy(items, idOf).values()].flatMap((namesakes) => namesakes.slice(0, 1));
}
