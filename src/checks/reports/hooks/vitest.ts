import { basename, dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describeError, onlyFiles, quietly, type Recorder, SCRATCH, startList } from './recorder.ts';
import { layOut } from './scratch.ts';

/** With these, vitest runs no test. */
const QUERY = /^(list|bench|init|complete|-v|-h|--(version|help|merge-?reports|clear-?cache|list-?tags)(=.*)?)$/i;

interface Task {
  type: string;
  name: string;
  mode: string;
  location?: { line: number };
  result?: { state: string; errors?: unknown[] };
  tasks?: Task[];
}

interface Reporter {
  onInit?(vitest: Vitest): unknown;
}

interface Vitest {
  reporters: Reporter[];
  config: { root: string };
  vite?: { config: { test?: { reporters?: unknown } } };
  server?: Vitest['vite'];
  state: { getFiles(): (Task & { filepath: string; projectName?: string })[]; getUnhandledErrors(): unknown[] };
  import(id: string): Promise<{ default: new (options: unknown) => Reporter }>;
}

/** Adds our reporter to vitest's arguments. The file that they name takes the class from this process's globals. */
export function watchVitest(entry: string): void {
  const args = process.argv.slice(2);
  if (basename(entry) !== 'vitest.mjs' || args.some((arg) => QUERY.test(arg))) return;
  const namesReporter = args.some((arg) => /^--reporters?(=|$)/.test(arg));

  class ListReporter {
    #end = () => {};

    async onInit(vitest: Vitest) {
      const list = startList('vitest');
      this.#end = () => {
        this.#end = () => {};
        quietly(() => record(list, vitest));
      };
      if (!namesReporter) await restoreReporters(vitest, dirname(entry));
    }

    onTestRunEnd = () => this.#end();
    /** The same, before vitest 3. */
    onFinished = () => this.#end();
  }
  Reflect.set(globalThis, Symbol.for('dev-triangle.reporter'), ListReporter);

  const files = onlyFiles();
  // Filters add to each other, so ours would widen a script that has its own.
  const canNarrow = files && args.every((arg) => /^(run$|--(?!shard)\w)/.test(arg));
  const narrowing = canNarrow ? [...files, '--passWithNoTests'] : [];
  const place = args.includes('--') ? args.indexOf('--') : args.length;
  process.argv.splice(2 + place, 0, `--reporter=${layOut(SCRATCH).vitestReporter}`, ...narrowing);
}

/** A reporter on the command line takes the place of those in the configuration, and of the default one. */
async function restoreReporters(vitest: Vitest, packageFolder: string): Promise<void> {
  const load = (name: string) => import(pathToFileURL(join(packageFolder, 'dist', name)).href);
  const builtIn = (await load('node.js')).ReportersMap ?? (await load('reporters.js')).ReportersMap;
  const configured = [(vitest.vite ?? vitest.server)?.config.test?.reporters ?? []].flat();
  for (const each of configured.length > 0 ? configured : ['default']) {
    const [name, options = {}] = [each].flat();
    const module =
      name === 'html'
        ? '@vitest/ui/reporter'
        : String(name).replace(/^\..*/, (path) => resolve(vitest.config.root, path));
    const reporter =
      typeof name === 'string' ? new (builtIn[name] ?? (await vitest.import(module)).default)(options) : name;
    await reporter.onInit?.(vitest);
    vitest.reporters.push(reporter);
  }
}

function record(list: Recorder, { state }: Vitest): void {
  // Projects may share a file, and its tests are told apart by their order.
  const files = state.getFiles().toSorted((a, b) => (a.projectName ?? '').localeCompare(b.projectName ?? ''));
  for (const file of files) recordTask(list, file.filepath, file, []);
  for (const error of state.getUnhandledErrors()) list.gap('error', describeError(error));
  list.end();
}

function recordTask(list: Recorder, file: string, { tasks, mode, result, location }: Task, path: string[]): void {
  const message = result?.errors?.map(describeError).join('\n');
  const state = result?.state ?? mode;
  if (tasks) {
    if (state === 'fail' && message) list.gap(path.length + tasks.length > 0 ? 'error' : 'load_failed', message, file);
    for (const task of tasks) recordTask(list, file, task, [...path, task.name]);
  } else if (state === 'run' || state === 'queued') {
    list.gap('ended_early', 'vitest stopped before its tests had ended.', file);
  } else {
    const outcome = state === 'pass' ? 'passed' : state === 'fail' ? 'failed' : 'skipped';
    list.test({ file, path, line: location?.line, outcome, message });
  }
}
