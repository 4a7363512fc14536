import { setTimeout as sleep } from 'node:timers/promises';
import type * as z from 'zod';
import { withDeadline } from '../../base/deadline.ts';
import { hasCode, messageOf, TriangleError } from '../../base/errors.ts';
import { tryParseJson } from '../../base/json.ts';
import { redact } from '../../base/redact.ts';
import { clip, formatBytes, oneLine } from '../../base/text.ts';
import { describeIssues } from '../../base/validate.ts';
import { openRoute, type ProxySetting, type Reply, tunnelRefusal } from './proxy.ts';
import { errorSchema } from './resources.ts';
import type { Settings } from './settings.ts';
import { failedRead } from './shutdown.ts';

const MAX_REPLY_BYTES = 32 * 2 ** 20;
const RETRIES = 3;
const EXACT_FIELDS = ['unidiffPatch', 'nextPageToken'];
const NEVER_CONNECTED = [
  ...['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT', 'CERT_HAS_EXPIRED'],
  ...['SELF_SIGNED_CERT_IN_CHAIN', 'UNABLE_TO_GET_ISSUER_CERT_LOCALLY', 'UNABLE_TO_VERIFY_LEAF_SIGNATURE'],
  ...['DEPTH_ZERO_SELF_SIGNED_CERT', 'ERR_TLS_CERT_ALTNAME_INVALID'],
];

export interface Connection extends Settings {
  signal: AbortSignal;
}

export interface Request {
  /** Below the base URL, already escaped. */
  path: string;
  query?: Record<string, string | number | undefined>;
  /** Makes it a POST. */
  body?: object;
  /** Default: three for a GET. A POST is repeated only after a 429, unless this says that repeating is harmless. */
  retries?: number;
}

/** A failed call. `outcome` tells whether the service may have acted on it, or (`pending`) may yet do so. */
export class CallFailure extends TriangleError {
  readonly outcome: 'refused' | 'unknown' | 'pending';
  readonly retryAfterMs: number;

  constructor(code: string, message: string, outcome: CallFailure['outcome'], retryAfterMs = 0) {
    super(code, redact(message));
    this.outcome = outcome;
    this.retryAfterMs = retryAfterMs;
  }
}

/** One call under the retry rules. Every text in the reply is redacted, except those that must stay exact. */
export async function call<S extends z.ZodType>(
  connection: Connection,
  request: Request,
  schema: S,
): Promise<z.output<S>> {
  try {
    return await withRetries(connection, request, schema);
  } catch (error) {
    if (!connection.isClosed || !(error instanceof CallFailure) || error.code === 'too_large') throw error;
    // A failure's last sentence is advice, such as to try again. That is cut, since the service will not come back.
    throw failedRead(error.message.replace(/(?<=^.*\.) [A-Z][^(]*$/, ''));
  }
}

async function withRetries<S extends z.ZodType>(connection: Connection, request: Request, schema: S) {
  const deadline = Date.now() + connection.timeoutMs;
  const isRepeatable = !request.body || request.retries !== undefined;
  for (let retry = 0; ; retry++) {
    try {
      return parseReply(await exchange(connection, request), schema);
    } catch (error) {
      if (!(error instanceof CallFailure) || retry >= (request.retries ?? RETRIES)) throw error;
      const mayRetry = error.retryAfterMs > 0 || (isRepeatable && error.code === 'unavailable');
      const pauseMs = Math.max(error.retryAfterMs, connection.pauseMs * 2 ** retry * (0.5 + Math.random() / 2));
      if (!mayRetry || Date.now() + pauseMs > deadline) throw error;
      await sleep(pauseMs, undefined, { signal: connection.signal });
    }
  }
}

async function exchange({ baseUrl, proxy, apiKey, timeoutMs, signal }: Connection, request: Request): Promise<string> {
  const url = new URL(`${baseUrl}/${request.path}`);
  for (const [name, value] of Object.entries(request.query ?? {})) if (value) url.searchParams.set(name, `${value}`);
  const route = await openRoute(proxy);
  signal.throwIfAborted();
  const ending = withDeadline(signal, timeoutMs);
  try {
    const response = await route.fetch(url, {
      method: request.body ? 'POST' : 'GET',
      headers: { 'x-goog-api-key': apiKey, ...(request.body && { 'content-type': 'application/json' }) },
      body: request.body && JSON.stringify(request.body),
      // Following a redirect would take the key's header along to any host.
      redirect: 'manual',
      signal: ending,
    });
    const text = await readCapped(response);
    if (response.ok) return text;
    throw refusal(response, text, request);
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof CallFailure) throw error;
    if (ending.aborted) {
      const problem = `Jules did not answer within ${timeoutMs / 1000} s. Try again, or raise JULES_TIMEOUT_SEC.`;
      throw new CallFailure('unavailable', problem, 'pending');
    }
    throw unreachable(error, url, proxy);
  } finally {
    await route.close();
  }
}

