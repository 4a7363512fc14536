import { parseEnv } from 'node:util';
import { readText } from '../base/files.ts';
import { isSecretName, registerSecrets } from '../base/redact.ts';
import { isEnvFile } from '../system/secret-rules.ts';

const MAX_SETTINGS_BYTES = 2 ** 20;

/** From here on, this process knows the secrets in a file that a suite copies. */
export async function learnSecrets(file: string, bytes: number): Promise<void> {
  if (bytes <= MAX_SETTINGS_BYTES) hideValues(file, (await readText(file, MAX_SETTINGS_BYTES)) ?? '');
}

/** Every value of an env file, and those with a telling name in any other. */
function hideValues(path: string, text: string): void {
  const pairs = [...text.matchAll(/(?<![\w-])([\w-]{1,100})["']? ?[:=] ?["']?([^\s"',]{8,})/g)];
  registerSecrets(pairs.flatMap(([, key = '', value]) => (isSecretName(toSnakeCase(key)) ? [value] : [])));
  if (!isEnvFile(path)) return;
  // Logs are redacted a few lines at a time, and a program may print a value unparsed.
  const values = Object.values(parseEnv(text)).flatMap((value) => String(value).split('\n'));
  registerSecrets([...values, ...[...text.matchAll(/^[\w \t]+=(.+)$/gm)].map(([, raw]) => raw?.trim())]);
}

function toSnakeCase(key: string): string {
  return key.replace(/(?<=[a-z])(?=[A-Z])|-/g, '_');
}
