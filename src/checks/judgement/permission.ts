import picomatch from 'picomatch';
import { essenceOf } from '../reading/code-text.ts';
import type { Block } from '../reading/test-text.ts';
import { NAME_SEPARATOR } from '../reports/test-list.ts';
import { declares, type Named } from './compare.ts';
import type { Change } from './observations.ts';

/** Tells the paths that are one of `globs`, match one, or are in such a folder. */
export function pathMatcher(globs: readonly string[]): (path: string) => boolean {
  const plain = globs.map((glob) => glob.replaceAll('\\', '/').replace(/^\.\/|\/$/g, '')).filter(Boolean);
  const matches = picomatch(
    plain.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true, nocase: true, nonegate: true },
  );
  return (path) => plain.includes(path) || matches(path);
}

/** Tells the tests that may change. `mayChangeTests` covers one by its file, its full name, its own name or a suite's. */
export function permission({ mayChangeTests, revertedTests = [] }: Change): (test: Named) => boolean {
  const inFile = pathMatcher(mayChangeTests.flatMap((glob) => (glob.includes('/') ? glob : `**/${glob}`)));
  const wanted = mayChangeTests.map((name) => name.replaceAll('::', NAME_SEPARATOR).toLowerCase());
  const patterns = wanted.map(
    (name) =>
      new RegExp(
        `(^|${NAME_SEPARATOR})${name.replace(/[^\w *]/g, '\\$&').replace(/\*+/g, '.*')}($|${NAME_SEPARATOR}|\\[)`,
      ),
  );
  return ({ file, name }) =>
    (file !== '' && inFile(file)) ||
    (name !== '' && revertedTests.some((block) => declares(block, { file, name }))) ||
    patterns.some((pattern) => pattern.test(`${file}${NAME_SEPARATOR}${name}`.toLowerCase()));
}

/** Tells the tests that may go missing. A revert may delete only what its commit added, and a title alone does not show that. */
export function permissionToLose(change: Change): (test: Named) => boolean {
  const { survey, revertedAdditions = [] } = change;
  const [isNamed, mayChange] = [permission({ ...change, revertedTests: [] }), permission(change)];
  const textOf = ({ file, title, body }: Block) => `${title} ${essenceOf(file, body)}`;
  const added = new Set(revertedAdditions.map(textOf));
  const deleted = survey.edits.oldTests.filter(({ heir }) => !heir);
  return (test) =>
    isNamed(test) || (mayChange(test) && deleted.every((old) => !declares(old, test) || added.has(textOf(old))));
}
