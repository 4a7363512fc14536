import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import * as z from 'zod';

/** What the agent does in one turn. The turns of a script are used up in order, whichever session they fall to. */
export interface Turn {
  /** `{path: content}`, where null deletes. */
  files?: Record<string, string | Buffer | null>;
  /** Its last words. */
  say?: string;
  /** It edits, and then works on until it is cancelled. */
  stuck?: boolean;
  /** It edits, and then ends with this error code of the service's. */
  error?: string;
}

interface Fault {
  on: string;
  status?: number;
  code?: string;
  headers?: Record<string, string>;
  /** The answer never comes. */
  stall?: boolean;
  /** Whether it strikes before the service acts (the default) or after. */
  when?: 'before' | 'after';
  /** Default 1. */
  times?: number;
}

export class Refusal extends Error {
  constructor(status, code, message = code) {
    super(message);
    Object.assign(this, { status, code });
  }
}

/** The input, or a 400 that names what is unknown, missing or out of range. */
export function valid(schema, input, code) {
  const result = schema.safeParse(input);
  if (!result.success) throw new Refusal(400, code, z.prettifyError(result.error));
  return result.data;
}

/**
 * An HTTP API on loopback. `routes` maps 'NAME METHOD /path/:id' to a function of the request and the path's ids, which
 * returns a body for JSON or a Response.
 */
export async function serve({ routes, authorize, errorBody }) {
  const faults: Fault[] = [];
  const requests = [];
  const root = mkdtempSync(join(tmpdir(), 'cloud-fake-'));
  const table = Object.entries(routes).map(([line, run]) => {
    const [name, method, path] = line.split(' ');
    return { name, method, run, pattern: new RegExp(`^${path.replace(/:\w+/g, '([^/]+)')}$`) };
  });
  const failure = ({ status = 500, code = 'internal_error', message }, headers = {}) =>
    Response.json(errorBody(status, code, message), { status, headers });

  async function answer(incoming): Promise<Response> {
    const { method, headers } = incoming;
    const { pathname, searchParams } = new URL(incoming.url, 'http://fake');
    const bytes = await buffer(incoming);
    const body = headers['content-type']?.startsWith('multipart/')
      ? Object.fromEntries(await new Response(bytes, { headers }).formData())
      : headers['content-type'] === 'application/json'
        ? JSON.parse(bytes)
        : undefined;
    const route = table.find((each) => each.method === method && each.pattern.test(pathname));
    const request = { route: route?.name, path: pathname, query: Object.fromEntries(searchParams), headers, body };
    requests.push(request);
    authorize(request);
    if (!route) throw new Refusal(404, 'not_found', `No route for ${method} ${pathname}`);
    const fault = faults.find(({ on, times }) => on === route.name && times > 0);
    if (fault) fault.times--;
    const result =
      (!fault || fault.when === 'after') && (await route.run(request, ...route.pattern.exec(pathname).slice(1)));
    request.isHandled = true;
    if (fault?.stall) return new Promise(() => {});
    if (fault) return failure({ ...fault, message: 'Injected failure.' }, fault.headers);
    return result instanceof Response ? result : Response.json(result);
  }

  const server = createServer(async (incoming, outgoing) => {
    const response = await answer(incoming).catch(failure);
    outgoing.writeHead(response.status, Object.fromEntries(response.headers));
    for await (const chunk of response.body ?? []) outgoing.write(chunk);
    outgoing.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    origin: `http://127.0.0.1:${server.address().port}`,
    requests,
    /** How many requests have reached this route, and been acted on or refused by a fault. */
    count: (name) => requests.filter(({ route, isHandled }) => route === name && isHandled).length,
    fault: (fault: Fault) => void faults.push({ times: 1, ...fault }),
    /** A new machine: a folder, and a shell there that has nothing of the user's. */
    machine() {
      const folder = mkdtempSync(join(root, 'machine-'));
      const env = { PATH: process.env.PATH, HOME: folder, GIT_CONFIG_NOSYSTEM: '1' };
      const sh = async (command, cwd = folder) =>
        (await promisify(execFile)('sh', ['-c', command], { cwd, env })).stdout;
      return { folder, sh };
    },
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
      rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
