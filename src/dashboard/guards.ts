import { timingSafeEqual } from 'node:crypto';
import type { HttpBindings } from '@hono/node-server';
import type { MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { TriangleError } from '../base/errors.ts';
import { formatBytes, sha256 } from '../base/text.ts';

/** Room for the longest reply in any script. */
const MAX_BODY_BYTES = 2 ** 20;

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
 * Admits only what was asked of us by name and from our own page. A site that points its own name at loopback
 * arrives with that name as Host; one that merely calls us arrives with its own Origin.
 */
export const requireOwnOrigin: MiddlewareHandler<{ Bindings: HttpBindings }> = ({ env }, next) => {
  const { headers, socket, url = '/' } = env.incoming;
  const own = ['127.0.0.1', 'localhost']
    .map((name) => new URL(`http://${name}:${socket.localPort}`))
    .find(({ host }) => host === headers.host?.toLowerCase());
  if (own && url.startsWith('/') && (headers.origin ?? own.origin) === own.origin) return next();
  throw new TriangleError('forbidden', 'This Host or Origin is refused. Open the address that was printed.');
};

/** A header and no cookie, since a browser would send a cookie to every other port of this machine too. */
export function requireToken(token: string): MiddlewareHandler {
  const digest = (text: string) => Buffer.from(sha256(text));
  return ({ req }, next) => {
    const given = /^Bearer (\S+)$/i.exec(req.header('authorization') ?? '')?.[1] ?? '';
    if (timingSafeEqual(digest(given), digest(token))) return next();
    throw new TriangleError(
      'unauthorized',
      'The token is missing or from another run. Open the whole address that `dev-triangle ui` printed.',
    );
  };
}

/** Only a POST's body is read. Looking for one in any other request would build a whole `Request`, which is slow to be freed. */
export const limitBody: MiddlewareHandler = (context, next) =>
  context.req.method === 'POST' ? refuseLongBody(context, next) : next();

const refuseLongBody = bodyLimit({
  maxSize: MAX_BODY_BYTES,
  onError() {
    throw new TriangleError('too_large', `The body is over the limit of ${formatBytes(MAX_BODY_BYTES)}. Send less.`);
  },
});
