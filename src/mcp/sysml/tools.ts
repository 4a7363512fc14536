import * as z from 'zod';
import { TriangleError } from '../../base/errors.ts';
import { type Answer, defineTool, type Tool } from '../../base/tool.ts';
import { name } from '../../base/validate.ts';
import type { Runtime } from '../../system/runtime.ts';

const answers = () => import('../../sysml/answers.ts');
const registry = () => import('../../sysml/store/registry.ts');

const path = name().optional().describe('Which indexed root. Default: the first');
const offset = z.int().min(0).optional().describe('The nextOffset of the previous page');
const symbol = name().describe('A qualified name, or a name that is unique');
const file = name().optional().describe('Which file, where several declare that qualified name');
const head = name(256).optional().describe('Default: the files as they stand');

const ok = async (answer: Answer | Promise<Answer>): Promise<Answer> => ({ ok: true, ...(await answer) });

export const sysmlTools: Tool<Runtime>[] = [
  defineTool({
    name: 'indexDbGraph',
    description: 'Index the .sysml and .kerml files below a folder, replacing its graph. A failure changes nothing.',
    effect: 'adds',
    routine: true,
    input: { path: name().optional(), paths: z.array(name()).max(50).optional().describe('Each gets its own graph') },
    returns:
      '`{ok, filesProcessed, roots: [{path, files, nodes, edges}], syntaxErrors, unresolved, warnings, ' +
      'diagnostics: [{path, line, column, severity, code, message}]}`',
    async run({ path, paths = [] }, { env }: Runtime, caller) {
      const all = path === undefined ? paths : [path, ...paths];
      if (all.length === 0) throw new TriangleError('invalid_arguments', 'Give path or paths: the folders to index.');
      const { indexPaths } = await import('../../sysml/indexer.ts');
      return ok((await answers()).briefly(await indexPaths(env, all, caller)));
    },
  }),
  defineTool({
    name: 'list_indexed',
    description: 'List the indexed roots. The first is the default of the other tools.',
    effect: 'reads',
    input: {},
    returns: '`{ok, paths, indexedAt}`',
    run: async (_args, { env }: Runtime) => ok((await registry()).listIndexed(env)),
  }),
  defineTool({
    name: 'clean_index',
    description: "Delete a root's graph. Model files are not touched.",
    effect: 'destroys',
    input: { path: name().optional().describe('Default: every root') },
    returns: '`{ok, removed}`',
    run: async ({ path }, { env }: Runtime) => ok((await registry()).cleanIndex(env, path)),
  }),
  defineTool({
    name: 'query',
    description: 'Find elements by words in their names or documentation, the best match first.',
    effect: 'reads',
    input: {
      query: z.string().max(500).describe('Words, or * for everything'),
      kind: name(100).optional().describe('A label or metaclass, such as PartDef or RequirementUsage'),
      path,
      limit: z.int().min(1).optional(),
      offset,
    },
    returns: '`{ok, nodes: [{id, name, label, path, line}], total, nextOffset?, stale}`',
    run: async (args, { env }: Runtime) => ok((await answers()).queryGraph(env, args)),
  }),
  defineTool({
    name: 'context',
    description: 'Show an element with its documentation, and its edges in both directions.',
    effect: 'reads',
    input: { name: symbol, file, path, offset },
    returns: '`{ok, node, alsoDeclaredIn?, edges: [{type, from, to, chain?}], total, nextOffset?, stale}`',
    run: async (args, { env }: Runtime) => ok((await answers()).contextOf(env, args)),
  }),
  defineTool({
    name: 'impact',
    description: 'Follow dependencies from an element: a summary, then each hit with its route, nearest first.',
    effect: 'reads',
    input: {
      target: symbol,
      direction: z
        .enum(['upstream', 'downstream'])
        .default('downstream')
        .describe(
          'upstream: what uses it and the requirements it satisfies, which could break. downstream: what it uses',
        ),
      maxDepth: z.int().min(1).optional(),
      file,
      path,
      offset,
    },
    returns:
      '`{ok, target, direction, summary: {direct, byLabel, requirements, totalRequirements}, ' +
      'nodes: [{id, name, label, path, line, depth, route, edges}], total, nextOffset?, stale}`',
    run: async (args, { env }: Runtime) => ok((await answers()).impactOn(env, args)),
  }),
  defineTool({
    name: 'trace',
    description:
      'List each requirement with what satisfies and verifies it, its gaps, and how the tests that name it did on ' +
      'the latest checked tree.',
    effect: 'reads',
    input: {
      format: z.enum(['json', 'table', 'csv']).default('json'),
      gaps: z.boolean().optional().describe('Only those with a gap, or a test that did not pass'),
      path,
      offset,
    },
    returns:
      '`{ok, summary, checked?: {tree, jobId, at, isHead}, warnings, requirements: [{id, path, line, satisfiedBy, ' +
      'verifiedBy, gaps, outcome?, tests}], total, nextOffset?, stale}`. A table or CSV is in `text`.',
    async run(args, { env, paths }: Runtime) {
      const { traceModel } = await import('../../sysml/trace.ts');
      const { recallLatest } = await import('../../checks/memory/latest.ts');
      return ok(traceModel(env, args, (repoPath) => recallLatest(paths, repoPath)));
    },
  }),
  defineTool({
    name: 'draw',
    description: "Draw one part, one requirement's trace, or one change as Mermaid. Give target or base.",
    effect: 'reads',
    input: {
      target: symbol.optional(),
      base: name(256).optional().describe('Draw the change since this commit, such as HEAD'),
      head,
      depth: z.int().min(1).default(2),
      file,
      path,
    },
    returns: '`{ok, mermaid, alsoDeclaredIn?, stale?}`',
    run: async (args, { env }: Runtime) => ok((await answers()).draw(env, args)),
  }),
  defineTool({
    name: 'rename',
    description:
      'Rename an element and every reference to it, in all files or none. Only previews unless dry_run is false.',
    effect: 'destroys',
    input: {
      symbol,
      newName: name(200).describe('Quoted for you where needed'),
      dry_run: z.boolean().default(true),
      file,
      path,
    },
    returns: '`{ok, message, applied, warnings, preview: [{path, count, lines}]}`',
    async run({ dry_run, ...args }, { env }: Runtime) {
      const { renameSymbol } = await import('../../sysml/rename/rename.ts');
      return ok(renameSymbol(env, { ...args, dryRun: dry_run }));
    },
  }),
  defineTool({
    name: 'cypher',
    description:
      'Run one Cypher statement that only reads. All nodes are in the table Node; see sysmledgraph://schema.',
    effect: 'reads',
    input: {
      query: z.string().min(1).max(20_000),
      path,
      offset,
      timeoutSec: z.number().positive().max(60).default(10),
    },
    returns: '`{ok, rows, total, nextOffset?}`',
    async run(args, { env }: Runtime, { signal }) {
      const { runCypher } = await import('../../sysml/cypher/run.ts');
      return ok(runCypher(env, args, signal));
    },
  }),
  defineTool({
    name: 'generate_map',
    description:
      'Describe the whole graph in Markdown: connections, documents, nodes and edges. For one part, use draw.',
    effect: 'adds',
    input: {
      output_path: name().optional().describe('A .md file to save all of it in, relative to the root'),
      path,
      offset,
    },
    returns: '`{ok, markdown, truncated?, nextOffset?, outputPath?, stale}`',
    run: async ({ output_path, ...args }, { env }: Runtime) =>
      ok((await answers()).generateMap(env, { ...args, outputPath: output_path })),
  }),
  defineTool({
    name: 'detect_changes',
    description:
      'Compare the model with a git commit: changed elements, what depends on them, the requirements touched or ' +
      'left without a trace, and the references that broke.',
    effect: 'reads',
    input: {
      base: name(256).default('HEAD'),
      head,
      path,
      offset,
    },
    returns:
      '`{ok, files, changed, affected, requirements, lostTraces, brokenReferences, warnings, totals, nextOffset?}`',
    run: async (args, { env }: Runtime) => ok((await answers()).changesIn(env, args)),
  }),
];
