import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { getRequestListener, RequestError } from '@hono/node-server';
import { Hono } from 'hono';
import { methodNotAllowed } from 'hono/method-not-allowed';
import { hasCode, TriangleError } from '../base/errors.ts';
import { clip } from '../base/text.ts';
import { keepAnnouncing } from '../scheduler/announce.ts';
import { repositoryRoot } from '../system/git.ts';
import type { Runtime } from '../system/runtime.ts';
import { JobIndex } from './api/job-index.ts';
import { CloudSessions } from './api/sessions.ts';
import { pageRoutes } from './assets.ts';
import { limitBody, requireOwnOrigin, requireToken } from './guards.ts';
import { failure } from './responses.ts';
import { apiRoutes } from './routes.ts';

const LOOPBACK = '127.0.0.1';

/** Serves the page and its data on loopback. `folder` is where the user stands: its repository is always offered. */
export async function startDashboard(runtime: Runtime, { port = 0, folder }: { port?: number; folder: string }) {
  const token = randomBytes(24).toString('hex');
  const [page, ownRepository] = await Promise.all([pageRoutes(), repositoryRoot(folder).catch(() => undefined)]);
  const closing = new AbortController();
  const sessions = new CloudSessions(runtime, closing.signal);
  const api = apiRoutes({ runtime, ownRepository, sessions, index: new JobIndex(runtime) });
  keepAnnouncing(runtime, closing.signal);
  const errorHandler = (thrown: unknown) => failure(runtime, thrown instanceof RequestError ? notAnAddress() : thrown);

  // A guard covers what is added after it, so the page alone is served without the token.
  const app = new Hono();
  app.use(requireOwnOrigin);
  app.route('/', page);
  app.use(requireToken(token), limitBody, methodNotAllowed({ app, onMethodNotAllowed }));
  app.route('/', api);
  app.notFound(({ req }) => errorHandler(noSuchRoute(req.path)));
  app.onError(errorHandler);

  const server = createServer(getRequestListener(app.fetch, { errorHandler }));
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

function notAnAddress(): TriangleError {
  return new TriangleError(
    'invalid_arguments',
    'The Host or the path is malformed. Open the address that was printed.',
  );
}

function noSuchRoute(path: string): TriangleError {
  return new TriangleError('not_found', `There is no route ${clip(path, 200)}. See docs/dashboard.md.`);
}

function onMethodNotAllowed(_context: unknown, allowed: string[]): never {
  throw new TriangleError('wrong_method', `That route takes ${allowed.join(' or ')}.`);
}
