import { TriangleError } from '../../base/errors.ts';
import type { Env } from '../../base/home.ts';
import { registerSecrets } from '../../base/redact.ts';

const FOR_HTTP = ['http_proxy', 'HTTP_PROXY'];
const FOR_HTTPS = ['https_proxy', 'HTTPS_PROXY', ...FOR_HTTP];

export interface ProxySetting {
  /** Messages name the variable, since its value may hold a password. */
  variable: string;
  url: string;
  noProxy: string;
}

/** The way to the service for one request. */
export interface Route {
  fetch(url: URL, init: Sending): Promise<Reply>;
  close(): Promise<void>;
}

interface Sending {
  method: string;
  headers: Record<string, string>;
  body: string | ArrayBuffer | undefined;
  redirect: 'manual';
  signal: AbortSignal;
}

export interface Reply {
  ok: boolean;
  status: number;
  headers: { get(name: string): string | null };
  body: AsyncIterable<Uint8Array> | null;
}

/** The proxy that the environment names for addresses like `baseUrl`. */
export function readProxy(env: Env, baseUrl: string): ProxySetting | undefined {
  const variable = (baseUrl.startsWith('https:') ? FOR_HTTPS : FOR_HTTP).find((name) => env[name]?.trim());
  const written = variable && env[variable]?.trim();
  if (!variable || !written) return undefined;
  const url = URL.parse(written.includes('://') ? written : `http://${written}`);
  const login = url && decoded(`${url.username}:${url.password}`);
  // A "/", "?" or "#" in a password ends the host early, and the user's name would be taken for it.
  if (!url || !login || !/^https?:$/.test(url.protocol) || url.pathname + url.search + url.hash !== '/') {
    // The form is given in words, since redaction would mask USER:PASSWORD in a sample address.
    const form = 'http://HOST:PORT, with any USER:PASSWORD@ before the host and the password percent-encoded';
    throw new TriangleError('invalid_setting', `${variable} must look like ${form}. Correct or unset it.`);
  }
  if (url.password) registerSecrets([url.password, decoded(url.password), Buffer.from(login).toString('base64')]);
  return { variable, url: url.href, noProxy: (env.no_proxy || env.NO_PROXY || '').trim() };
}

/** Node's own fetch knows no proxy. The library that does is large, so only those who have one load it. */
export async function openRoute(proxy: ProxySetting | undefined): Promise<Route> {
  if (!proxy) return { fetch, close: async () => {} };
  const undici = await import('undici');
  const { url, noProxy } = proxy;
  const dispatcher = new undici.EnvHttpProxyAgent({ httpProxy: url, httpsProxy: url, noProxy });
  return {
    fetch: (target, init) => undici.fetch(target, { ...init, dispatcher }),
    // An aborted request leaves a tunnel that is still being opened, which would keep the process alive.
    close: () => dispatcher.destroy(),
  };
}

/** The status with which the proxy declined to open a tunnel, if that is what `cause` says. */
export function tunnelRefusal(cause: string): number | undefined {
  const [, status] = /^Proxy response \((\d+)\)/.exec(cause) ?? [];
  return status ? Number(status) : undefined;
}

function decoded(text: string): string | undefined {
  try {
    return decodeURIComponent(text);
  } catch {
    return undefined;
  }
}
