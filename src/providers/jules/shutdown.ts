import { TriangleError } from '../../base/errors.ts';
import type { Env } from '../../base/home.ts';

export const GOOGLE_BASE_URL = 'https://jules.googleapis.com/v1alpha';

const SHUTDOWN = 'Google has closed Jules: it has taken no work since 2026-11-11, and its last day is 2026-12-31.';

/** Whether the API in use is Google's own. Any other address may still serve it. */
export function isGoogle(env: Env): boolean {
  const host = URL.parse(env.JULES_BASE_URL?.trim() || GOOGLE_BASE_URL)?.hostname;
  return host?.replace(/\.$/, '') === new URL(GOOGLE_BASE_URL).hostname;
}

/** The error for any call that would start work at Google's closed service. Undefined for another address. */
export function shutdownRefusal(env: Env): TriangleError | undefined {
  if (!isGoogle(env)) return undefined;
  const first = env.DEV_TRIANGLE_PROFILE ? 'unset DEV_TRIANGLE_PROFILE and ' : '';
  return new TriangleError('service_closed', `${SHUTDOWN} To change the worker, ${first}run \`dev-triangle setup\`.`);
}

export function refuseIfShutDown(env: Env): void {
  const refusal = shutdownRefusal(env);
  if (refusal) throw refusal;
}

/** `cause` is what went wrong, and has to come without advice: no key or retry brings the service back. */
export function failedRead(cause: string): TriangleError {
  const kept = 'Patches that were saved earlier are still in the home folder.';
  return new TriangleError('service_closed', `${SHUTDOWN} This read failed too: ${cause} ${kept}`);
}
