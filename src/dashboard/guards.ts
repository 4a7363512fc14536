import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { TriangleError } from '../base/errors.ts';
import { sha256 } from '../base/text.ts';

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // With no policy allowed, every way of turning a string into markup throws.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

export const SECURITY_HEADERS = {
  'content-security-policy': POLICY.join('; '),
  'cache-control': 'no-store',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
};

/**
 * The request's address, if it was made to us by name and from our own page. A site that points its own name at
 * loopback arrives with that name as Host; one that merely calls us arrives with its own Origin.
 */
export function requireOwnOrigin({ headers, socket, url = '/' }: IncomingMessage): URL {
  const own = ['127.0.0.1', 'localhost']
    .map((name) => new URL(`http://${name}:${socket.localPort}`))
    .find(({ host }) => host === headers.host?.toLowerCase());
  if (!own || !url.startsWith('/') || (headers.origin !== undefined && headers.origin !== own.origin)) {
    throw new TriangleError('forbidden', 'This Host or Origin is refused. Open the address that was printed.');
  }
  return new URL(own.origin + url);
}

/** A header and no cookie, since a browser would send a cookie to every other port of this machine too. */
export function requireToken({ headers }: IncomingMessage, token: string): void {
  const digest = (text: string) => Buffer.from(sha256(text));
  const given = /^Bearer (\S+)$/i.exec(headers.authorization ?? '')?.[1] ?? '';
  if (timingSafeEqual(digest(given), digest(token))) return;
  throw new TriangleError(
    'unauthorized',
    'The token is missing or from another run. Open the whole address that `dev-triangle ui` printed.',
  );
}
