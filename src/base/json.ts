import { readFile } from 'node:fs/promises';
import type { Node, ParseError } from 'jsonc-parser';
import type * as z from 'zod';
import { TriangleError } from './errors.ts';
import { ifExists } from './files.ts';

/**
 * JSON as people write it: comments and trailing commas are fine. Anything else that is wrong, a key given twice
 * included, throws `invalid_json` with a message of the form "line 3, column 7: ...", for the caller to complete.
 */
export async function parseJsonWithComments(text: string): Promise<unknown> {
  const { parseTree, getNodeValue, printParseErrorCode } = await import('jsonc-parser');
  const errors: ParseError[] = [];
  let tree: Node | undefined;
  try {
    tree = parseTree(text, errors, { allowTrailingComma: true });
  } catch {
    throw problemAt(text, 0, 'nested too deeply');
  }
  const [error] = errors;
  if (!tree && text.trim() === '') throw problemAt(text, 0, 'the file is empty');
  if (error) {
    const words = printParseErrorCode(error.error).replace(/(?<=.)(?=[A-Z])/g, ' ');
    throw problemAt(text, error.offset, words.toLowerCase());
  }
  if (!tree) throw problemAt(text, 0, 'value expected');
  const repeated = findRepeatedKey(tree);
  if (repeated) throw problemAt(text, repeated.offset, `the key ${JSON.stringify(repeated.value)} is given twice`);
  return JSON.parse(JSON.stringify(getNodeValue(tree)));
}

/** The value of a line of JSON, or undefined when it is something else. */
export function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/**
 * Reads back a JSON file that we wrote. One that is missing, was cut short by a crash or does not fit `schema` gives
 * undefined, so this is not for a file that people edit, who need to hear what is wrong with it.
 */
export async function readStored<T>(path: string, schema: z.ZodType<T>): Promise<T | undefined> {
  const text = await ifExists(readFile(path, 'utf8'));
  return text === undefined ? undefined : schema.safeParse(tryParseJson(text)).data;
}

function findRepeatedKey(node: Node): Node | undefined {
  const seen = new Set<unknown>();
  for (const child of node.children ?? []) {
    const key = child.type === 'property' ? child.children?.[0] : undefined;
    if (key && seen.has(key.value)) return key;
    if (key) seen.add(key.value);
    const nested = findRepeatedKey(child);
    if (nested) return nested;
  }
  return undefined;
}

function problemAt(text: string, offset: number, problem: string): TriangleError {
  const lines = text.slice(0, offset).split(/\r\n|\r|\n/);
  return new TriangleError(
    'invalid_json',
    `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}: ${problem}`,
  );
}
