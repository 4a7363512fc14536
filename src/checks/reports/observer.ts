import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { realPath } from '../../base/files.ts';
import { printable } from '../../base/text.ts';
import type { SpooledRunResult } from '../../system/spooled-run.ts';
import { readEvents } from './events.ts';
import { type Findings, listOf } from './findings.ts';
import { layOut } from './hooks/scratch.ts';
import { installHooks, withoutCaches } from './install-hooks.ts';
import { ReportFiles } from './report-files.ts';
import { ReportReader } from './report-reader.ts';
import { NAME_SEPARATOR, type Test, type TestList, testId } from './test-list.ts';

/** Maven's reports say nothing of a module that it never reached, or of a class whose JVM died. */
const MAVEN_STOPPED = /^\[INFO\] .* SKIPPED$|^\[ERROR\].* (forked VM terminated without|COMPILATION ERROR)/;

type Variables = Record<string, string>;
export type Start = (env: Variables, onLine?: (stream: unknown, line: string) => void) => Promise<SpooledRunResult>;

interface Observing {
  checkout: string;
  /** Holds all that a command reads or writes of ours, and exists only while one runs. */
  scratch: string;
  /** Globs of JUnit reports. */
  reports: string[];
  only?: Test[];
}

/** Sees which tests the commands of one run of a suite ran. */
export class Observer {
  readonly #options: Observing;
  readonly #files: ReportFiles;
  readonly #findings: Findings[] = [];
  readonly #commands: TestList['commands'] = [];

  private constructor(options: Observing, files: ReportFiles) {
    this.#options = options;
    this.#files = files;
  }

  static async start(options: Observing): Promise<Observer> {
    // Runners report real paths.
    const [checkout, scratch] = await Promise.all([realPath(options.checkout), realPath(options.scratch)]);
    return new Observer({ ...options, checkout, scratch }, await ReportFiles.cleared(checkout, options.reports));
  }

  /** Runs one command with the hooks. `testsFailed` tells that failed tests can account for its exit code. */
  async watch(
    command: string,
    env: Variables,
    start: Start,
  ): Promise<{ result: SpooledRunResult; testsFailed?: boolean }> {
    let { result, found } = await this.#run(start, withoutCaches(env), true);
    const isOurFault =
      result.exitCode &&
      !hasFailed(found) &&
      `${result.stdoutTail}${result.stderrTail}`.includes(this.#options.scratch);
    if (isOurFault) {
      const plain = await this.#run(start, withoutCaches(env), false);
      if (plain.result.exitCode === 0) ({ result, found } = plain);
    }
    const testsFailed = hasFailed(found);
    const evidence = found.some(
      ({ tests, gaps }) => tests.length > 0 || !gaps.some(({ kind }) => kind === 'no_report'),
    );
    this.#findings.push(...found);
    this.#commands.push({
      command,
      evidence: evidence ? 'list' : 'exit_code',
      failedOtherwise: result.exitCode === undefined || (result.exitCode !== 0 && !testsFailed),
    });
    return { result, testsFailed };
  }

  /** Whether this is a narrowed run that has seen every test it is for. */
  get isDone(): boolean {
    const { only, checkout } = this.#options;
    return only !== undefined && holdsAll(listOf(this.#findings, checkout), only);
  }

  /** `commands` are all those of the suite, of which the last may not have been reached. */
  list(commands: string[]): TestList {
    const { checkout, reports } = this.#options;
    const list = listOf(this.#findings, checkout);
    if (reports.length > 0 && this.#findings.length === 0) {
      list.gaps.push({
        runner: 'junit',
        kind: 'no_report',
        message: 'The suite wrote no JUnit report that "reports" names.',
      });
    }
    const notRun = (command: string) => ({ command, evidence: 'not_run' as const, failedOtherwise: false });
    return { ...list, commands: commands.map((command, index) => this.#commands[index] ?? notRun(command)) };
  }

  async #run(start: Start, env: Variables, withHooks: boolean) {
    const { checkout, scratch, only } = this.#options;
    let mavenStop: string | undefined;
    try {
      const hooked = await installHooks(
        scratch,
        env,
        only?.map(({ file }) => join(checkout, file)),
      );
      const result = await start(withHooks ? hooked : env, (_stream, line) => {
        mavenStop ??= MAVEN_STOPPED.exec(printable(line.slice(0, 300)))?.input;
      });
      const found = await this.#read();
      if (mavenStop && result.exitCode !== 0) {
        found.push({
          runner: 'maven',
          tests: [],
          gaps: [{ kind: /COMPILATION/.test(mavenStop) ? 'load_failed' : 'ended_early', message: mavenStop }],
        });
      }
      return { result, found };
    } finally {
      await rm(scratch, { recursive: true, force: true, maxRetries: 3 }).catch(() => {});
    }
  }

  async #read(): Promise<Findings[]> {
    const { checkout, scratch } = this.#options;
    const { events, pytestReport } = layOut(scratch);
    const reader = new ReportReader();
    const hooked = [
      ...(await readEvents(events, checkout, reader)),
      ...(await this.#files.readOwn('pytest', pytestReport, reader)),
    ];
    const reported = withoutRepeats(await this.#files.readNew(reader), hooked);
    const gaps = reader.problems.map((message) => ({ kind: 'no_report' as const, message }));
    return [...hooked, ...reported, ...(gaps.length > 0 ? [{ runner: 'junit' as const, tests: [], gaps }] : [])];
  }
}

export function holdsAll({ tests }: Pick<TestList, 'tests'>, wanted: Test[]): boolean {
  const seen = new Set(tests.map(testId));
  return wanted.every((test) => seen.has(testId(test)));
}

function hasFailed(found: Findings[]): boolean {
  return found.some(({ tests }) => tests.some(({ outcome }) => outcome === 'failed'));
}

/** A runner that we have a hook for may write a JUnit report of the same tests. */
function withoutRepeats(reported: Findings[], hooked: Findings[]): Findings[] {
  const spellings = (path: string[]) => [
    path.at(-1),
    ...[NAME_SEPARATOR, ' ', '/'].map((between) => path.join(between)),
  ];
  const known = new Set(hooked.flatMap(({ tests }) => tests.flatMap(({ path }) => spellings(path))));
  return reported.filter(
    ({ tests }) => tests.filter(({ path }) => known.has(path.at(-1)?.trim())).length * 2 <= tests.length,
  );
}
