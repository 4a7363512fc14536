import { mkdir, open, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { groupBy } from '../../base/collections.ts';
import { messageOf, required, TriangleError } from '../../base/errors.ts';
import { ifExists, uniqueName } from '../../base/files.ts';
import type { Env } from '../../base/home.ts';
import { clip, oneLine } from '../../base/text.ts';
import { isTaken } from '../../system/process-table.ts';
import { Graph, type GraphEdge } from '../graph/graph.ts';
import { columnsOf, edgeSchema, edgeTypes, nodeSchema } from '../graph/schema.ts';
import { eachRow, withDatabase } from './engine.ts';
import { ensureStorage, type IndexedRoot } from './registry.ts';

const STAGING = 'staging-';
const ABANDONED_AFTER_MS = 3_600_000;
/** The engine's faster default reader refuses line breaks inside quotes. */
const CSV_OPTIONS = `(header=false, parallel=false, auto_detect=false, escape='"')`;

const NODE_COLUMNS = nodeSchema.keyof().options;
const EDGE_COLUMNS = edgeSchema.keyof().options;
const edgeRowSchema = edgeSchema.extend({ type: z.enum(edgeTypes), from: z.number(), to: z.number() });

/** Gives `use` a folder beside the databases, from which a rename puts a finished one in place. */
export async function withStaging<T>(env: Env, use: (stage: (graph: Graph) => Promise<string>) => Promise<T>) {
  const databases = await ensureStorage(env);
  await sweep(databases);
  const folder = join(databases, STAGING + uniqueName());
  await mkdir(folder);
  try {
    return await use((graph) => writeDatabase(folder, graph));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

export function readDatabase({ root, database }: IndexedRoot): Promise<Graph> {
  const select = (alias: string, names: string[]) =>
    names.map((name) => `${alias}.\`${name}\` AS \`${name}\``).join(', ');
  return withDatabase(database, 'read', async (connection) => {
    const graph = new Graph();
    const nodes = await connection.query(`MATCH (n:Node) RETURN ${select('n', NODE_COLUMNS)} ORDER BY n.key`);
    eachRow(nodes, (row) => graph.addNode(nodeSchema.parse(row)));
    const ends = 'label(r) AS type, a.key AS `from`, b.key AS `to`';
    const edges = await connection.query(`MATCH (a:Node)-[r]->(b:Node) RETURN ${ends}, ${select('r', EDGE_COLUMNS)}`);
    const rows: z.output<typeof edgeRowSchema>[] = [];
    eachRow(edges, (row) => rows.push(edgeRowSchema.parse(row)));
    const nodeAt = (key: number) => required(graph.nodes[key], 'node at the end of an edge');
    for (const { type, from, to, via, line, chain } of rows.sort((a, b) => a.position - b.position)) {
      graph.addEdge({ type, from: nodeAt(from), to: nodeAt(to), via, line, chain: chain.map(nodeAt) });
    }
    return graph;
  }).catch((error) => {
    throw failure(error, 'index_unreadable', `The graph of ${root} cannot be read`, 'Index that path again.');
  });
}

async function writeDatabase(folder: string, { nodes, edges }: Graph): Promise<string> {
  const path = join(folder, `${uniqueName()}.kuzu`);
  const rowsPath = join(folder, 'rows.csv');
  await withDatabase(path, 'write', async (connection) => {
    const execute = async (statement: string) => eachRow(await connection.query(statement));
    const copy = async <T>(table: string, items: T[], rowOf: (item: T) => unknown[]) => {
      await writeFile(rowsPath, items.map((item) => `${rowOf(item).map(csvField).join(',')}\n`).join(''));
      await execute(`COPY ${table} FROM ${pathLiteral(rowsPath)} ${CSV_OPTIONS}`);
    };
    await execute(`CREATE NODE TABLE Node(${declare(nodeSchema)}, PRIMARY KEY(\`key\`))`);
    for (const type of edgeTypes) await execute(`CREATE REL TABLE ${type}(FROM Node TO Node, ${declare(edgeSchema)})`);
    await copy('Node', nodes, (node) => NODE_COLUMNS.map((name) => node[name]));
    for (const [type, group] of groupBy(edges.entries(), ([, edge]) => edge.type)) await copy(type, group, edgeRow);
    // Everything has to be in the one file that is renamed, and nothing in a log beside it.
    await execute('CHECKPOINT');
  }).catch((error) => {
    throw failure(error, 'index_failed', 'The graph cannot be written', 'The previous one is unchanged.');
  });
  const file = await open(path, 'r+');
  await file.sync().finally(() => file.close());
  return path;
}

function declare(schema: z.ZodObject): string {
  const columns = columnsOf(schema).map(([name, type]) => `\`${name}\` ${type}`);
  return columns.join(', ');
}

function edgeRow([position, { from, to, via, line, chain }]: [number, GraphEdge]): unknown[] {
  const columns = { position, via, line, chain: chain.map(({ key }) => key) };
  return [from.key, to.key, ...EDGE_COLUMNS.map((name) => columns[name])];
}

/** The engine reads a path as a pattern. */
function pathLiteral(path: string): string {
  return `'${path.replace(/[[*?]/g, '[$&]').replace(/[\\']/g, '\\$&')}'`;
}

function csvField(value: unknown): string {
  if (Array.isArray(value)) return `"[${value}]"`;
  return typeof value === 'string' ? `"${value.replaceAll('"', '""')}"` : String(value);
}

/** The engine's errors have no code; those of the system keep theirs. */
function failure(error: unknown, code: string, problem: string, next: string): unknown {
  if (error instanceof Error && 'code' in error) return error;
  return new TriangleError(code, `${problem} (${clip(oneLine(messageOf(error)), 300)}). ${next}`, { cause: error });
}

/** Removes what killed runs have left. */
async function sweep(databases: string): Promise<void> {
  for (const name of await readdir(databases)) {
    const info = name.startsWith(STAGING) ? await ifExists(stat(join(databases, name))) : undefined;
    const pid = Number.parseInt(name.slice(STAGING.length), 10);
    const isAbandoned = info && (Date.now() - info.mtimeMs > ABANDONED_AFTER_MS || !isTaken(pid));
    if (isAbandoned) await rm(join(databases, name), { recursive: true, force: true });
  }
}
