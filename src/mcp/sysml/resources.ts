import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
import {
  ErrorCode,
  ListResourcesRequestSchema,
  ListResourceTemplatesRequestSchema,
  McpError,
  ReadResourceRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { explain, INTERNAL_ERROR, TriangleError } from '../../base/errors.ts';
import { redact } from '../../base/redact.ts';
import { clip } from '../../base/text.ts';
import { chooseRoot, listIndexed } from '../../sysml/store/registry.ts';
import type { Runtime } from '../../system/runtime.ts';

const mimeType = 'text/markdown';
const PAGES = [
  { name: 'context', description: 'The size of the graph, and whether its files have changed since it was indexed' },
  { name: 'schema', description: 'The tables, properties and labels to use in cypher' },
];

export function registerResources(server: Server, runtime: Runtime): void {
  server.setRequestHandler(ListResourcesRequestSchema, async () => {
    const { paths } = await listIndexed(runtime.env);
    const general = PAGES.map((page) => ({ ...page, uri: `sysmledgraph://${page.name}`, mimeType }));
    const ofRoot = (root: string) =>
      general.map((page) => ({
        ...page,
        name: `${page.name} of ${root}`,
        uri: `${page.uri}/${encodeURIComponent(root)}`,
      }));
    return { resources: [...general, ...paths.flatMap(ofRoot)] };
  });

  server.setRequestHandler(ListResourceTemplatesRequestSchema, () => ({
    resourceTemplates: PAGES.map((page) => ({ ...page, uriTemplate: `sysmledgraph://${page.name}/{path}`, mimeType })),
  }));

  server.setRequestHandler(ReadResourceRequestSchema, async ({ params: { uri } }) => {
    try {
      return { contents: [{ uri, mimeType, text: redact(await readPage(runtime, uri)) }] };
    } catch (thrown) {
      const { code, message } = explain(thrown);
      if (code === INTERNAL_ERROR) runtime.logDefect(thrown);
      throw new McpError(code === INTERNAL_ERROR ? ErrorCode.InternalError : ErrorCode.InvalidParams, redact(message), {
        code,
      });
    }
  });
}

async function readPage({ env }: Runtime, uri: string): Promise<string> {
  const [, page, encoded] = /^sysmledgraph:\/\/(context|schema)(?:\/(.{1,12000})?)?$/.exec(uri) ?? [];
  if (!page) throw unknownResource(uri);
  const root = encoded && decoded(encoded, uri);
  const { contextPage, schemaPage } = await import('../../sysml/queries/overview.ts');
  if (page === 'context') return contextPage(env, root);
  if (root) await chooseRoot(env, root);
  return schemaPage();
}

function decoded(encoded: string, uri: string): string {
  try {
    return decodeURIComponent(encoded);
  } catch {
    throw unknownResource(uri);
  }
}

function unknownResource(uri: string): TriangleError {
  const known = 'sysmledgraph://context or sysmledgraph://schema, optionally with /<URL-encoded root>';
  return new TriangleError('unknown_resource', `There is no resource ${clip(uri, 200)}. Read ${known}.`);
}
