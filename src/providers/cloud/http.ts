import { setTimeout as sleep } from 'node:timers/promises';
import type * as z from 'zod';
import type { UsageLimit } from '../../../ledger/common.ts';
import { withDeadline } from '../../base/deadline.ts';
import { hasCode, messageOf, TriangleError } from '../../base/errors.ts';
import { readUpTo } from '../../base/files.ts';
import { tryParseJson } from '../../base/json.ts';
import { redact } from '../../base/redact.ts';
import { clip, formatBytes, oneLine } from '../../base/text.ts';
import { describeIssues } from '../../base/validate.ts';
import { isLimit, limitOf } from './limits.ts';
import { openRoute, type Reply, tunnelRefusal } from './proxy.ts';
import type { Connection, Service } from './service.ts';

const MAX_REPLY_BYTES = 32 * 2 ** 20;
const RETRIES = 3;
const NEVER_CONNECTED = [
  ...['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT', 'CERT_HAS_EXPIRED'],
  ...['SELF_SIGNED_CERT_IN_CHAIN', 'UNABLE_TO_GET_ISSUER_CERT_LOCALLY', 'UNABLE_TO_VERIFY_LEAF_SIGNATURE'],
  ...['DEPTH_ZERO_SELF_SIGNED_CERT', 'ERR_TLS_CERT_ALTNAME_INVALID'],
];

export interface Request {
  /** Below the base URL, already escaped. */
  path: string;
  query?: Record<string, string | number | undefined>;
  headers?: Record<string, string>;
  /** Makes it a POST, of JSON unless it is a form. */
  body?: object | FormData;
  /** Default: three for a GET. A POST is repeated only after a 429, unless this says that repeating is harmless. */
  retries?: number;
}

/** A failed call. `outcome` tells whether the service may have acted on it, or (`pending`) may yet do so. */
export class CallFailure extends TriangleError {
  readonly outcome: 'refused' | 'unknown' | 'pending';
  readonly retryAfterMs: number;
  readonly limit: UsageLimit | undefined;

  constructor(code: string, message: string, outcome: CallFailure['outcome'], retryAfterMs = 0, limit?: UsageLimit) {
    super(code, redact(message));
    this.outcome = outcome;
    this.retryAfterMs = retryAfterMs;
    this.limit = limit;
  }
}

/** One call under the retry rules. Every text in the reply is redacted, except those that must stay exact. */
export function call<S extends z.ZodType>(connection: Connection, request: Request, schema: S): Promise<z.output<S>> {
  return withRetries(connection, request, (bytes) => parseReply(connection.service, bytes.toString(), schema));
}

/** As `call`, for a reply that is no JSON. Nothing in it is redacted. */
export function download(connection: Connection, request: Request): Promise<Buffer> {
  return withRetries(connection, request, (bytes) => bytes);
}

/** A name as one part of a path. */
export function segment({ name }: Service, text: string): string {
  // Escaping leaves "." and ".." alone, and a URL would resolve them.
  if (/^[ -~]+$/.test(text) && !/^\.+$/.test(text)) return encodeURIComponent(text);
  throw new TriangleError('invalid_arguments', `"${clip(text, 100)}" is not a name that ${name} uses. Check it.`);
}

async function withRetries<T>(connection: Connection, request: Request, read: (bytes: Buffer) => T): Promise<T> {
  const deadline = Date.now() + connection.timeoutMs;
  const isRepeatable = !request.body || request.retries !== undefined;
  for (let retry = 0; ; retry++) {
    try {
      return read(await exchange(connection, request));
    } catch (error) {
      if (!(error instanceof CallFailure) || retry >= (request.retries ?? RETRIES)) throw error;
      const mayRetry = error.retryAfterMs > 0 || (isRepeatable && error.code === 'unavailable');
      const pauseMs = Math.max(error.retryAfterMs, connection.pauseMs * 2 ** retry * (0.5 + Math.random() / 2));
      if (!mayRetry || Date.now() + pauseMs > deadline) throw error;
      await sleep(pauseMs, undefined, { signal: connection.signal });
    }
  }
}

async function exchange(connection: Connection, request: Request): Promise<Buffer> {
  const { service, baseUrl, proxy, apiKey, timeoutMs, signal } = connection;
  const url = new URL(`${baseUrl}/${request.path}`);
  for (const [name, value] of Object.entries(request.query ?? {})) if (value) url.searchParams.set(name, `${value}`);
  const content = request.body && (await encode(request.body));
  const route = await openRoute(proxy);
  signal.throwIfAborted();
  const ending = withDeadline(signal, timeoutMs);
  try {
    const response = await route.fetch(url, {
      method: content ? 'POST' : 'GET',
      headers: { ...service.headers(apiKey), ...request.headers, ...(content && { 'content-type': content.type }) },
      body: content?.body,
      // Following a redirect would take the key's header along to any host.
      redirect: 'manual',
      signal: ending,
    });
    const bytes = await readCapped(service, response);
    if (response.ok) return bytes;
    throw refusal(service, response, bytes.toString(), request);
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof CallFailure) throw error;
    if (ending.aborted) {
      const problem = `${service.name} did not answer within ${timeoutMs / 1000} s`;
      throw new CallFailure('unavailable', `${problem}. Try again, or raise ${service.variables.timeout}.`, 'pending');
    }
    throw unreachable(connection, error, url);
  } finally {
    await route.close();
  }
}

