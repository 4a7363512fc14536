import * as z from 'zod';
import { messageOf, TriangleError } from './errors.ts';
import { parseJsonWithComments } from './json.ts';
import { describeIssues, isRecord } from './validate.ts';

/** Which file is being read: `where` starts the error's sentence, and `code` is the error's code. */
export interface ConfigSource {
  where: string;
  code: string;
}

/** Parses a JSON file that a person wrote. See parseJsonWithComments and checkConfig for what is forgiven. */
export async function parseJsonConfig<S extends z.ZodType>(
  schema: S,
  text: string,
  source: ConfigSource,
): Promise<z.output<S>> {
  const value = await parseJsonWithComments(text).catch((error) => {
    throw invalidConfig(source, messageOf(error));
  });
  return checkConfig(schema, value, source);
}

/** Validates settings. The schema's own keys and choices match in any case, and with or without `_` and `-`. */
export function checkConfig<S extends z.ZodType>(schema: S, value: unknown, source: ConfigSource): z.output<S> {
  const guide = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  const result = schema.safeParse(respell(value, [guide], source), { reportInput: true, error: listAllowedKeys });
  if (!result.success) throw invalidConfig(source, describeIssues(result.error));
  return result.data;
}

export function invalidConfig({ where, code }: ConfigSource, problem: string): TriangleError {
  return new TriangleError(code, `${where} is not valid: ${problem}. Correct it and try again.`);
}

const listAllowedKeys: z.core.$ZodErrorMap = (issue) =>
  issue.code === 'unrecognized_keys' && issue.inst instanceof z.ZodObject
    ? `unknown key ${issue.keys.join(', ')} (allowed: ${Object.keys(issue.inst.shape).join(', ')})`
    : undefined;

function respell(value: unknown, guides: unknown[], source: ConfigSource): unknown {
  const options = guides.flatMap(alternatives);
  if (options.length === 0) return value;
  if (typeof value === 'string') {
    return spelledAs(
      value,
      options.flatMap((option) => option.enum ?? option.const),
    );
  }
  if (Array.isArray(value)) {
    const items = options.map((option) => option.items);
    return value.map((item) => respell(item, items, source));
  }
  if (!isRecord(value)) return value;

  const knownKeys = options.flatMap(({ properties }) => Object.keys(properties ?? {}));
  const entries = new Map<string, unknown>();
  for (const [written, item] of Object.entries(value)) {
    const key = spelledAs(written, knownKeys);
    if (entries.has(key)) throw invalidConfig(source, `the key ${key} is given twice`);
    const below = options.map(
      ({ properties, additionalProperties }) => (isRecord(properties) && properties[key]) || additionalProperties,
    );
    entries.set(key, respell(item, below, source));
  }
  return Object.fromEntries(entries);
}

function alternatives(guide: unknown): Record<string, unknown>[] {
  return isRecord(guide) ? [guide, ...[guide.anyOf, guide.oneOf].flat().flatMap(alternatives)] : [];
}

function spelledAs(written: string, known: unknown[]): string {
  if (known.includes(written)) return written;
  const fold = (text: string) => text.toLowerCase().replace(/[\s_-]/g, '');
  return known.filter((each) => typeof each === 'string').find((each) => fold(each) === fold(written)) ?? written;
}
