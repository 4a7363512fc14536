import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { explain, hasCode, INTERNAL_ERROR, TriangleError } from '../base/errors.ts';
import { redactDeep } from '../base/redact.ts';
import { inPageWords } from '../jobs/wording.ts';
import { repositoryRoot } from '../system/git.ts';
import type { Runtime } from '../system/runtime.ts';
import { SessionPoller } from './api/sessions.ts';
import { type Asset, loadAssets } from './assets.ts';
import { requireOwnOrigin, requireToken, SECURITY_HEADERS } from './guards.ts';
import { argumentsOf } from './request.ts';
import { type Context, findRoute } from './routes.ts';

const LOOPBACK = '127.0.0.1';

/** Any other code is a refusal by the core, which is a 409. */
const STATUS_OF_CODE: Record<string, number> = {
  invalid_arguments: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  no_such_part: 404,
  wrong_method: 405,
  too_large: 413,
  [INTERNAL_ERROR]: 500,
};

/** Serves the page and its data on loopback. `folder` is where the user stands: its repository is always offered. */
export async function startDashboard(runtime: Runtime, { port = 0, folder }: { port?: number; folder: string }) {
  const token = randomBytes(24).toString('hex');
  const [assets, ownRepository] = await Promise.all([loadAssets(), repositoryRoot(folder).catch(() => undefined)]);
  const closing = new AbortController();
  const context: Context = { runtime, ownRepository, sessions: new SessionPoller(runtime, closing.signal) };

  async function answer(request: IncomingMessage, signal: AbortSignal): Promise<Asset> {
    const url = requireOwnOrigin(request);
    const asset = request.method === 'GET' || request.method === 'HEAD' ? assets.get(url.pathname) : undefined;
    if (asset) return asset;
    requireToken(request, token);
    const { route, params } = findRoute(request.method, url.pathname);
    return json(await route.call({ ...(await argumentsOf(request, url)), ...params }, context, signal));
  }

  const server = createServer((request, response) => {
    const left = new AbortController();
    response.on('close', () => left.abort());
    answer(request, left.signal).then(
      (asset) => send(response, 200, asset),
      (thrown) => left.signal.aborted || sendFailure(runtime, response, thrown),
    );
  });
  await once(server.listen(port, LOOPBACK), 'listening').catch((error) => {
    if (!hasCode(error, 'EADDRINUSE', 'EACCES')) throw error;
    const problem = hasCode(error, 'EACCES') ? 'is reserved' : 'is in use';
    throw new TriangleError('port_unavailable', `Port ${port} ${problem}. Choose another, or leave --port out.`);
  });

  const address = server.address();
  const bound = typeof address === 'object' && address ? address.port : port;
  return {
    url: `http://${LOOPBACK}:${bound}/?token=${token}`,
    port: bound,
    async close(): Promise<void> {
      closing.abort();
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

function json(value: object): Asset {
  return { type: 'application/json; charset=utf-8', body: JSON.stringify(redactDeep(value)) };
}

function sendFailure(runtime: Runtime, response: ServerResponse, thrown: unknown): void {
  const { code, message, details } = explain(thrown);
  if (code === INTERNAL_ERROR) runtime.logDefect(thrown);
  send(response, STATUS_OF_CODE[code] ?? 409, json({ ...details, error: inPageWords(message), code }));
}

function send(response: ServerResponse, status: number, { type, body }: Asset): void {
  response
    .writeHead(status, { ...SECURITY_HEADERS, 'content-type': type, 'content-length': Buffer.byteLength(body) })
    .end(body);
}
