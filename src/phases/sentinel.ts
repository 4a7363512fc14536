import { join } from 'node:path';
import * as z from 'zod';
import { checkConfig, invalidConfig } from '../base/config.ts';
import { messageOf } from '../base/errors.ts';
import { readText } from '../base/files.ts';
import { isRecord } from '../base/validate.ts';

const MAX_BYTES = 256 * 1024;
const NAMES = ['sentinel.yml', 'sentinel.yaml', 'config/sentinel.yml', 'config/sentinel.yaml'];

const text = z.string().trim().min(1).max(2000);
const flag = z.stringbool();
const count = z.coerce.number().int().min(1).max(10_000);
const texts = z.preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(text).max(200));
const byName = <S extends z.ZodType>(schema: S) => z.record(z.string().max(200), schema);

const NAMING_STYLES = ['any', 'kebab-case', 'snake_case', 'camelCase', 'PascalCase'] as const;
export type NamingStyle = (typeof NAMING_STYLES)[number];

const template = z.strictObject({ name: text, description: text, steps: texts, artifacts: texts, validators: texts });
const phaseFiles = z.looseObject({
  pattern: text.regex(/\{(name|id)\}/, 'must contain {name} or {id}'),
  location: text,
});
const phasesIndex = z.looseObject({ file: text, location: text });
const naming = z.looseObject({ phase_names: z.enum(NAMING_STYLES), branch_names: text });
const environment = z.looseObject({ base_path: text, auto_commit: flag, verbose_logging: flag });
const language = z.looseObject({ formatter: texts, linter: texts, style_guide: text });
const general = z.looseObject({ max_line_length: count, indent_size: count, use_tabs: flag, trailing_commas: flag });
const conventions = z.looseObject({
  phase_files: phaseFiles.partial(),
  phases_index: phasesIndex.partial(),
  naming: naming.partial(),
});
const standards = z.looseObject({ languages: byName(language.partial()), general: general.partial() });

/** Strict wherever a misspelt key could open a gate. Elsewhere, existing files have keys that mean nothing to us. */
const sentinelSchema = z
  .strictObject({
    phase_templates: byName(template.partial()),
    validators: byName(texts),
    conventions: conventions.partial(),
    environments: byName(environment.partial()),
    coding_standards: standards.partial(),
    version: z.unknown(),
    project_defaults: z.unknown(),
    ci_cd: z.unknown(),
  })
  .partial();

export type Sentinel = z.infer<typeof sentinelSchema> & { path?: string };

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
  return { ...checkConfig(sentinelSchema, value, { where: path, code: 'invalid_config' }), path };
}

/** By language. */
export function styleGuides(sentinel: Sentinel): Record<string, string> {
  const standards = Object.entries(sentinel.coding_standards?.languages ?? {});
  return Object.fromEntries(standards.flatMap(([name, { style_guide }]) => (style_guide ? [[name, style_guide]] : [])));
}

/** The keys that were accepted but do nothing, as dotted paths. */
export function unusedKeys({ conventions: given, environments = {}, coding_standards }: Sentinel): string[] {
  const unused = (path: string, value: object | undefined, { shape }: z.ZodObject) =>
    Object.keys(value ?? {}).flatMap((key) => (Object.hasOwn(shape, key) ? [] : `${path}.${key}`));
  return [
    unused('conventions', given, conventions),
    unused('conventions.phase_files', given?.phase_files, phaseFiles),
    unused('conventions.phases_index', given?.phases_index, phasesIndex),
    unused('conventions.naming', given?.naming, naming),
    ...Object.entries(environments).map(([name, value]) => unused(`environments.${name}`, value, environment)),
    unused('coding_standards', coding_standards, standards),
    unused('coding_standards.general', coding_standards?.general, general),
    ...Object.entries(coding_standards?.languages ?? {}).map(([name, value]) =>
      unused(`coding_standards.languages.${name}`, value, language),
    ),
  ].flat();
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
