import { groupBy } from '../../base/collections.ts';
import { explain } from '../../base/errors.ts';
import type { Env } from '../../base/home.ts';
import { markdownText } from '../../base/markdown.ts';
import { columnsOf, EDGE_TYPES, edgeSchema, LABELS, nodeSchema } from '../graph/schema.ts';
import { readSources } from '../sources/load.ts';
import { openGraph } from '../store/open.ts';
import { chooseRoot, listIndexed } from '../store/registry.ts';
import { staleFiles } from './staleness.ts';

const TITLE = '# SysML graph';
const MAX_LISTED = 20;

/** The size and freshness of one root's graph; without a path, of the first, and then the names of the others. */
export async function contextPage(env: Env, path: string | undefined): Promise<string> {
  const { paths } = await listIndexed(env);
  if (path === undefined && paths.length === 0) return page(TITLE, 'Nothing is indexed yet. Call indexDbGraph.');
  const { root, indexedAt } = await chooseRoot(env, path);
  const state = await describeGraph(env, root).catch((error) => [
    `Stale: yes. ${markdownText(explain(error).message)}`,
  ]);
  const others = path === undefined && paths.length > 1 ? ['## Other roots', listed(paths.slice(1))] : [];
  const facts = [`Root: ${markdownText(root)}`, `Indexed: ${markdownText(indexedAt ?? 'unknown')}`, ...state];
  return page(TITLE, ...facts, ...others);
}

export function schemaPage(): string {
  const table = (header: string[], rows: string[][]) => {
    const line = (cells: string[]) => `| ${cells.join(' | ')} |`;
    return [line(header), `|${'---|'.repeat(header.length)}`, ...rows.map(line)].join('\n');
  };
  const properties = (schema: typeof nodeSchema | typeof edgeSchema) =>
    table(['Property', 'Type', 'Meaning'], columnsOf(schema));
  const renamed = [...groupBy(Object.entries(LABELS), ([, label]) => label)].map(
    ([label, entries]) => `${label} (${entries.map(([metaclass]) => metaclass).join(', ')})`,
  );
  return page(
    '# Graph schema',
    '## Nodes',
    'Every node is in the table `Node`.',
    properties(nodeSchema),
    '## Labels',
    "A node's label is its metaclass with `Definition` shortened to `Def`: Package, PartDef, PartUsage, PortDef, " +
      `ConnectionDef, ConnectionUsage, RequirementDef, RequirementUsage and so on. The exceptions: ${renamed.join(', ')}, ` +
      'Document (a file), External (a name in a standard library that is not installed), and Unresolved (a reference ' +
      'that leads nowhere: its edge is a CONNECTION_END or a USES).',
    '## Edges',
    table(['Table', 'From → to'], Object.entries(EDGE_TYPES)),
    properties(edgeSchema),
    '## Example',
    "    MATCH (u:Node)-[:TYPES]->(d:Node {label: 'PartDef'}) RETURN d.id, count(u) AS uses ORDER BY uses DESC",
  );
}

async function describeGraph(env: Env, root: string): Promise<string[]> {
  const { graph } = await openGraph(env, root);
  const stale = staleFiles(graph, (await readSources(root, env)).files);
  const tally = (groups: Map<string, unknown[]>) =>
    [...groups].map(([key, { length }]) => `${key} ${length}`).join(', ');
  return [
    stale.length === 0 ? 'Stale: no.' : 'Stale: yes. Call indexDbGraph, since these files differ from the graph:',
    listed(stale.map(({ path, change }) => `${path} (${change})`)),
    `Documents: ${graph.documents.length}`,
    `Nodes: ${graph.nodes.length} (${tally(groupBy(graph.nodes, ({ label }) => label))})`,
    `Edges: ${graph.edges.length} (${tally(groupBy(graph.edges, ({ type }) => type))})`,
  ];
}

function listed(items: readonly string[]): string {
  const more = items.length > MAX_LISTED ? [`- and ${items.length - MAX_LISTED} more`] : [];
  return [...items.slice(0, MAX_LISTED).map((item) => `- ${markdownText(item)}`), ...more].join('\n');
}

function page(...blocks: string[]): string {
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}