function unreachable(error: unknown, { origin }: URL, proxy: ProxySetting | undefined): CallFailure {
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
  const problem = `Jules could not be reached at ${origin} (${said}). ${advice}.`;
  return new CallFailure('unavailable', problem, wasNotSent ? 'refused' : 'unknown');
}

async function readCapped({ body }: Reply): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    if (bytes > MAX_REPLY_BYTES) {
      const problem = `A reply from Jules is over ${formatBytes(MAX_REPLY_BYTES)}. Open the session in the browser.`;
      throw new CallFailure('too_large', problem, 'unknown');
    }
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

function parseReply<S extends z.ZodType>(text: string, schema: S): z.output<S> {
  let problem = 'it is not JSON';
  try {
    const result = schema.safeParse(JSON.parse(text.trim() || '{}', clean));
    if (result.success) return result.data;
    problem = describeIssues(result.error);
  } catch {
    // The parser's own message would quote the reply.
  }
  const message = `The reply from Jules cannot be read (${problem}). Check JULES_BASE_URL and try again.`;
  throw new CallFailure('unavailable', message, 'unknown');
}

function clean(key: string, value: unknown): unknown {
  if (value === null) return undefined;
  return typeof value === 'string' && !EXACT_FIELDS.includes(key) ? redact(value) : value;
}

function refusal({ status, headers }: Reply, text: string, { path, body }: Request): CallFailure {
  const error = errorSchema.safeParse(tryParseJson(text)).data?.error;
  const violations = (error?.details ?? []).flatMap((detail) => detail.fieldViolations ?? []);
  const words = [error?.message, ...violations.map(({ field = '', description = '' }) => `${field}: ${description}`)];
  const said = clip(oneLine(redact(`HTTP ${status} ${words.join(' ')}`)), 1000);
  const refused = (code: string, message: string, waitMs = 0) => new CallFailure(code, message, 'refused', waitMs);

  if (status >= 500 || status === 408) {
    return new CallFailure('unavailable', `Jules is unavailable (${said}). Try again later.`, 'unknown');
  }
  if (status < 400) {
    const problem = `Jules answered with a redirect (HTTP ${status}), which is never followed. Check JULES_BASE_URL.`;
    return refused('invalid_setting', problem);
  }
  if (status === 401 || status === 403 || /API key/i.test(error?.message ?? '')) {
    return refused('auth', `Jules refused the key (${said}). Check JULES_API_KEY.`);
  }
  if (status === 429) {
    const waitMs = Math.max(Number(headers.get('retry-after')) * 1000 || 0, 1);
    return refused(body ? 'quota' : 'unavailable', `Jules is limiting requests (${said}). Try again later.`, waitMs);
  }
  if (status === 404)
    return refused('not_found', `Jules found nothing for ${clip(path, 200)} (${said}). Check the name.`);
  if (error?.status !== 'FAILED_PRECONDITION') {
    return refused('jules_rejected', `Jules rejected the request (${said}). Correct it and try again.`);
  }
  return path === 'sessions'
    ? refused('quota', `Jules is probably at capacity (${said}). Let a session finish, or wait for the daily limit.`)
    : refused('wrong_state', `The session's state does not allow that (${said}). Look at the session again.`);
}
