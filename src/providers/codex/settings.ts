import { join } from 'node:path';
import * as z from 'zod';
import { messageOf, TriangleError } from '../../base/errors.ts';
import { readText } from '../../base/files.ts';
import type { Env } from '../../base/home.ts';
import { isRecord } from '../../base/validate.ts';
import { userHome } from '../program.ts';

const MAX_CONFIG_BYTES = 4 * 2 ** 20;

/** Which model to ask, where the sign-in is kept, and what the user has opted out of. None grants a permission. */
const CARRIED_OVER = [
  ...['model', 'model_provider', 'model_reasoning_effort', 'service_tier', 'openai_base_url', 'chatgpt_base_url'],
  ...['cli_auth_credentials_store', 'forced_login_method', 'forced_chatgpt_workspace_id'],
  ...['analytics', 'feedback', 'check_for_update_on_startup', 'windows'],
];

/** These can hold a secret, which a command line would show to every user of the machine. */
const LEFT_OUT = ['experimental_bearer_token', 'http_headers'];

const endpointSchema = z.looseObject({ env_key: z.string().optional(), requires_openai_auth: z.boolean().optional() });

export function codexHome(env: Env): string {
  return env.CODEX_HOME || join(userHome(env), '.codex');
}

/** The part of the user's config.toml that a run cannot do without, and the custom endpoint that it selects. */
export async function modelSettings(env: Env) {
  const all = await readConfig(join(codexHome(env), 'config.toml'));
  const settings = Object.fromEntries(Object.entries(all).filter(([key]) => CARRIED_OVER.includes(key)));
  const chosen = String(all.model_provider);
  const endpoint = endpointSchema.safeParse(isRecord(all.model_providers) && all.model_providers[chosen]).data;
  if (endpoint) {
    const harmless = Object.entries(endpoint).filter(([key]) => !LEFT_OUT.includes(key));
    settings.model_providers = { [chosen]: Object.fromEntries(harmless) };
  }
  return { settings, endpoint };
}

export function configFlags(settings: Record<string, unknown>): string[] {
  return Object.entries(settings).flatMap(([key, value]) => ['-c', `${key}=${inlineToml(value)}`]);
}

async function readConfig(path: string): Promise<Record<string, unknown>> {
  const text = await readText(path, MAX_CONFIG_BYTES);
  if (!text) return {};
  const { parse, TomlError } = await import('smol-toml');
  try {
    return parse(text, { integersAsBigInt: 'asNeeded' });
  } catch (error) {
    // The rest of the message quotes the file.
    const [problem] = messageOf(error).split('\n');
    const place = error instanceof TomlError ? `${path}, line ${error.line},` : path;
    throw new TriangleError('invalid_config', `${place} cannot be read (${problem}). Correct it and try again.`);
  }
}

function inlineToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inlineToml).join(',')}]`;
  if (!isRecord(value)) return typeof value === 'string' ? JSON.stringify(value) : String(value);
  const pairs = Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}=${inlineToml(item)}`);
  return `{${pairs.join(',')}}`;
}
