import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { DIALECTS } from './dialects.ts';

/** What the model does in one turn. */
export type Step =
  | { server: string; tool: string; args: object }
  /** In the work folder. `remark` is said first. */
  | { shell: string; remark?: string }
  | { write: string; content: string }
  /** Ends the run. */
  | { text: string }
  /** Fails this request and every later one. `error` has more fields for the body's. */
  | { status: number; message?: string; error?: object; headers?: object }
  | ((seen: { prompt: string; results: string[] }) => Step | Promise<Step>);

/**
 * A model API on loopback, for the current test. It takes one step a turn, across all the runs that reach it, and
 * says "Done." once they are used up. A request that it cannot follow fails the test.
 */
export async function scriptedModel(cli: keyof typeof DIALECTS, steps: Step[] = []) {
  const dialect = DIALECTS[cli];
  const remaining = [...steps];
  const errors = [];
  let awaitedCall;
  const model = {
    url: '',
    /** The body of each turn. */
    requests: [],
    /** The names of the tools on offer, and what the user has said, as of the last turn. */
    tools: [],
    said: [],
    /** The tools on offer in any turn. */
    offered: [],
    /** What each call returned. */
    results: [],
    add: (...more: Step[]) => remaining.push(...more),
  };

  async function takeTurn(body) {
    model.requests.push(body);
    model.tools = dialect.tools(body);
    model.offered.push(...model.tools);
    model.said = dialect.said(body).filter((text) => text.trim());
    if (awaitedCall) {
      const result = dialect.result(body, awaitedCall);
      if (result === undefined) throw new Error(`${cli} sent no result for ${awaitedCall}`);
      model.results.push(result);
      awaitedCall = undefined;
    }
    const planned = remaining.shift() ?? { text: 'Done.' };
    const seen = { prompt: model.said.join('\n'), results: model.results };
    const step = typeof planned === 'function' ? await planned(seen) : planned;
    if (step.status) remaining.unshift(step);
    const id = `call_${randomBytes(6).toString('hex')}`;
    if (step.status || step.text !== undefined) return { id, ...step };
    awaitedCall = id;
    return { id, text: step.remark, ...dialect.call(step, model) };
  }

  const server = createServer(async (request, response) => {
    const fail = (status, message = 'Scripted failure', { error = {}, headers = {} } = {}) => {
      const body = dialect.error(status, message);
      Object.assign(body.error, error);
      response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
    };
    if (request.method !== 'POST' || !dialect.isTurn(request.url)) return fail(404);
    try {
      const body = await json(request);
      const step = await takeTurn(body);
      if (step.status) return fail(step.status, step.message, step);
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      for (const event of dialect.reply(step, body)) {
        response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
      }
      return response.end();
    } catch (error) {
      errors.push(error);
      return fail(400, error.message);
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  model.url = `http://127.0.0.1:${server.address().port}`;
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
    if (errors.length > 0) throw errors[0];
  });
  return model;
}
