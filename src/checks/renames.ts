import { posix } from 'node:path';
import type { SurveyedFile } from './survey.ts';
import { docExamples, inlineTests } from './test-content.ts';

/** From the old name of a function, type or module to its new one. */
export type Renames = ReadonlyMap<string, string>;

/** Bounds the time that comparing two versions of a test may take. */
const MAX_EDITS = 2000;

const IMPORTED = /(?<=\b(?:from|import|require|mock|include)[ (]{1,2})(?:["'][\w@~#./-]+["']|[\w.]+)/;
const STRING = /"""[\s\S]*?"""|'''[\s\S]*?'''|`(?!`)(?<!``)[^`]*`|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/;
/** A string is one token, so that no expected text is ever taken for a name. */
const TOKEN = new RegExp(`${IMPORTED.source}|${STRING.source}|[\\w$]+|\\S`, 'g');

/** What follows a keyword, an export, or the start of a line that opens a function or a method. */
const DECLARED =
  /(?<=\b(?:(?:function\*?|class|def|fn|func(?: \([^()\n]{1,80}\))?|const|let|var|type|interface|struct|enum|trait) |exports\.))[A-Za-z_$][\w$]*|\b(?<=^[\w \t*]{0,80})[A-Za-z_]\w*(?=\([^()\n]*\)[^\n;(){}]{0,80}\s?\{)|^[A-Z_]\w*(?= = )/gm;

/** Words by which a test judges, or is run at all. */
const OF_TESTING =
  /^(assert|expect|should|test|to(Be|Have|Match|Throw|Contain))|equal|^(it|describe|not|ok|skip|only|todo|throws|rejects|raises|fail|fatalf?|errorf?|true|false|if|for|while|switch|catch)$/i;

/**
 * What a change calls by another name, in the product and in its tests alike. The old name has to be gone from the
 * product and the new one new to it, or else a test would merely have been pointed at something else.
 */
export async function findRenames(files: SurveyedFile[]): Promise<Renames> {
  const sources = files.filter(({ role }) => role === 'source');
  const names = { gone: declaredOnly(sources, 'before', 'after'), fresh: declaredOnly(sources, 'after', 'before') };
  const modules = {
    gone: new Set(sources.flatMap(({ path, after }) => (after ? [] : moduleNames(path)))),
    fresh: new Set(sources.flatMap(({ path, before }) => (before ? [] : moduleNames(path)))),
  };
  const renames = new Map<string, string>();
  if (![names, modules].some(({ gone, fresh }) => gone.size > 0 && fresh.size > 0)) return renames;
  for (const [old, now] of await replacedTokens(files)) {
    const isName = names.gone.has(old) && names.fresh.has(now);
    const isModule = modules.gone.has(lastPart(old)) && modules.fresh.has(lastPart(now));
    if ((isName || isModule) && !OF_TESTING.test(old) && !OF_TESTING.test(now)) renames.set(old, now);
  }
  return renames;
}

export function withRenames(text: string, renames: Renames): string {
  return renames.size === 0 ? text : text.replace(TOKEN, (token) => renames.get(token) ?? token);
}

function declaredOnly(sources: SurveyedFile[], here: 'before' | 'after', there: 'before' | 'after'): Set<string> {
  const declared = (side: typeof here) => sources.flatMap((file) => file[side]?.text.match(DECLARED) ?? []);
  const others = new Set(declared(there));
  return new Set(declared(here).filter((name) => !others.has(name)));
}

/** What an import may call a file. */
function moduleNames(path: string): string[] {
  const { dir, name } = posix.parse(path);
  return /^(index|__init__|mod)$/.test(name) ? [name, posix.basename(dir)] : [name];
}

function lastPart(token: string): string {
  if (!/^["']/.test(token)) return token.slice(token.lastIndexOf('.') + 1);
  const name = posix.basename(token.slice(1, -1));
  // A quoted word with no folder and no extension is a value, or someone else's package.
  return /[./]/.test(token) ? name.replace(/\.([cm]?[jt]sx?|h|hpp)$/, '') : '';
}

/** Each token of the tests that the change replaces with one other. */
async function replacedTokens(files: SurveyedFile[]): Promise<[string, string][]> {
  const { diffArrays } = await import('diff');
  const moved = files.filter(({ role, before, after }) => role === 'test' && !(before && after));
  const groups = [moved, ...files.filter(({ before, after }) => before && after).map((file) => [file])];
  return groups.flatMap((group) => {
    const tokens = (side: 'before' | 'after') =>
      group.flatMap((file) => testText(file, file[side]?.text ?? '').match(TOKEN) ?? []);
    const parts = diffArrays(tokens('before'), tokens('after'), { maxEditLength: MAX_EDITS }) ?? [];
    return parts.flatMap(({ removed, value: [old, ...more] }, index): [string, string][] => {
      const next = parts[index + 1];
      const now = next?.added && next.count === 1 && next.value[0];
      return removed && old && now && more.length === 0 ? [[old, now]] : [];
    });
  });
}

function testText({ role }: SurveyedFile, text: string): string {
  if (role === 'source') return [inlineTests(text), ...docExamples(text)].join('\n');
  return role === 'test' || role === 'fixture' ? text : '';
}
