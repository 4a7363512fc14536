import * as z from 'zod';
import { call, segment } from '../cloud/http.ts';
import type { Connection, Service } from '../cloud/service.ts';

const faultSchema = z.object({ code: z.string().optional(), message: z.string() });
/** A 401 can come without the wrapper. */
const errorSchema = z.union([z.object({ error: faultSchema }).transform(({ error }) => error), faultSchema]);

export const CURSOR: Service = {
  name: 'Cursor',
  variables: {
    key: 'CURSOR_API_KEY',
    url: 'CURSOR_BACKEND_URL',
    timeout: 'CURSOR_TIMEOUT_SEC',
    poll: 'CURSOR_POLL_MS',
  },
  defaultUrl: 'https://api.cursor.com',
  headers: (apiKey) => ({ authorization: `Bearer ${apiKey}` }),
  exactFields: ['id', 'latestRunId', 'branch', 'url'],
  readError: (body) => errorSchema.safeParse(body).data ?? {},

  explain({ code = '', said }) {
    const ours: Record<string, [string, string]> = {
      agent_not_found: ['session_gone', `Cursor has no such agent (${said}).`],
      agent_id_conflict: ['exists', `Cursor has that agent already (${said}).`],
      agent_busy: ['unavailable', `The agent is still at work (${said}). Try again later.`],
      run_not_cancellable: ['wrong_state', `The run has ended (${said}).`],
      integration_not_connected: [
        'auth',
        `Cursor cannot reach the repository (${said}). Connect it in Cursor's dashboard.`,
      ],
    };
    return Object.hasOwn(ours, code) ? ours[code] : undefined;
  },
};

export const agentSchema = z.object({
  id: z.string(),
  status: z.string(),
  url: z.string(),
  latestRunId: z.string().optional(),
});
export type Agent = z.infer<typeof agentSchema>;

export const runSchema = z.object({
  id: z.string(),
  status: z.string(),
  result: z.string().optional(),
  error: faultSchema.optional().catch(undefined),
  /** Of the agent, not of this run alone. */
  git: z.object({ branches: z.array(z.object({ branch: z.string().optional() })) }).optional(),
});
export type Run = z.infer<typeof runSchema>;

export function agentPath(id: string, ...below: string[]): string {
  return ['v1/agents', ...[id, ...below].map((part) => segment(CURSOR, part))].join('/');
}

export function getAgent(connection: Connection, id: string): Promise<Agent> {
  return call(connection, { path: agentPath(id) }, agentSchema);
}
