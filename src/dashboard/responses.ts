import { explain, INTERNAL_ERROR } from '../base/errors.ts';
import { redactDeep } from '../base/redact.ts';
import type { Runtime } from '../system/runtime.ts';
import { SECURITY_HEADERS } from './guards.ts';
import { PAGE_TERMS } from './terms.ts';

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

/** Every response is made here, so that none lacks the security headers. */
export function respond(type: string, body: string, status = 200): Response {
  return new Response(body, { status, headers: { ...SECURITY_HEADERS, 'content-type': type } });
}

export function json(value: object, status?: number): Response {
  return respond('application/json; charset=utf-8', JSON.stringify(redactDeep(value)), status);
}

export function failure(runtime: Runtime, thrown: unknown): Response {
  const { code, messageIn, details } = explain(thrown);
  if (code === INTERNAL_ERROR) runtime.logDefect(thrown);
  return json({ ...details, error: messageIn(PAGE_TERMS), code }, STATUS_OF_CODE[code] ?? 409);
}
