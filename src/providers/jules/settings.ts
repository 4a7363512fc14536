import { TriangleError } from '../../base/errors.ts';
import type { Env } from '../../base/home.ts';
import { numberSetting } from '../../base/number-setting.ts';
import { registerSecrets } from '../../base/redact.ts';
import { type ProxySetting, readProxy } from './proxy.ts';

const DEFAULT_BASE_URL = 'https://jules.googleapis.com/v1alpha';
export const MISSING_KEY =
  'JULES_API_KEY is not set. Create a key at https://jules.google.com/settings and set it where the server starts.';

export interface Settings {
  apiKey: string;
  baseUrl: string;
  proxy: ProxySetting | undefined;
  timeoutMs: number;
  /** The first pause of every retry. Later ones double it. */
  pauseMs: number;
}

export function readSettings(env: Env): Settings {
  const apiKey = env.JULES_API_KEY?.trim();
  if (!apiKey) throw new TriangleError('auth', MISSING_KEY);
  registerSecrets([apiKey]);
  if (!/^[!-~]+$/.test(apiKey)) {
    throw new TriangleError('auth', 'JULES_API_KEY holds a space or a character that no key has. Copy the key again.');
  }
  const baseUrl = checkedBaseUrl(env.JULES_BASE_URL?.trim() || DEFAULT_BASE_URL);
  return {
    apiKey,
    baseUrl,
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
  throw new TriangleError('invalid_setting', `JULES_BASE_URL must look like ${DEFAULT_BASE_URL}. Correct or unset it.`);
}
