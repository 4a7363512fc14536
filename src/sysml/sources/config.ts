import { join } from 'node:path';
import * as z from 'zod';
import { checkConfig, invalidConfig } from '../../base/config.ts';
import { messageOf } from '../../base/errors.ts';
import { name } from '../../base/validate.ts';
import { LIMITS } from '../limits.ts';
import { CONFIG_FILE, type Tree } from './tree.ts';

const MAX_CONFIG_CHARS = 2 ** 20;

/** Other tools keep their settings in the same file, so unknown keys are theirs. */
const configSchema = z.looseObject({
  model_dir: name().nullish(),
  model_files: z.union([z.array(name()).max(LIMITS.files), name()]).nullish(),
  library: z.union([z.array(name()).max(50), name()]).nullish(),
});

export type ModelConfig = z.output<typeof configSchema>;

/** config.yaml is a common name. One that has none of our keys is not ours to find fault with. */
export function isModelConfig(text: string): boolean {
  return /^[\s{]{0,40}["']?(model[_ -]?(dir|files)|library)["']?\s*:/im.test(text);
}

export async function readConfig({ folder, files }: Tree): Promise<ModelConfig> {
  const text = files.get(CONFIG_FILE) ?? '';
  if (!isModelConfig(text)) return {};
  const source = { where: join(folder, CONFIG_FILE), code: 'invalid_config' };
  const invalid = (problem: string) => invalidConfig(source, problem);
  if (text.length > MAX_CONFIG_CHARS) throw invalid('it is larger than 1 MiB');
  const { parse } = await import('yaml');
  let value: unknown;
  try {
    // YAML forbids indenting tabs and pasted no-break spaces, which can mean only one thing here.
    const spaced = text
      .replace(/\r\n?/g, '\n')
      .replace(/(?<=^|[:\s-])\u00a0/gm, ' ')
      .replace(/^\t+/gm, (tabs) => '  '.repeat(tabs.length));
    value = parse(spaced, { logLevel: 'error' });
  } catch (error) {
    throw invalid(messageOf(error).replace(/:?\n.*/s, ''));
  }
  return checkConfig(configSchema, value, source);
}
