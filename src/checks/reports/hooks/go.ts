import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { runReal } from './real-program.ts';
import { quietly, type Recorder, startList } from './recorder.ts';

const OUTCOMES = { pass: 'passed', fail: 'failed', skip: 'skipped' } as const;
/** With these, `go test` runs no test or runs something else. */
const NOT_TESTING = /^--?(c|n|h|help|list|bench|fuzz)(=|$)/;
/** What only -v prints. */
const PROGRESS = /^(=== |PASS\n|coverage: )/;

interface GoEvent {
  Action: string;
  Package?: string;
  ImportPath?: string;
  FailedBuild?: string;
  Test?: string;
  Output?: string;
}

interface Package {
  /** By test, and under '' the package's own. */
  output: Map<string, string>;
  results: Map<string, (typeof OUTCOMES)[keyof typeof OUTCOMES] | undefined>;
  /** Whether the test binary got as far as its last word, which a panic or an exit prevents. */
  hasVerdict: boolean;
}

/** Runs `go test` with -json, and prints what it would have printed without. */
export async function runGo(args: string[]): Promise<number> {
  const afterFolder = (from: number) => from + (args[from] === '-C' ? 2 : args[from]?.startsWith('-C=') ? 1 : 0);
  const subcommand = afterFolder(0);
  if (args[subcommand] !== 'test' || args.some((arg) => NOT_TESTING.test(arg))) return runReal('go', args);

  const has = (flag: string) =>
    [...args, ...(process.env.GOFLAGS ?? '').split(' ')].some((arg) => new RegExp(`^--?${flag}(=true)?$`).test(arg));
  const [isJson, isVerbose] = [has('json'), has('v')];
  const place = afterFolder(subcommand + 1);
  const folder = resolve(/(?:^|\0)-C[=\0]([^\0]*)/.exec(args.slice(0, place).join('\0'))?.[1] ?? '.');
  const named = args.find((arg) => arg.endsWith('.go'));
  const folderOf = (name: string) =>
    name === 'command-line-arguments' && named ? resolve(folder, dirname(named)) : findPackage(name, folder);
  const reader = new EventReader(startList('go'), folderOf);

  // Without -count, go replays the results of an earlier run.
  const code = await runReal('go', args.toSpliced(place, 0, '-json', '-count=1'), {
    onLine(line) {
      const event: GoEvent | undefined = line.startsWith('{') ? quietly(() => JSON.parse(line)) : undefined;
      const brief = event ? quietly(() => reader.take(event)) : reader.takeText(line);
      if (isJson || !event) process.stdout.write(`${line}\n`);
      else if (event.Action === 'build-output') process.stderr.write(event.Output ?? '');
      else process.stdout.write((isVerbose ? event.Output : brief) ?? '');
    },
  });
  reader.list.end();
  return code;
}

class EventReader {
  readonly list: Recorder;
  readonly #folderOf: (name: string) => string | undefined;
  readonly #packages = new Map<string, Package>();
  readonly #buildOutput = new Map<string | undefined, string>();

  constructor(list: Recorder, folderOf: (name: string) => string | undefined) {
    this.list = list;
    this.#folderOf = folderOf;
  }

  /** Before go 1.24, a failed build is no event. */
  takeText(line: string): undefined {
    const name = /^FAIL\s+(\S+) \[\w+ failed\]$/.exec(line)?.[1];
    if (name) this.list.gap('load_failed', line, this.#folderOf(name));
  }

  /** Returns what go prints at this point without -v. */
  take({ Action, Package: name, ImportPath, FailedBuild, Test: test = '', Output = '' }: GoEvent): string {
    if (!name) {
      this.#buildOutput.set(ImportPath, (this.#buildOutput.get(ImportPath) ?? '') + Output);
      return '';
    }
    const state: Package = this.#packages.get(name) ?? { output: new Map(), results: new Map(), hasVerdict: false };
    this.#packages.set(name, state);
    state.hasVerdict ||= /^(PASS|FAIL)\n$/.test(Output);
    const [before, shown] = [state.output.get(test) ?? '', PROGRESS.test(Output) ? '' : Output];
    // Without -v, a test's verdict comes before what it logged.
    state.output.set(test, test && /^\s*--- FAIL/.test(shown) ? shown + before : before + shown);
    if (Action === 'run') state.results.set(test, undefined);
    if (Action !== 'pass' && Action !== 'fail' && Action !== 'skip') return '';
    if (test) {
      state.results.set(test, OUTCOMES[Action]);
      return '';
    }
    this.#packages.delete(name);
    const failed = [...state.results].filter(([, outcome]) => Action === 'fail' && (outcome ?? 'failed') === 'failed');
    const printed = [...failed.map(([each]) => each), ''].map((each) => state.output.get(each)).join('');
    this.#record(
      name,
      state,
      Action === 'fail' ? (FailedBuild && this.#buildOutput.get(FailedBuild)) || printed : undefined,
    );
    return printed;
  }

  /** `failure` is what the package printed, if it failed. */
  #record(name: string, { results, output, hasVerdict }: Package, failure: string | undefined): void {
    if (results.size === 0 && failure === undefined) return;
    const folder = this.#folderOf(name);
    const places = folder ? quietly(() => declarations(folder)) : undefined;
    for (const [test, outcome] of results) {
      const path = test.split('/');
      const place = places?.get(path[0] ?? '') ?? { file: folder };
      if (outcome) this.list.test({ ...place, path, outcome, message: output.get(test) });
    }
    if (failure === undefined) return;
    if (!hasVerdict) this.list.gap(results.size > 0 ? 'ended_early' : 'load_failed', failure, folder);
    else if (![...results.values()].includes('failed')) this.list.gap('error', failure, folder);
  }
}

function findPackage(name: string, cwd: string): string | undefined {
  const { stdout } = spawnSync('go', ['list', '-e', '-find', '-json=false', '-f', '{{.Dir}}', name], {
    cwd,
    encoding: 'utf8',
  });
  return stdout?.trim() || undefined;
}

/** go names a test's package, but not its file. */
function declarations(folder: string): Map<string, { file: string; line: number }> {
  const files = readdirSync(folder).filter((name) => name.endsWith('_test.go'));
  return new Map(
    files.flatMap((name) => {
      const file = join(folder, name);
      return readFileSync(file, 'utf8')
        .split('\n')
        .flatMap((text, index) => {
          const declared = /^func ([^\s(]+)\(/.exec(text)?.[1];
          return declared ? [[declared, { file, line: index + 1 }] as const] : [];
        });
    }),
  );
}
