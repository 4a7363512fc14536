import { basename, relative } from 'node:path';
import { groupBy } from '../../base/collections.ts';
import { TriangleError } from '../../base/errors.ts';
import { readText, writeAtomic } from '../../base/files.ts';
import { markdownText } from '../../base/markdown.ts';
import { edgeTypes, type GraphNode } from '../graph/schema.ts';
import { interconnectionView } from '../pictures/interconnection.ts';
import type { OpenGraph } from '../store/open.ts';

const TITLE = '# SysML model map';
const MAX_MAP_BYTES = 2 ** 28;

/** The lines of a Markdown page that shows the whole graph. Paths are relative, so that it can be committed. */
export function mapOf({ root, view }: OpenGraph): string[] {
  const elements = view.nodes.filter(({ label }) => label !== 'Document');
  if (elements.length === 0) {
    throw new TriangleError('empty_graph', `The files in ${root} declare nothing to map. Add to them and index again.`);
  }
  const fileOf = ({ path }: GraphNode) => markdownText(relative(root, path).replaceAll('\\', '/') || basename(path));
  const nameOf = (node: GraphNode) => (node.label === 'Document' ? fileOf(node) : markdownText(node.id));
  const placeOf = (node: GraphNode) => (node.external ? 'library' : `${fileOf(node)}:${node.line}`);
  const byLabel = [...groupBy(elements, ({ label }) => label)].sort(([a], [b]) => (a < b ? -1 : 1));
  const byType = groupBy(view.edges, ({ type }) => type);
  const section = (heading: string, items: string[]) => [`### ${heading} (${items.length})`, '', ...items, ''];

  return [
    `${TITLE}: ${markdownText(basename(root))}`,
    '',
    `Documents: ${view.documents.length}. Elements: ${elements.length}. Edges: ${view.edges.length}.`,
    '',
    '## Interconnection view',
    '',
    ...interconnectionView(view),
    '## Documents',
    '',
    ...view.documents.map((document) => `- ${fileOf(document)}`),
    '',
    '## Nodes by label',
    '',
    ...byLabel.flatMap(([label, nodes]) =>
      section(
        label,
        nodes.map((node) => `- ${nameOf(node)} (${placeOf(node)})`),
      ),
    ),
    '## Edges',
    '',
    // Containment is the bulk, and the ids have told it already.
    ...[...edgeTypes.slice(3), ...edgeTypes.slice(0, 3)].flatMap((type) => {
      const lines = byType.get(type)?.map(({ from, to }) => `- ${nameOf(view.node(from))} → ${nameOf(view.node(to))}`);
      return lines ? section(type, lines) : [];
    }),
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
