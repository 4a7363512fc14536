import type { IncomingMessage } from 'node:http';
import { TriangleError } from '../base/errors.ts';
import { tryParseJson } from '../base/json.ts';
import { formatBytes } from '../base/text.ts';
import { isRecord } from '../base/validate.ts';

/** Room for the longest reply in any script. */
const MAX_BODY_BYTES = 2 ** 20;

/** The query of a GET, or the JSON body of a POST. */
export async function argumentsOf(request: IncomingMessage, url: URL): Promise<Record<string, unknown>> {
  if (request.method !== 'POST') return Object.fromEntries(url.searchParams);
  const text = await readBody(request);
  const body = text === '' ? {} : tryParseJson(text);
  if (isRecord(body)) return body;
  throw new TriangleError('invalid_arguments', 'The body is not a JSON object. Send one, or no body.');
}

async function readBody(request: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  // Destroying the request would close the connection before the caller has heard why.
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    bytes += chunk.length;
    if (bytes > MAX_BODY_BYTES) break;
    chunks.push(chunk);
  }
  if (bytes <= MAX_BODY_BYTES) return Buffer.concat(chunks).toString();
  request.resume();
  throw new TriangleError('too_large', `The body is over the limit of ${formatBytes(MAX_BODY_BYTES)}. Send less.`);
}