async function encode(body: object): Promise<{ type: string; body: string | ArrayBuffer }> {
  if (!(body instanceof FormData)) return { type: 'application/json', body: JSON.stringify(body) };
  // The fetch that goes through a proxy does not know Node's FormData.
  const form = new Response(body);
  return { type: form.headers.get('content-type') ?? '', body: await form.arrayBuffer() };
}

function unreachable({ service, proxy }: Connection, error: unknown, { origin }: URL): CallFailure {
  let cause = error;
  while (cause instanceof Error && cause.cause) cause = cause.cause;
  const why = messageOf(cause) || 'no connection';
  const status = tunnelRefusal(why);
  if (proxy && status === 407) {
    const problem = `The proxy wants a valid user and password (HTTP 407). Put them in ${proxy.variable}.`;
    return new CallFailure('auth', problem, 'refused');
  }
  const said = status ? `the proxy answered HTTP ${status}` : why;
  const suspects = proxy ? `the network, ${proxy.variable} and NO_PROXY,` : 'the network';
  const advice = /certificate/i.test(why)
    ? 'Name its issuer in NODE_EXTRA_CA_CERTS if you trust it'
    : `Check ${suspects} and try again`;
  const wasNotSent = status !== undefined || hasCode(cause, ...NEVER_CONNECTED) || why === 'bad port';
  const problem = `${service.name} could not be reached at ${origin} (${said}). ${advice}.`;
  return new CallFailure('unavailable', problem, wasNotSent ? 'refused' : 'unknown');
}

async function readCapped({ name }: Service, { body }: Reply): Promise<Buffer> {
  const bytes = body ? await readUpTo(body, MAX_REPLY_BYTES) : Buffer.alloc(0);
  if (bytes) return bytes;
  const problem = `A reply from ${name} is over ${formatBytes(MAX_REPLY_BYTES)}. Open the session in the browser.`;
  throw new CallFailure('too_large', problem, 'unknown');
}

function parseReply<S extends z.ZodType>(service: Service, text: string, schema: S): z.output<S> {
  const clean = (key: string, value: unknown) => {
    if (value === null) return undefined;
    return typeof value === 'string' && !service.exactFields.includes(key) ? redact(value) : value;
  };
  let problem = 'it is not JSON';
  try {
    const result = schema.safeParse(JSON.parse(text.trim() || '{}', clean));
    if (result.success) return result.data;
    problem = describeIssues(result.error);
  } catch {
    // The parser's own message would quote the reply.
  }
  const advice = `Check ${service.variables.url} and try again.`;
  throw new CallFailure(
    'unavailable',
    `The reply from ${service.name} cannot be read (${problem}). ${advice}`,
    'unknown',
  );
}

function refusal(service: Service, { status, headers }: Reply, text: string, { path, body }: Request): CallFailure {
  const { name, variables } = service;
  const { code, message = '' } = service.readError(tryParseJson(text));
  const said = clip(oneLine(redact(`HTTP ${status} ${message}`)), 1000);
  const refused = (code: string, message: string) => new CallFailure(code, message, 'refused');

  if (status >= 500 || status === 408) {
    return new CallFailure('unavailable', `${name} is unavailable (${said}). Try again later.`, 'unknown');
  }
  if (status < 400) {
    const problem = `${name} answered with a redirect (HTTP ${status}), which is never followed`;
    return refused('invalid_setting', `${problem}. Check ${variables.url}.`);
  }
  if (status === 429 || status === 402 || isLimit(code)) {
    const retryAfterMs = Number(headers.get('retry-after')) * 1000 || 0;
    const limit = limitOf(code, message, retryAfterMs);
    if (limit?.isOutOfCredit || status === 402) {
      const problem = `${name} has no credit or plan for this (${said}). See to the account.`;
      return new CallFailure('quota', problem, 'refused', 0, { isOutOfCredit: true });
    }
    const problem = `${name} is limiting requests (${said}). Try again later.`;
    return new CallFailure(body ? 'quota' : 'unavailable', problem, 'refused', Math.max(retryAfterMs, 1), limit);
  }
  const explained = service.explain?.({ status, code, said, path });
  if (explained) return refused(...explained);
  if (status === 401 || status === 403 || /API key/i.test(message)) {
    return refused('auth', `${name} refused the key (${said}). Check ${variables.key}.`);
  }
  if (status === 404)
    return refused('not_found', `${name} found nothing for ${clip(path, 200)} (${said}). Check the name.`);
  return refused('service_rejected', `${name} rejected the request (${said}). Correct it and try again.`);
}
