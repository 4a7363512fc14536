import { TriangleError } from '../../base/errors.ts';
import type { Env } from '../../base/home.ts';
import { numberSetting } from '../../base/number-setting.ts';
import { registerSecrets } from '../../base/redact.ts';
import { type ProxySetting, readProxy } from './proxy.ts';
import { failedRead, GOOGLE_BASE_URL, isGoogle } from './shutdown.ts';

export const MISSING_KEY = 'JULES_API_KEY is not set. Set it where the server starts.';

export interface Settings {
  apiKey: string;
  baseUrl: string;
  /** The address is Google's own, where the service has shut down. */
  isClosed: boolean;
  proxy: ProxySetting | undefined;
  timeoutMs: number;
  /** The first pause of every retry. Later ones double it. */
  pauseMs: number;
}

export function readSettings(env: Env): Settings {
  const apiKey = env.JULES_API_KEY?.trim();
  const isClosed = isGoogle(env);
  if (!apiKey) throw isClosed ? failedRead('JULES_API_KEY is not set.') : new TriangleError('auth', MISSING_KEY);
  registerSecrets([apiKey]);
  if (!/^[!-~]+$/.test(apiKey)) {
    throw new TriangleError('auth', 'JULES_API_KEY holds a space or a character that no key has. Copy the key again.');
  }
  const baseUrl = checkedBaseUrl(env.JULES_BASE_URL?.trim() || GOOGLE_BASE_URL);
  return {
    apiKey,
    baseUrl,
    isClosed,
    proxy: readProxy(env, baseUrl),
    timeoutMs: Math.ceil((numberSetting(env, 'JULES_TIMEOUT_SEC', 'seconds', 3600) ?? 60) * 1000),
    pauseMs: Math.min(pollOverrideMs(env) ?? 1000, 1000),
  };
}

export function pollOverrideMs(env: Env): number | undefined {
  return numberSetting(env, 'JULES_POLL_MS', 'milliseconds', 3_600_000);
}

function checkedBaseUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && url.href === url.origin + url.pathname) {
    return url.href.replace(/\/+$/, '');
  }
  throw new TriangleError('invalid_setting', 'JULES_BASE_URL must look like https://HOST/v1alpha. Correct it.');
}
