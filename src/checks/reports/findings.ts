import { isAbsolute, relative, resolve, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { redact } from '../../base/redact.ts';
import { clip, oneLine, printable } from '../../base/text.ts';
import { type Gap, NAME_SEPARATOR, type Test, type TestList } from './test-list.ts';

const NAME_CHARS = 500;
const MESSAGE_CHARS = 1500;
/** Past this many, failures keep their names and lose their messages. */
const MAX_MESSAGES = 200;
const FOREIGN_FRAME =
  /^[ \t]+at (.*(node:|node_modules|<anonymous>\)$|preload\.cjs)|(org\.junit|org\.apache\.maven|java\.base)\b).*\n?/gm;

/** What one runner's process or one report said, in its own words. Paths are absolute or start at the checkout. */
export interface Findings {
  runner: Test['runner'];
  tests: (Pick<Test, 'line' | 'outcome' | 'message'> & { file?: string; path: string[] })[];
  gaps: Omit<Gap, 'runner'>[];
}

/** Gives each test its identity, and makes every text safe to store and the same in any checkout. */
export function listOf(all: Findings[], checkout: string): Pick<TestList, 'tests' | 'gaps'> {
  const portable = (text: string) => text.replaceAll(`${pathToFileURL(checkout)}/`, '').replaceAll(checkout + sep, '');
  const messageOf = (text: string) =>
    clip(withoutForeignFrames(redact(printable(portable(text)))).trim(), MESSAGE_CHARS);
  const fileOf = (file = '') => {
    const path = relative(checkout, resolve(checkout, file));
    return path.split(sep)[0] === '..' || isAbsolute(path) ? '' : clip(redact(path.replaceAll(sep, '/')), NAME_CHARS);
  };

  const seen = new Map<string, number>();
  let messages = 0;
  const tests = all.flatMap(({ runner, tests }) =>
    tests.map(({ path, line, outcome, message, ...test }): Test => {
      const file = fileOf(test.file);
      const name = clip(redact(oneLine(portable(path.join(NAME_SEPARATOR)))), NAME_CHARS);
      const occurrence = (seen.get(`${file}\0${name}`) ?? 0) + 1;
      seen.set(`${file}\0${name}`, occurrence);
      const hasMessage = outcome === 'failed' && message && ++messages <= MAX_MESSAGES;
      return {
        runner,
        file,
        name,
        occurrence,
        ...(line && { line }),
        outcome,
        ...(hasMessage && { message: messageOf(message) }),
      };
    }),
  );
  const gaps = all
    .flatMap(({ runner, gaps }) => gaps.map((gap) => ({ runner, ...gap })))
    .slice(0, MAX_MESSAGES)
    .map(
      ({ runner, kind, file, message }): Gap => ({
        runner,
        kind,
        file: fileOf(file) || undefined,
        message: messageOf(message),
      }),
    );
  return {
    tests: tests.sort((a, b) => Number(a.file > b.file) - Number(a.file < b.file)),
    gaps: [...new Map(gaps.map((gap) => [JSON.stringify(gap), gap])).values()],
  };
}

/** The frames of the runner and of libraries would crowd the cause out of a capped message. */
export function withoutForeignFrames(text: string): string {
  return text.replace(FOREIGN_FRAME, '');
}
