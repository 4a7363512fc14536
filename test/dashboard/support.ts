import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { startDashboard } from '../../src/dashboard/server.ts';

/** The dashboard's server in this process, with a client that sends exactly the headers that it is given. */
export async function serve(box, folder = box.root) {
  const runtime = box.runtime();
  const { url, port, close } = await startDashboard(runtime, { folder });
  onTestFinished(close);
  const token = new URL(url).searchParams.get('token');
  const authorized = { authorization: `Bearer ${token}` };

  const send = (method, path, { headers = authorized, body } = {}) =>
    new Promise((resolve, reject) => {
      request({ host: '127.0.0.1', port, method, path, headers, agent: false }, async (response) => {
        const raw = await text(response);
        const isJson = response.headers['content-type'].startsWith('application/json');
        resolve({ status: response.statusCode, headers: response.headers, raw, body: isJson && JSON.parse(raw) });
      })
        .on('error', reject)
        .end(typeof body === 'object' ? JSON.stringify(body) : body);
    });
  return {
    store: runtime.store,
    port,
    token,
    authorized,
    send,
    get: async (path) => (await send('GET', path)).body,
    post: async (path, body) => (await send('POST', path, { body })).body,
  };
}

export function handoff(id, fields = {}) {
  return { id, kind: 'handoff', provider: 'antigravity', title: id, status: 'COMPLETED', ...fields };
}
