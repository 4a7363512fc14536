import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { hostOnGitHub } from '../github.ts';
import { ApiError } from './protocol.ts';
import { findRoute, type RouteName } from './routes.ts';
import type { Script, Session } from './session.ts';

interface Fault {
  on: RouteName;
  /** Answer with this status, close the connection, or (neither) only be slow. */
  status?: number;
  drop?: boolean;
  headers?: Record<string, string>;
  /** Stall for this long, or until the promise that this returns resolves. */
  delayMs?: number;
  stall?: () => Promise<unknown>;
  /** Whether it strikes before the service acts (the default) or after. */
  when?: 'before' | 'after';
  /** Default 1. */
  times?: number;
}

interface Options {
  /** What each session does. A function is given the create request and the session's number, from 0. */
  script?: Script | ((request, index: number) => Script);
  /** The pause between two steps of a session. */
  stepMs?: number;
  /** How many sessions may be at work at once. */
  capacity?: number;
}

/**
 * The Jules REST API on loopback, with the quirks that its users have reported. Sessions edit real clones and return
 * real patches. Options can be changed later by assigning to the result.
 *
 *     const jules = await startJules({ script: { rounds: [{ files: { 'a.txt': 'first try' } }, { files: … }] } });
 *     const box = createSandbox(jules.env);
 *     jules.host(box, box.repo({ … }));
 */
export async function startJules(options: Options = {}) {
  const apiKey = ['emulated', 'jules', 'key'].join('-');
  const faults: Fault[] = [];
  const closing = new AbortController();
  const server = createServer((request, response) => {
    handle(request, response).catch((error) => {
      if (!closing.signal.aborted) send(response, failure(error));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}/v1alpha`;

  const jules = {
    script: {},
    stepMs: 2,
    capacity: Number.POSITIVE_INFINITY,
    ...options,
    url,
    apiKey,
    env: { JULES_API_KEY: apiKey, JULES_BASE_URL: url, JULES_POLL_MS: '20' },
    signal: closing.signal,
    sources: [],
    /** Every session ever created, oldest first. Each has `request`, `messages`, `approvals`, `state` and `patch`. */
    sessions: [] as Session[],
    /** Every request received: `route`, `method`, `url` and `body`. */
    requests: [],
    count: (route: RouteName) => jules.requests.filter((request) => request.route === route).length,
    fault: (fault: Fault) => void faults.push({ times: 1, when: 'before', ...fault }),

    /** Connects a bare repository, as installing the GitHub app would. */
    addSource({ fullName, bare, name = `sources/github/${fullName}`, branches = ['main'] }) {
      jules.sources.push({ fullName, bare, name, branches });
      return name;
    },

    /** Pushes `repo` to the sandbox's stand-in for GitHub and connects it. Returns bare, url, fullName and source. */
    host(box, repo, fullName = 'acme/app') {
      const hosted = hostOnGitHub(box, repo, fullName);
      return { ...hosted, source: jules.addSource(hosted) };
    },

    async close() {
      closing.abort();
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
      for (const session of jules.sessions) session.dispose();
    },
  };

  async function handle(request, response) {
    const { pathname, searchParams } = new URL(request.url, url);
    const body = request.method === 'POST' ? await json(request).catch(() => undefined) : undefined;
    const route = findRoute(request.method, pathname);
    jules.requests.push({ route: route?.name, method: request.method, url: request.url, body });
    const key = request.headers['x-goog-api-key'];
    if (key !== apiKey) throw new ApiError(key ? 403 : 401, 'The request has no valid API key.');
    if (!route) throw new ApiError(404, 'Method not found.');
    if (request.method === 'POST' && !body) throw new ApiError(400, 'Invalid JSON payload received.');

    const act = () => ({ status: 200, body: route.run(jules, { query: searchParams, body }) });
    const fault = faults.find(({ on, times }) => on === route.name && times > 0);
    if (!fault) return send(response, act());
    fault.times--;
    const acted = fault.when === 'after' ? act() : undefined;
    if (fault.delayMs) await sleep(fault.delayMs, undefined, { signal: closing.signal });
    await fault.stall?.();
    closing.signal.throwIfAborted();
    if (fault.drop) return request.socket.destroy();
    if (!fault.status) return send(response, acted ?? act());
    send(response, { ...failure(new ApiError(fault.status, 'Injected failure.')), headers: fault.headers });
  }

  return jules;
}

function failure(thrown) {
  const error = thrown instanceof ApiError ? thrown : new ApiError(500, `The emulator failed: ${thrown.stack}`);
  const { code, message, status, details } = error;
  return { status: code, body: { error: { code, message, status, details } } };
}

function send(response, { status, body, headers = {} }) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(JSON.stringify(body, withoutDefaults));
}

/** The service leaves out empty strings, zeros, false and empty lists. */
function withoutDefaults(_key, value) {
  return value === '' || value === 0 || value === false || value?.length === 0 ? undefined : value;
}
