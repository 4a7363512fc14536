import { EventEmitter } from 'node:events';
import { describeError, quietly, type Recorder, type Result, startList } from './recorder.ts';

interface Runnable {
  type: string;
  file?: string;
  titlePath(): string[];
}

interface Runner extends EventEmitter {
  total: number;
  grepTotal: unknown;
}

/** mocha takes one reporter, which stays the project's. So we listen to what its root suite and its runner emit. */
export function watchMocha(): void {
  let list: Recorder | undefined;
  let loading: string | undefined;
  let runner: Runner | undefined;
  let testsLeft = () => 0;

  const { emit } = EventEmitter.prototype;
  EventEmitter.prototype.emit = function (this: EventEmitter, type: string, ...args: unknown[]) {
    if (type === 'pre-require' && typeof args[1] === 'string') {
      list ??= startList('mocha');
      loading = args[1];
    } else if (type === 'start' && isRunner(this)) {
      EventEmitter.prototype.emit = emit;
      list ??= startList('mocha');
      runner = this;
      testsLeft = listen(runner, list);
    }
    return emit.call(this, type, ...args);
  };

  process.on('exit', (code) => {
    if (!runner) list?.gap('load_failed', `mocha exited with ${code} while it loaded the tests.`, loading);
    else if (testsLeft() > 0) list?.gap('ended_early', `mocha exited with ${code} before its tests had ended.`);
    list?.end();
  });
}

function isRunner(emitter: EventEmitter): emitter is Runner {
  return 'grepTotal' in emitter;
}

/** Returns how many tests have yet to end, which a failed hook, --bail and an exit all leave above zero. */
function listen(runner: Runner, list: Recorder): () => number {
  let ended = 0;
  const record = (outcome: Result['outcome']) => (test: Runnable, error?: unknown) =>
    quietly(() => {
      const message = outcome === 'failed' ? describeError(error) : undefined;
      // A test that has passed can still fail afterwards, by calling done() twice or throwing late.
      if (test.type === 'hook' || seen.has(test) || !test.file) {
        return message && list.gap('error', `${test.titlePath().join(' ')}: ${message}`, test.file);
      }
      seen.add(test);
      ended++;
      return list.test({ file: test.file, path: test.titlePath(), outcome, message });
    });
  const seen = new WeakSet<Runnable>();
  runner.on('pass', record('passed')).on('fail', record('failed')).on('pending', record('skipped'));
  return () => runner.total - ended;
}
