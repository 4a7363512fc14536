import { parseEnv } from 'node:util';
import { readText } from '../../base/files.ts';
import { registerSecrets, registerVariables } from '../../base/redact.ts';
import { isSecretName } from '../../base/secret-values.ts';
import { isEnvFile } from '../../system/secret-rules.ts';

const MAX_SETTINGS_BYTES = 2 ** 20;
const PAIR = /(?<![\w-])([\w-]{1,100})["']? ?[:=] ?["']?([^\s"',]{8,})/g;

/**
 * From here on, this process knows the secrets in a file that a suite copies: every value of an env file, and those
 * with a telling name in any other.
 */
export async function learnSecrets(file: string, bytes: number): Promise<void> {
  if (bytes > MAX_SETTINGS_BYTES) return;
  const text = (await readText(file, MAX_SETTINGS_BYTES)) ?? '';
  const pairs = [...text.matchAll(PAIR)].flatMap(([, key = '', value = '']): [string, string][] =>
    isSecretName(toSnakeCase(key)) ? [[toSnakeCase(key), value]] : [],
  );
  registerSecrets(pairs.map(([, value]) => value));
  // The file may be code, where a value without a digit is most likely the name of something.
  registerVariables(pairs.filter(([, value]) => /\d/.test(value)));
  if (!isEnvFile(file)) return;
  registerVariables(Object.entries(parseEnv(text)));
  // A program may print a value unparsed.
  registerSecrets([...text.matchAll(/^[\w \t]+=(.+)$/gm)].map(([, raw]) => raw?.trim()));
}

function toSnakeCase(key: string): string {
  return key.replace(/(?<=[a-z])(?=[A-Z])|-/g, '_');
}
