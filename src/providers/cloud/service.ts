import { setTimeout as sleep } from 'node:timers/promises';
import { TriangleError } from '../../base/errors.ts';
import type { Env } from '../../base/home.ts';
import { numberSetting, textSetting } from '../../base/number-setting.ts';
import { registerSecrets } from '../../base/redact.ts';
import type { ProviderBase } from '../contract.ts';
import { type ProxySetting, readProxy } from './proxy.ts';

const DETECT_TIMEOUT_MS = 15_000;

/** What sets one vendor's HTTP API apart from another's. */
export interface Service {
  /** As messages name it. */
  name: string;
  variables: { key: string; url: string; timeout: string; poll: string };
  defaultUrl: string;
  headers(apiKey: string): Record<string, string>;
  /** Fields of its replies that are not redacted, because they must stay exact. */
  exactFields: readonly string[];
  /** The service's own code and words in the body of a failed reply. */
  readError(body: unknown): { code?: string; message?: string };
  /** Our code and message for a refusal, where its HTTP status does not tell enough. */
  explain?(refusal: Refusal): [code: string, message: string] | undefined;
}

interface Refusal {
  status: number;
  code?: string;
  /** The status and the service's words, fit to be quoted. */
  said: string;
  path: string;
}

export interface Connection {
  service: Service;
  apiKey: string;
  baseUrl: string;
  proxy: ProxySetting | undefined;
  timeoutMs: number;
  /** The first pause of every retry. Later ones double it. */
  pauseMs: number;
  signal: AbortSignal;
}

export function connect(service: Service, env: Env, signal: AbortSignal): Connection {
  const { key, timeout } = service.variables;
  const apiKey = textSetting(env, key);
  if (!apiKey) throw new TriangleError('auth', missingKey(service));
  registerSecrets([apiKey]);
  if (!/^[!-~]+$/.test(apiKey)) {
    throw new TriangleError('auth', `${key} holds a space or a character that no key has. Copy the key again.`);
  }
  const baseUrl = baseUrlOf(service, env);
  return {
    service,
    apiKey,
    baseUrl,
    proxy: readProxy(env, baseUrl),
    timeoutMs: Math.ceil((numberSetting(env, timeout, 'seconds', 3600) ?? 60) * 1000),
    pauseMs: Math.min(pollOverrideMs(service, env) ?? 1000, 1000),
    signal,
  };
}

/** The part of a provider that is the same for every service with an API key. `probe` is a read that costs nothing. */
export function reachedByKey(service: Service, probe: (connection: Connection) => Promise<unknown>): ProviderBase {
  const { key, ...settings } = service.variables;
  return {
    keys: [key],
    settings: Object.values(settings),
    missing: async (_config, env) => (textSetting(env, key) ? undefined : missingKey(service)),
    async detect(_config, { env }) {
      try {
        const connection = connect(service, env, new AbortController().signal);
        await probe({ ...connection, timeoutMs: Math.min(connection.timeoutMs, DETECT_TIMEOUT_MS) });
        return { ready: true, signedIn: true };
      } catch (error) {
        if (!(error instanceof TriangleError)) throw error;
        return { ready: false, signedIn: error.code === 'auth' ? false : undefined, problem: error.message };
      }
    },
  };
}

export function pollOverrideMs({ variables }: Service, env: Env): number | undefined {
  return numberSetting(env, variables.poll, 'milliseconds', 3_600_000);
}

/** Waits twice as long at each step. */
export function pause({ pauseMs, signal }: Connection, step: number): Promise<void> {
  return sleep(pauseMs * 2 ** step, undefined, { signal });
}

function missingKey({ variables }: Service): string {
  return `${variables.key} is not set. Set it where the server starts.`;
}

function baseUrlOf({ variables, defaultUrl }: Service, env: Env): string {
  const url = URL.parse(textSetting(env, variables.url) || defaultUrl);
  if (url && /^https?:$/.test(url.protocol) && url.href === url.origin + url.pathname) {
    return url.href.replace(/\/+$/, '');
  }
  const form = defaultUrl.replace(/(?<=\/\/)[^/]+/, 'HOST');
  throw new TriangleError('invalid_setting', `${variables.url} must look like ${form}. Correct it.`);
}
