import * as z from 'zod';
import { TriangleError } from '../../base/errors.ts';
import { call, type Request, segment } from '../cloud/http.ts';
import type { Connection, Service } from '../cloud/service.ts';

const MAX_PAGES = 200;
const text = z.string().optional();
const errorSchema = z.object({ error: z.object({ code: z.string().nullish(), message: z.string() }) });

export const OPENAI: Service = {
  name: 'OpenAI',
  variables: { key: 'OPENAI_API_KEY', url: 'OPENAI_BASE_URL', timeout: 'OPENAI_TIMEOUT_SEC', poll: 'OPENAI_POLL_MS' },
  defaultUrl: 'https://api.openai.com/v1',
  headers: (apiKey) => ({ authorization: `Bearer ${apiKey}`, 'openai-beta': 'agents=v1' }),
  exactFields: ['id', 'turn_id', 'path', 'ref', 'base', 'tree'],

  readError(body) {
    const { code, message } = errorSchema.safeParse(body).data?.error ?? {};
    return { code: code ?? undefined, message };
  },

  explain({ status, said, path }) {
    if (status === 403) {
      const scopes = path === 'files' ? 'to write files' : 'api.agents.read, api.agents.write and api.responses.write';
      return ['auth', `OpenAI refused the key (${said}). OPENAI_API_KEY needs the permission ${scopes}.`];
    }
    const isOfSession = status === 404 && /^agents\/sessions\/[^/]+(\/turns|\/events)?$/.test(path);
    return isOfSession ? ['session_gone', `OpenAI has no such session (${said}).`] : undefined;
  },
};

export const sessionSchema = z.object({
  id: z.string(),
  status: z.string(),
  error: text,
  environment: z.object({ id: text }),
  /** Ours, where we started it. */
  metadata: z.object({ ref: text, base: text, tree: text }).default({}),
  spend_control: z.object({ consumed: z.number().optional() }).optional(),
});
export type Session = z.infer<typeof sessionSchema>;

const turnSchema = z.object({
  id: z.string(),
  status: z.string(),
  subagent_id: text,
  error: z.object({ code: z.string(), message: z.string() }).optional(),
  usage: z.object({ input_tokens: z.number(), output_tokens: z.number() }).optional(),
});
export type Turn = z.infer<typeof turnSchema>;

export function sessionPath(id: string, ...below: string[]): string {
  return ['agents/sessions', ...[id, ...below].map((part) => segment(OPENAI, part))].join('/');
}

export function getSession(connection: Connection, id: string): Promise<Session> {
  return call(connection, { path: sessionPath(id) }, sessionSchema);
}

/** The turns of the session's own agent, oldest first. */
export async function listTurns(connection: Connection, id: string, after?: string): Promise<Turn[]> {
  const turns = await listAll(connection, sessionPath(id, 'turns'), turnSchema, after);
  return turns.filter((turn) => !turn.subagent_id);
}

export function hasEnded({ status }: Turn): boolean {
  return ['completed', 'failed', 'cancelled'].includes(status);
}

export function listPage<T>(connection: Connection, request: Request, item: z.ZodType<T>) {
  return call(connection, request, z.object({ data: z.array(item), has_more: z.boolean() }));
}

/** Oldest first, from behind the item `after`. */
export async function listAll<T extends { id?: string }>(
  connection: Connection,
  path: string,
  item: z.ZodType<T>,
  after?: string,
): Promise<T[]> {
  const items: T[] = [];
  for (let page = 0; page < MAX_PAGES; page++) {
    const query = { order: 'asc', limit: 100, after: items.at(-1)?.id ?? after };
    const { data, has_more } = await listPage(connection, { path, query }, item);
    items.push(...data);
    if (!has_more) return items;
  }
  throw new TriangleError('unavailable', 'A list from OpenAI does not come to an end. Try again later.');
}
