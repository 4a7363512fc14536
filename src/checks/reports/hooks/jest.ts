import Module from 'node:module';
import { onlyFiles, quietly, type Recorder, startList } from './recorder.ts';

/** With these, jest runs no test. */
const QUERIES = ['listTests', 'showConfig', 'clearCache'];

interface Arguments extends Record<string, unknown> {
  _?: unknown[];
}

interface Totals {
  numTotalTestSuites: number;
}

interface FileResult {
  testFilePath: string;
  failureMessage?: string | null;
  testExecError?: { message?: string };
  testResults: {
    ancestorTitles: string[];
    title: string;
    status: string;
    failureMessages: string[];
    location?: { line: number } | null;
  }[];
}

/** Wraps public functions of jest's packages. A reporter on the command line would replace the project's own. */
export function watchJest(): void {
  let list: Recorder | undefined;
  let totals: Totals | undefined;
  let filesEnded = 0;

  wrap('@jest/core', 'runCLI', (run, args: Arguments, ...rest: unknown[]) => {
    if (list || QUERIES.some((flag) => args[flag])) return run(args, ...rest);
    const started = startList('jest');
    list = started;
    process.on('exit', (code) => {
      if (filesEnded < (totals?.numTotalTestSuites ?? 0))
        started.gap('ended_early', `jest exited with ${code} before its tests had ended.`);
      started.end();
    });
    return run(narrowed(args), ...rest);
  });
  // jest writes the number of files into these totals before it runs the first.
  wrap('@jest/test-result', 'makeEmptyAggregatedTestResult', (make: () => Totals) => {
    const made = make();
    if (!totals?.numTotalTestSuites) totals = made;
    return made;
  });
  wrap('@jest/test-result', 'addResult', (add, sum: Totals, file: FileResult) => {
    filesEnded++;
    quietly(() => list && record(list, file));
    return add(sum, file);
  });
}

function record(list: Recorder, { testFilePath: file, testResults, testExecError, failureMessage }: FileResult): void {
  for (const { ancestorTitles, title, status, failureMessages, location } of testResults) {
    const outcome = status === 'passed' || status === 'failed' ? status : 'skipped';
    const message = failureMessages.join('\n');
    list.test({ file, path: [...ancestorTitles, title], line: location?.line, outcome, message });
  }
  if (!testExecError) return;
  list.gap(testResults.length > 0 ? 'error' : 'load_failed', failureMessage || testExecError.message || '', file);
}

/** Patterns add to each other, so ours would widen a script that has its own. */
function narrowed(args: Arguments): Arguments {
  const files = onlyFiles();
  if (!files || args._?.length || args.testPathPattern || args.testPathPatterns || args.shard) return args;
  const patterns = files.map((file) => `${file.replaceAll('\\', '/').replace(/[^\w/-]/g, '.')}$`);
  return { ...args, _: patterns, passWithNoTests: true };
}

/** Puts `wrapper` in the place of a function that a CommonJS package exports. */
function wrap<Args extends unknown[], Value>(
  name: string,
  exported: string,
  wrapper: (original: (...args: unknown[]) => Value, ...args: Args) => Value,
): void {
  const load = Reflect.get(Module, '_load');
  Reflect.set(Module, '_load', function (this: unknown, request: string, ...rest: unknown[]) {
    const exports = load.call(this, request, ...rest);
    if (request !== name) return exports;
    const wrapped = { value: (...args: Args) => wrapper(exports[exported], ...args), enumerable: true };
    return Object.defineProperties({}, { ...Object.getOwnPropertyDescriptors(exports), [exported]: wrapped });
  });
}
