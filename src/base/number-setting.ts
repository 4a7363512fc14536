import { TriangleError } from './errors.ts';
import type { Env } from './home.ts';

/** What a variable holds. A client may pass on its reference to one that is not set, which counts as nothing. */
export function textSetting(env: Env, name: string): string | undefined {
  const written = env[name]?.trim();
  return written?.startsWith('$') ? undefined : written;
}

/** The number above 0 that a variable holds, or nothing where it is not set. */
export function numberSetting(env: Env, name: string, unit: string, max?: number): number | undefined {
  const written = textSetting(env, name);
  if (!written) return undefined;
  const value = Number(written);
  if (value > 0 && value <= (max ?? value)) return value;
  const range = max === undefined ? 'above 0' : `above 0, at most ${max}`;
  throw new TriangleError(
    'invalid_setting',
    `${name} must be a number of ${unit} ${range}. Correct or unset it, and restart any client that has it.`,
  );
}
