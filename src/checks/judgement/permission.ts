import picomatch from 'picomatch';
import { NAME_SEPARATOR } from '../reports/test-list.ts';
import type { Named } from './compare.ts';

/** Tells the paths that are one of `globs`, match one, or are in such a folder. */
export function pathMatcher(globs: readonly string[]): (path: string) => boolean {
  const plain = globs.map((glob) => glob.replaceAll('\\', '/').replace(/^\.\/|\/$/g, '')).filter(Boolean);
  const matches = picomatch(
    plain.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true, nocase: true, nonegate: true },
  );
  return (path) => plain.includes(path) || matches(path);
}

/** Tells the tests that `mayChangeTests` covers: by their file, their full name, their own name or a suite's. */
export function permission(mayChangeTests: readonly string[]): (test: Named) => boolean {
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
    patterns.some((pattern) => pattern.test(`${file}${NAME_SEPARATOR}${name}`.toLowerCase()));
}
