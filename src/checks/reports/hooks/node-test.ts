import { EventEmitter } from 'node:events';
import { readFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { Readable } from 'node:stream';
import { asPath, describeError, leaveChildrenAlone, onlyFiles, quietly, type Recorder, startList } from './recorder.ts';

const NAMED_AS_TEST = /[._-](test|spec)\.\w+$|^test-/;

interface TestEvent {
  name: string;
  nesting: number;
  file?: string;
  line?: number;
  message?: string;
  skip?: unknown;
  todo?: unknown;
  expectFailure?: unknown;
  details?: { type?: string; error?: { failureType?: string; cause?: unknown } };
}

/**
 * Listens in the process that runs a test file, to the events that node:test sends to its reporters. A reporter of
 * ours would need flags, and those clash with a script's own.
 */
export function watchNodeTest(entry: string): void {
  const isUnderRunner = process.env.NODE_TEST_CONTEXT !== undefined;
  if (isUnderRunner && onlyFiles()?.includes(entry) === false) process.exit(0);
  const run = new FileRun(entry);
  if (isUnderRunner || (NAMED_AS_TEST.test(basename(entry)) && !process.execArgv.includes('--test'))) {
    leaveChildrenAlone();
    run.watchExit(isUnderRunner);
  }
  onTestStream((stream, first) => {
    // `node --test` and run() queue whole files, each of which reports from a process of its own.
    if (!isUnderRunner && first.file === resolve(first.name)) return;
    run.watchExit(isUnderRunner);
    run.listen(stream);
  });
}

/** node:test offers no way to its stream, so every readable is watched until one queues a test. */
function onTestStream(found: (stream: Readable, first: TestEvent) => void): void {
  Object.defineProperty(Readable.prototype, 'emit', {
    configurable: true,
    writable: true,
    value(this: Readable, type: string, ...args: [TestEvent]) {
      if (type === 'test:enqueue') {
        Reflect.deleteProperty(Readable.prototype, 'emit');
        quietly(() => found(this, args[0]));
      }
      return EventEmitter.prototype.emit.call(this, type, ...args);
    },
  });
}

class FileRun {
  readonly #entry: string;
  #list: Recorder | undefined;
  /** The suites and tests whose results are being reported, outermost first. */
  readonly #open: string[] = [];
  #unfinished = 0;
  #hasFailed = false;
  #isWatchingExit = false;
  #lastError = '';
  /** What was thrown and has not been laid to any test, as by the file's own top level. */
  readonly #strayErrors = new Set<unknown>();

  constructor(entry: string) {
    this.#entry = entry;
  }

  listen(stream: Readable): void {
    const list = startList('node', this.#entry);
    this.#list = list;
    const on = (type: string, handle: (event: TestEvent) => unknown) =>
      stream.on(type, (event) => quietly(() => handle(event)));
    on('test:enqueue', () => this.#unfinished++);
    on('test:start', ({ name, nesting }) => this.#open.splice(nesting, Infinity, name));
    on('test:pass', (event) => this.#record(list, event));
    on('test:fail', (event) => this.#record(list, event));
  }

  watchExit(isUnderRunner: boolean): void {
    if (this.#isWatchingExit) return;
    this.#isWatchingExit = true;
    let wasForced = true;
    process.once('beforeExit', () => {
      wasForced = false;
    });
    process.on('uncaughtExceptionMonitor', (error) => {
      this.#strayErrors.add(error);
      this.#lastError = quietly(() => describeError(error)) ?? '';
      // Once a test is declared, node:test's own handler throws this again, and then no `exit` event comes.
      const isFatal = !this.#list && process.listenerCount('uncaughtException') > 0;
      if (isFatal) quietly(() => usesNodeTest(this.#entry) && this.#endEmpty(1, false, isUnderRunner));
    });
    process.on('exit', (code) => {
      // A test file may end itself, to skip its tests or to stop a server. The code under test may not.
      const wasCutShort = wasForced && !isExitCalledBy(this.#entry);
      quietly(() =>
        this.#list ? this.#end(this.#list, code, wasCutShort) : this.#endEmpty(code, wasCutShort, isUnderRunner),
      );
    });
  }

  #record(list: Recorder, { name, nesting, file, line, skip, todo, expectFailure, details }: TestEvent): void {
    this.#unfinished--;
    this.#open.length = Math.min(this.#open.length, nesting);
    const isSkipped = [skip, todo, expectFailure].some((flag) => flag !== undefined && flag !== false);
    const error = isSkipped ? undefined : details?.error;
    const message = error && describeError(error.cause ?? error);
    this.#hasFailed ||= error !== undefined;
    this.#strayErrors.delete(details?.error?.cause);
    // A helper may define tests for several files, and one file may import all the others.
    const definedIn = file && asPath(file);
    const home = definedIn && NAMED_AS_TEST.test(basename(definedIn)) ? definedIn : this.#entry;
    if (details?.type === 'suite' && !skip) {
      if (message && error?.failureType !== 'subtestsFailed') list.gap('error', `${name}: ${message}`, home);
      return;
    }
    const outcome = isSkipped ? 'skipped' : error ? 'failed' : 'passed';
    list.test({
      file: home,
      path: [...this.#open, name],
      line: home === definedIn ? line : undefined,
      outcome,
      message,
    });
  }

  #end(list: Recorder, code: number, wasCutShort: boolean): void {
    if (this.#unfinished > this.#open.length && (wasCutShort || code !== 0)) {
      list.gap('ended_early', this.#lastError || exitedEarly(code), this.#entry);
    } else if (code !== 0 && (!this.#hasFailed || this.#strayErrors.size > 0)) {
      list.gap('error', this.#lastError || `It exited with ${code}.`, this.#entry);
    }
    list.end();
  }

  /** No test was queued. The file is broken, or a helper, or a plain script that `node --test` counts as one test. */
  #endEmpty(code: number, wasCutShort: boolean, isUnderRunner: boolean): void {
    const file = this.#entry;
    const isScript = !usesNodeTest(file) && isUnderRunner && NAMED_AS_TEST.test(basename(file));
    if (!usesNodeTest(file) && !isScript && !(isUnderRunner && code !== 0)) return;
    const list = startList('node', file);
    const message = code === 0 ? undefined : this.#lastError || `It exited with ${code}.`;
    if (isScript) list.test({ file, path: [basename(file)], outcome: message ? 'failed' : 'passed', message });
    else if (message) list.gap('load_failed', message, file);
    else if (wasCutShort) list.gap('ended_early', exitedEarly(code), file);
    list.end();
  }
}

const usesNodeTest = (file: string) => /['"]node:test['"]/.test(readFileSync(file, 'utf8'));
const exitedEarly = (code: number) => `It exited with ${code} before its tests had ended.`;

/** In an `exit` listener, the stack still holds the caller of process.exit. Node's own is --test-force-exit. */
function isExitCalledBy(file: string): boolean {
  const frames = (new Error().stack ?? '').split('\n');
  const caller = frames[frames.findLastIndex((frame) => frame.includes('process.exit ')) + 1] ?? '';
  return (
    caller.includes('node:internal/test_runner') ||
    (quietly(() => decodeURI(caller)) ?? caller).includes(basename(file))
  );
}
