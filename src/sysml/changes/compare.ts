import { groupBy } from '../collections.ts';
import { type Diagnostic, diagnosticsOf, unresolvedDiagnostic } from '../diagnostics.ts';
import { type BuiltGraph, buildGraph } from '../graph/build.ts';
import type { GraphEdge, GraphNode } from '../graph/schema.ts';
import { GraphView } from '../graph/view.ts';
import { type Hit, impactOf } from '../queries/impact.ts';
import type { Library } from '../resolve/library.ts';
import { link, type Model } from '../resolve/link.ts';
import type { Reference, SourceFile } from '../syntax/model.ts';
import { written } from '../syntax/names.ts';
import { fingerprints } from './fingerprint.ts';

interface Change {
  node: GraphNode;
  change: 'added' | 'modified' | 'removed';
}

export interface Comparison {
  files: string[];
  changed: Change[];
  affected: Hit[];
  requirements: GraphNode[];
  /** References that no longer resolve or never did, and syntax errors, where these are new. */
  broken: Diagnostic[];
}

interface Version {
  model: Model;
  graph: BuiltGraph;
  view: GraphView;
}

/** What differs between two versions of a model, and what follows from that. */
export function compareModels(old: SourceFile[], current: SourceFile[], library: Library | undefined): Comparison {
  const files = differingPaths(old, current);
  if (files.size === 0) return { files: [], changed: [], affected: [], requirements: [], broken: [] };
  const [before, after] = [versionOf(old, library), versionOf(current, library)];
  const changed = changedNodes(fingerprints(before.graph, files), fingerprints(after.graph, files));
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
  const affected = uniqueById(
    [...hits, ...surviving].sort((a, b) => a.depth - b.depth),
    ({ node }) => node.id,
  );
  const requirements = [
    ...requirementsOf(after.view, [...remaining, ...hits.map(({ node }) => node)]),
    ...requirementsOf(before.view, [...removed, ...oldHits.map(({ node }) => node)]),
    ...retracedRequirements(before.view, after.view),
  ];
  return {
    files: [...files],
    changed,
    affected: affected.filter(({ node }) => !changedIds.has(node.id) && isWorthListing(after.graph, node)),
    requirements: uniqueById(requirements, ({ id }) => id).map((node) => survivors.get(node.id) ?? node),
    broken: [
      ...newSyntaxErrors(before.model, after.model),
      ...brokenReferences(before, after).map(unresolvedDiagnostic),
    ],
  };
}

function versionOf(files: SourceFile[], library: Library | undefined): Version {
  const model = link(files, library);
  const graph = buildGraph(model);
  return { model, graph, view: new GraphView(graph) };
}

function differingPaths(old: SourceFile[], current: SourceFile[]): Set<string> {
  const versions = groupBy([...old, ...current], ({ path }) => path);
  const isSame = ([a, b]: SourceFile[]) => a?.text.replaceAll('\r\n', '\n') === b?.text.replaceAll('\r\n', '\n');
  return new Set([...versions].flatMap(([path, pair]) => (isSame(pair) ? [] : [path])));
}

/** Elements are matched by id, so one that only moved to another file has not changed. */
function changedNodes(before: Map<GraphNode, string>, after: Map<GraphNode, string>): Change[] {
  const [oldById, newById] = [groupBy(before, ([{ id }]) => id), groupBy(after, ([{ id }]) => id)];
  const changes: Change[] = [];
  for (const [node, print] of after) {
    const namesakes = oldById.get(node.id);
    if (namesakes?.some(([, oldPrint]) => oldPrint === print)) continue;
    changes.push({ node, change: namesakes ? 'modified' : 'added' });
  }
  for (const [node] of before) if (!newById.has(node.id)) changes.push({ node, change: 'removed' });
  return changes.filter(({ node, change }) => node.label !== 'Document' || change === 'modified');
}

/** The ends of a connection say nothing that the connection does not. */
function isWorthListing({ elements }: BuiltGraph, node: GraphNode): boolean {
  return elements.get(node)?.isShorthand !== true;
}

/** Those of the nodes that are requirements, and the requirements that the nodes satisfy or verify. */
function requirementsOf(view: GraphView, nodes: GraphNode[]): GraphNode[] {
  const traced = nodes.flatMap((node) => view.outgoing(node).filter(isTrace)).map(({ to }) => view.node(to));
  const isMention = (node: GraphNode) => view.outgoing(node).some(({ via }) => via === 'reference');
  return [
    ...nodes.filter((node) => /^Requirement/.test(node.metaclass) && !isMention(node) && !isObjective(view, node)),
    ...traced,
  ];
}

function isObjective(view: GraphView, node: GraphNode): boolean {
  return /Case/.test(view.ownerOf(node)?.metaclass ?? '');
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

function isTrace({ type }: GraphEdge): boolean {
  return type === 'SATISFY' || type === 'VERIFY';
}

function brokenReferences(before: Version, after: Version): Reference[] {
  const keyOf = (reference: Reference) => `${reference.owner.file.path} ${written(reference)}`;
  // Counted, so that a reference which was broken before is not blamed on the change, wherever it has moved in its file.
  const excused = groupBy(before.model.unresolved, keyOf);
  const isNew = (reference: Reference) => excused.get(keyOf(reference))?.pop() === undefined;
  // Without the library, a name that has lost its target can pass for one of the library's.
  const knownExternal = new Set([...before.model.external.keys()].map(written));
  const declared = new Set(before.graph.nodes.flatMap(({ name, external }) => (external ? [] : [name])));
  const orphaned = [...after.model.external].flatMap(([reference, id]) => {
    const name = reference.segments.find(({ target }) => !target)?.text ?? '';
    const isGuess = !id.includes('::') || reference.segments[0]?.target !== undefined;
    return isGuess && declared.has(name) && !knownExternal.has(written(reference)) ? [reference] : [];
  });
  return [...after.model.unresolved.filter(isNew), ...orphaned];
}

function newSyntaxErrors(before: Model, after: Model): Diagnostic[] {
  const errorsOf = (model: Model) => diagnosticsOf(model).filter(({ severity }) => severity === 'error');
  const keyOf = ({ path, message }: Diagnostic) => `${path} ${message}`;
  const excused = groupBy(errorsOf(before), keyOf);
  return errorsOf(after).filter((error) => excused.get(keyOf(error))?.pop() === undefined);
}

function uniqueById<T>(items: T[], idOf: (item: T) => string): T[] {
  return [...groupBy(items, idOf).values()].flatMap((namesakes) => namesakes.slice(0, 1));
}
