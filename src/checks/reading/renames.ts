import { posix } from 'node:path';
import { diffArrays } from 'diff';
import type { SurveyedFile } from './survey.ts';
import { inlineTests, STRING, withInlineTests } from './test-text.ts';

const DECLARED =
  /(?<=\b(?:function\*? |def |class |const |let |var |fn |func (?:\([^)\n]*\) )?|struct |enum |interface |type |package |as |exports\.))[A-Za-z_$][\w$]*|(?<![\w$.'"])[A-Za-z_$][\w$]*(?=: | = |\([^()\n]*\)[^()\n]*\{$)/gm;
const RELATIVE = /(?<=["'`])\.\.?\/[^"'`\n]*/g;
const wordsOf = (text = ''): string[] => text.match(/[A-Za-z_$][\w$]*/g) ?? [];
const NO_NAME = new RegExp(
  String.raw`${STRING.source}|(?<!\S)(//.*|# .*|/\*[^]*?\*/)|\b(true|false|null|none)\b`,
  'gi',
);
const declaredIn = (text = '') => new Set(withInlineTests(text, '').replace(NO_NAME, '""').match(DECLARED));
const bare = (path: string) => path.replace(/(\/index)?\.[cm]?[jt]sx?$/, '');

export type Renames = ReturnType<typeof findRenames>;

/** The names and paths that a change alters in the product. A test may follow those and still check the same thing. */
export function findRenames(files: SurveyedFile[]) {
  const [departed, arrived] = [new Set<string>(), new Set<string>()];
  for (const { path, before, after } of files.filter(({ role }) => role === 'source')) {
    const [old, now] = [declaredIn(before?.text), declaredIn(after?.text)];
    const ownNames = wordsOf(path.replace(/^(src|lib)\/|\.\w+$/g, ''));
    for (const name of after ? old.values() : [...old, ...ownNames]) if (!now.has(name)) departed.add(name);
    for (const name of before ? now.values() : [...now, ...ownNames]) if (!old.has(name)) arrived.add(name);
  }
  // The product's diff says which names went and came. Where the tests differ says which became which.
  const names = new Map<string, string>();
  for (const { role, before, successor } of departed.size > 0 ? files : []) {
    const inTests = (text = '') => wordsOf(role === 'test' ? text : inlineTests(text));
    const parts = diffArrays(inTests(before?.text), inTests(successor?.after?.text), { maxEditLength: 3000 }) ?? [];
    for (const [index, { removed, value }] of parts.entries()) {
      const came =
        removed && parts[index + 1]?.added ? parts[index + 1]?.value.filter((word) => arrived.has(word)) : [];
      for (const [at, name] of value.filter((word) => departed.has(word)).entries()) {
        if (came?.[at] && !names.has(name)) names.set(name, came[at]);
      }
    }
  }
  const moved = files.filter(({ role, after }) => role === 'source' && !after);
  const paths = new Map(moved.map(({ path, successor }) => [bare(path), bare(successor?.path ?? path)]));

  /** `text`, written at `from`, as it has to read at `to` to mean the same on the new code. */
  function follow(text: string, from: string, to = from): string {
    return text.replace(new RegExp(`(${RELATIVE.source})|[\\w$]+`, 'g'), (word, isPath) => {
      if (!isPath) return names.get(word) ?? word;
      const target = posix.join(posix.dirname(from), word);
      const now = target.replace(bare(target), (old) => paths.get(old) ?? old);
      if (now === target && posix.dirname(from) === posix.dirname(to)) return word;
      return posix.relative(`/${posix.dirname(to)}`, `/${now}`).replace(/^(?!\.\.\/)/, './');
    });
  }
  /** Whether the text names something that now lives in another file. */
  const namesMoved = (text: string) => wordsOf(text).some((word) => departed.has(word) && arrived.has(word));
  return { follow, namesMoved };
}

/** Where a file's content is after the change: in itself, or in the new file that is most like it. */
export function successorOf(file: SurveyedFile, files: SurveyedFile[]): SurveyedFile | undefined {
  if (file.after) return file;
  const words = new Set(wordsOf(file.before?.text));
  const likeness = ({ path, after }: SurveyedFile) =>
    (posix.basename(path) === posix.basename(file.path) ? 0.5 : 0) +
    new Set(wordsOf(after?.text).filter((word) => words.has(word))).size / (words.size || 1);
  const added = files.filter(({ role, before }) => !before && role === file.role);
  const scored = added.slice(0, 300).map((each) => ({ each, score: likeness(each) }));
  return scored.filter(({ score }) => score >= 0.5).sort((a, b) => b.score - a.score)[0]?.each;
}
