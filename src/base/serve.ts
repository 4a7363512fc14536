import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import {
  CallToolRequestSchema,
  type CallToolResult,
  ElicitResultSchema,
  ListToolsRequestSchema,
  type ServerCapabilities,
} from '@modelcontextprotocol/sdk/types.js';
import { fitAnswer } from './answer.ts';
import { lazy } from './collections.ts';
import { explain, INTERNAL_ERROR, TriangleError } from './errors.ts';
import type { HomePaths } from './home.ts';
import { VERSION } from './install.ts';
import { redact, redactDeep } from './redact.ts';
import { clip } from './text.ts';
import { type Caller, listing, type Tool } from './tool.ts';
import { stdioTransport } from './transport.ts';

/** How long a person has to answer a question. */
const ANSWER_MS = 600_000;

export interface ServerDeclaration<Context> {
  name: string;
  instructions: string;
  /** A function puts off loading them until the first call. */
  tools: readonly Tool<Context>[] | (() => Promise<readonly Tool<Context>[]>);
  /** What `tools/list` shows, when that is not every tool. The others still answer. */
  listed?(): Promise<object[]>;
  /** The fields of a failure, for a server whose clients expect other ones than `{error, code}`. */
  failure?(error: TriangleError): object;
  /** Anything beyond tools, such as resources. */
  extension?: { capabilities: ServerCapabilities; register(server: Server, context: Context): void };
}

interface Host {
  paths: HomePaths;
  logDefect(error: unknown): void;
}

export function errorFields(error: TriangleError): object {
  return { ...error.details, error: clip(redact(error.message), 4000), code: error.code };
}

/** Serves the declaration on stdio until the client goes away. */
export async function serve<Context extends Host>(
  declaration: ServerDeclaration<Context>,
  createContext: (clientName: string | undefined) => Promise<Context>,
): Promise<void> {
  const loadContext = lazy((): Promise<Context> => createContext(server.getClientVersion()?.name));
  const { name, instructions, listed, failure = errorFields, extension } = declaration;
  const server = new Server(
    { name, version: VERSION },
    { instructions, capabilities: { tools: {}, ...extension?.capabilities } },
  );

  server.setRequestHandler(ListToolsRequestSchema, async () => ({
    tools: (await listed?.()) ?? (await toolsOf(declaration)).map(listing),
  }));

  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, sendNotification, sendRequest }) => {
    const [context, tools] = await Promise.all([loadContext(), toolsOf(declaration)]);
    const progressToken = params._meta?.progressToken;
    let progress = 0;
    const caller: Caller = {
      signal,
      progress(message) {
        if (progressToken === undefined) return;
        const update = { progressToken, progress: ++progress, message: clip(redact(message), 500) };
        sendNotification({ method: 'notifications/progress', params: update }).catch(() => {});
      },
      async confirm(question) {
        if (!server.getClientCapabilities()?.elicitation) return false;
        const params = { message: redact(question), requestedSchema: { type: 'object', properties: {} } } as const;
        const asked = sendRequest({ method: 'elicitation/create', params }, ElicitResultSchema, {
          signal,
          timeout: ANSWER_MS,
        });
        return (await asked.catch(() => undefined))?.action === 'accept';
      },
    };
    const reply = async (answer: object, isError: boolean) =>
      toolResult(await fitAnswer(redactDeep(answer), context.paths), isError);
    try {
      return await reply(await findTool(tools, params.name).call(params.arguments, context, caller), false);
    } catch (thrown) {
      const error = explain(thrown);
      if (error.code === INTERNAL_ERROR && !signal.aborted) context.logDefect(thrown);
      return reply(failure(error), true);
    }
  });

  extension?.register(server, await loadContext());
  await server.connect(stdioTransport((error) => toolResult({ ...failure(error) }, true)));
}

export async function toolsOf<Context>({ tools }: ServerDeclaration<Context>): Promise<readonly Tool<Context>[]> {
  return typeof tools === 'function' ? tools() : tools;
}

function findTool<Context>(tools: readonly Tool<Context>[], name: string): Tool<Context> {
  const tool = tools.find((each) => each.name === name || each.aliases?.includes(name));
  if (tool) return tool;
  const names = tools.map((each) => each.name).join(', ');
  throw new TriangleError('unknown_tool', `Unknown tool: ${clip(name, 100)}. Call one of: ${names}.`);
}

/** Clients show the model one of the two forms, so each is complete. */
function toolResult(answer: Record<string, unknown>, isError: boolean): CallToolResult {
  return { content: [{ type: 'text', text: JSON.stringify(answer) }], structuredContent: answer, isError };
}
