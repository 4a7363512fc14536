import { join } from 'node:path';
import * as z from 'zod';
import { checkConfig, invalidConfig } from '../base/config.ts';
import { messageOf } from '../base/errors.ts';
import { readText } from '../base/files.ts';
import { isRecord } from '../base/validate.ts';
import { fold } from './model.ts';

const MAX_BYTES = 256 * 1024;
const NAMES = ['sentinel.yml', 'sentinel.yaml', 'config/sentinel.yml', 'config/sentinel.yaml'];

const text = z.string().trim().min(1).max(2000);
const flag = z.stringbool();
const count = z.coerce.number().int().min(1).max(10_000);
const texts = z.preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(text).max(200));
const byName = <S extends z.ZodType>(schema: S) => z.record(z.string().max(200), schema);
const settings = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape).partial();

const NAMING_STYLES = ['any', 'kebab-case', 'snake_case', 'camelCase', 'PascalCase'] as const;
export type NamingStyle = (typeof NAMING_STYLES)[number];

/** `validators` are suites of `.dev-triangle/verify.json`. */
const template = z.strictObject({ name: text, description: text, steps: texts, artifacts: texts, validators: texts });
export type Template = Partial<z.infer<typeof template>>;

const general = settings({ max_line_length: count, indent_size: count, use_tabs: flag, trailing_commas: flag });
export type GeneralRules = z.infer<typeof general>;

/** Strict wherever a misspelt key could open a gate. Elsewhere, existing files have keys that mean nothing to us. */
const sentinelSchema = z
  .strictObject({
    phase_templates: byName(template.partial()),
    validators: byName(texts),
    conventions: settings({
      phase_files: settings({ pattern: text.regex(/\{(name|id)\}/, 'must contain {name} or {id}'), location: text }),
      phases_index: settings({ file: text, location: text }),
      naming: settings({ phase_names: z.enum(NAMING_STYLES), branch_names: text }),
    }),
    environments: byName(settings({ base_path: text, auto_commit: flag, verbose_logging: flag })),
    coding_standards: settings({
      languages: byName(settings({ formatter: texts, linter: texts, style_guide: text })),
      general,
    }),
    version: z.unknown(),
    project_defaults: z.unknown(),
    ci_cd: z.unknown(),
  })
  .partial();

/** `unusedKeys` were accepted but do nothing. */
export type Sentinel = z.infer<typeof sentinelSchema> & { path?: string; unusedKeys?: string[] };

/** The sentinel.yml of a folder, if it has one. */
export async function findSentinel(folder: string): Promise<Sentinel | undefined> {
  for (const name of NAMES) {
    const sentinel = await readSentinel(join(folder, name));
    if (sentinel) return sentinel;
  }
  return undefined;
}

export async function readSentinel(path: string): Promise<Sentinel | undefined> {
  const source = await readText(path, MAX_BYTES);
  if (source === undefined) return undefined;
  const value = withoutBlanks(await parseYaml(source, path)) ?? {};
  const kept = checkConfig(sentinelSchema, value, { where: path, code: 'invalid_config' });
  return { ...kept, path, unusedKeys: droppedKeys(value, kept) };
}

/** By language. */
export function styleGuides(sentinel: Sentinel): Record<string, string> {
  const standards = Object.entries(sentinel.coding_standards?.languages ?? {});
  return Object.fromEntries(standards.flatMap(([name, { style_guide }]) => (style_guide ? [[name, style_guide]] : [])));
}

/** As dotted paths. A key that is kept may have been respelt. */
function droppedKeys(written: unknown, kept: unknown, path = ''): string[] {
  if (!isRecord(written) || !isRecord(kept)) return [];
  return Object.entries(written).flatMap(([key, value]) => {
    const known = Object.hasOwn(kept, key) ? key : Object.keys(kept).find((each) => fold(each) === fold(key));
    return known === undefined ? path + key : droppedKeys(value, kept[known], `${path}${known}.`);
  });
}

/** Every scalar stays text, so that the id `01` and the step `1.10` arrive as they were written. */
async function parseYaml(source: string, path: string): Promise<unknown> {
  const { parse } = await import('yaml');
  try {
    return parse(tidied(source), { schema: 'failsafe', merge: true, logLevel: 'error' });
  } catch (error) {
    const problem = messageOf(error).replace(/:?\n.*/s, '');
    throw invalidConfig({ where: path, code: 'invalid_config' }, problem);
  }
}

/** As pasted from a web page, or typed with tabs. Tabs mixed with spaces stay, since their width would be a guess. */
function tidied(source: string): string {
  const text = source
    .replace(/\r\n?/g, '\n')
    .replaceAll('\u00a0', ' ')
    .replace(/^```(ya?ml)?[ \t]*$/gim, '');
  return /^ +\S/m.test(text) ? text : text.replace(/^\t+/gm, (tabs) => '  '.repeat(tabs.length));
}

/** A key with nothing after it counts as left out. */
function withoutBlanks(value: unknown): unknown {
  if (typeof value === 'string') return /^(|~|null)$/i.test(value) ? undefined : value;
  if (Array.isArray(value)) return value.map(withoutBlanks).filter((item) => item !== undefined);
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).map(([key, item]) => [key, withoutBlanks(item)]);
  return Object.fromEntries(entries.filter(([, item]) => item != null));
}
