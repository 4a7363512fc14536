import { posix } from 'node:path';
import { diffArrays } from 'diff';
import { withoutComments, withoutStrings, wordsOf } from './code-text.ts';
import type { SurveyedFile } from './survey.ts';
import { inlineTests, withInlineTests } from './test-text.ts';

/** A name after a word that declares it, or before the `: `, ` = ` or `(…) {` of a field, variable or method. */
const DECLARED =
  /(?<=\b(?:function\*? |def |class |const |let |var |fn |func (?:\([^)\n]*\) )?|struct |enum |interface |type |package |as |exports\.))[A-Za-z_$][\w$]*|(?<![\w$.'"])[A-Za-z_$][\w$]*(?=: | = |\([^()\n]*\)[^()\n]*\{$)/gm;
const LITERAL = /\b(true|false|null|none)\b/gi;
const RELATIVE_PATH_OR_WORD = /((?<=["'`])\.\.?\/[^"'`\n]*)|[\w$]+/g;
/** As an import may spell it. */
const bare = (path: string) => path.replace(/(\/index)?\.[cm]?[jt]sx?$/, '');

export type Renames = ReturnType<typeof findRenames>;

/** The names and paths that a change alters in the product. A test may follow those and still check the same thing. */
export function findRenames(files: SurveyedFile[]) {
  const sources = files.filter(({ role }) => role === 'source');
  const [departed, arrived] = [namesOnly('before', 'after', sources), namesOnly('after', 'before', sources)];
  // The product's diff says which names went and came. The tests' word diff says which became which.
  const names = new Map<string, string>();
  for (const { role, before, successor } of departed.size > 0 ? files : []) {
    const inTests = (text = '') => wordsOf(role === 'test' ? text : inlineTests(text));
    const parts = diffArrays(inTests(before?.text), inTests(successor?.after?.text), { maxEditLength: 3000 }) ?? [];
    for (const [index, { removed, value }] of parts.entries()) {
      const next = parts[index + 1];
      const came = removed && next?.added ? next.value.filter((word) => arrived.has(word)) : [];
      for (const [at, name] of value.filter((word) => departed.has(word)).entries()) {
        if (came[at] && !names.has(name)) names.set(name, came[at]);
      }
    }
  }
  const moved = sources.filter(({ after }) => !after);
  const paths = new Map(moved.map(({ path, successor }) => [bare(path), bare(successor?.path ?? path)]));

  /** `text`, written at `from`, as it has to read at `to` to mean the same on the new code. */
  function follow(text: string, from: string, to = from): string {
    return text.replace(RELATIVE_PATH_OR_WORD, (word, isPath) => {
      if (!isPath) return names.get(word) ?? word;
      const target = posix.join(posix.dirname(from), word);
      const now = target.replace(bare(target), (old) => paths.get(old) ?? old);
      if (now === target && posix.dirname(from) === posix.dirname(to)) return word;
      return posix.relative(`/${posix.dirname(to)}`, `/${now}`).replace(/^(?!\.\.\/)/, './');
    });
  }
  /** Whether the text names something that now lives in another file. */
  const namesMoved = (text: string) => wordsOf(text).some((word) => departed.has(word) && arrived.has(word));
  /** Whether the text names something that is no longer in its file. */
  const namesGone = (text: string) => wordsOf(text).some((word) => departed.has(word));
  return { follow, namesMoved, namesGone };
}

/** The names that a file declares on one side of the change alone. A file that is only there adds its path's words. */
function namesOnly(side: 'before' | 'after', otherSide: 'before' | 'after', sources: SurveyedFile[]): Set<string> {
  const only = sources.flatMap(({ path, [side]: own, [otherSide]: other }) => {
    const codeOf = (text = '') =>
      withoutStrings(withoutComments(path, withInlineTests(text, ''))).replace(LITERAL, '""');
    const others = new Set(codeOf(other?.text).match(DECLARED));
    const ofPath = other ? [] : wordsOf(path.replace(/^(src|lib)\/|\.\w+$/g, ''));
    return [...(codeOf(own?.text).match(DECLARED) ?? []), ...ofPath].filter((name) => !others.has(name));
  });
  return new Set(only);
}
