import { basename, relative } from 'node:path';
import { groupBy } from '../../base/collections.ts';
import { TriangleError } from '../../base/errors.ts';
import { readText, writeAtomic } from '../../base/files.ts';
import { markdownText } from '../../base/markdown.ts';
import type { Graph, GraphNode } from '../graph/graph.ts';
import { CONTAINMENTS, edgeTypes } from '../graph/schema.ts';
import { interconnectionView } from '../pictures/interconnection.ts';

const TITLE = '# SysML model map';
const MAX_MAP_BYTES = 2 ** 28;

/** The lines of a Markdown page that shows the whole graph. Paths are relative, so that it can be committed. */
export function mapOf(root: string, graph: Graph): string[] {
  const elements = graph.nodes.filter(({ label }) => label !== 'Document');
  if (elements.length === 0) {
    throw new TriangleError('empty_graph', `The files in ${root} declare nothing to map. Add to them and index again.`);
  }
  const fileOf = ({ path }: GraphNode) => markdownText(relative(root, path).replaceAll('\\', '/') || basename(path));
  const nameOf = (node: GraphNode) => (node.label === 'Document' ? fileOf(node) : markdownText(node.id));
  const placeOf = (node: GraphNode) => (node.external ? 'library' : `${fileOf(node)}:${node.line}`);
  const byLabel = [...groupBy(elements, ({ label }) => label)].sort(([a], [b]) => (a < b ? -1 : 1));
  const byType = groupBy(graph.edges, ({ type }) => type);
  const section = <T>(heading: string, items: T[] | undefined, describe: (item: T) => string) =>
    items ? [`### ${heading} (${items.length})`, '', ...items.map((item) => `- ${describe(item)}`), ''] : [];
  // Containment is the bulk, and the ids have told it already.
  const types = [...edgeTypes.filter((type) => !CONTAINMENTS.includes(type)), ...CONTAINMENTS];

  return [
    `${TITLE}: ${markdownText(basename(root))}`,
    '',
    `Documents: ${graph.documents.length}. Elements: ${elements.length}. Edges: ${graph.edges.length}.`,
    '',
    '## Interconnection view',
    '',
    ...interconnectionView(graph),
    '## Documents',
    '',
    ...graph.documents.map((document) => `- ${fileOf(document)}`),
    '',
    '## Nodes by label',
    '',
    ...byLabel.flatMap(([label, nodes]) => section(label, nodes, (node) => `${nameOf(node)} (${placeOf(node)})`)),
    '## Edges',
    '',
    ...types.flatMap((type) => section(type, byType.get(type), ({ from, to }) => `${nameOf(from)} → ${nameOf(to)}`)),
  ];
}

/** Writes a map to a Markdown file, which must be new, empty or an earlier map. */
export async function saveMap(path: string, lines: readonly string[]): Promise<void> {
  if (!/\.(md|markdown)$/i.test(path)) {
    throw new TriangleError('invalid_path', `${path} is not a Markdown file. Choose a name that ends in .md.`);
  }
  const existing = await readText(path, MAX_MAP_BYTES);
  if (existing?.trim() && !existing.startsWith(TITLE)) {
    throw new TriangleError('file_exists', `${path} exists and is not a map. Choose another name, or delete it first.`);
  }
  await writeAtomic(path, lines.join('\n'));
}
