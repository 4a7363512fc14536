import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { runReal } from './real-program.ts';
import { quietly, type Recorder, type Result, startList } from './recorder.ts';

const OUTCOMES: Record<string, Result['outcome']> = { ok: 'passed', FAILED: 'failed', ignored: 'skipped' };
/** With these, `cargo test` runs no test, or prints in a form that somebody else reads. */
const NOT_FOR_US = /^(-h|--help|--no-run|--list|--bench|--message-format|--format)(=|$)/;
const COMPILER_CHARS = 8000;

interface Artifact {
  executable?: string | null;
  target?: { name: string; src_path: string; doctest?: boolean };
}

/** Runs `cargo test` and reads its text, since results as JSON need a nightly compiler. */
export async function runCargo(args: string[]): Promise<number> {
  const subcommand = args.findIndex((arg) => !/^[+-]/.test(arg));
  if (!/^t(est)?$/.test(args[subcommand] ?? '') || args.some((arg) => NOT_FOR_US.test(arg)))
    return runReal('cargo', args);

  // The JSON names each binary's source. Without --no-fail-fast, one red test would hide all later binaries.
  const ours = ['--message-format=json-render-diagnostics', '--no-fail-fast'].filter((arg) => !args.includes(arg));
  // Quiet output has a dot in the place of each name.
  const loud = args.toSpliced(subcommand + 1, 0, ...ours).filter((arg) => arg !== '-q' && arg !== '--quiet');
  const reader = new OutputReader(startList('cargo'));
  const code = await runReal('cargo', loud, {
    withErrors: true,
    onLine(line) {
      if (!quietly(() => reader.takeMessage(line))) process.stdout.write(`${line}\n`);
      quietly(() => reader.take(stripVTControlCharacters(line)));
    },
  });
  reader.end(code);
  return code;
}

/** One binary's tests, from `running N tests` to `test result`. */
interface Batch {
  count: number;
  outcomes: Map<string, Result['outcome']>;
  messages: Map<string, string>;
  /** The test whose verdict is still to come, after what it prints with --nocapture. */
  awaited?: string;
  /** The failed test whose output is being shown. */
  shown?: string;
}

class OutputReader {
  readonly #list: Recorder;
  /** The root file of each test binary and of each library, by the name that cargo announces it with. */
  readonly #roots = new Map<string, string>();
  #root: string | undefined;
  #batch: Batch | undefined;
  #isBuilt = false;
  #compilerOutput = '';

  constructor(list: Recorder) {
    this.#list = list;
  }

  /** Whether the line is one of the messages that we asked for. */
  takeMessage(line: string): boolean {
    if (this.#isBuilt || !line.startsWith('{"reason":')) return false;
    const { executable, target, success }: Artifact & { success?: boolean } = JSON.parse(line);
    if (target && executable) this.#roots.set(basename(executable), target.src_path);
    if (target?.doctest) this.#roots.set(target.name.replaceAll('-', '_'), target.src_path);
    this.#isBuilt = success === true;
    return true;
  }

  take(line: string): void {
    const binary = /^ +(?:Running .*[\\/]deps[\\/]([\w.-]+)|Doc-tests (\S+))/.exec(line);
    const root = binary && this.#roots.get(binary[1] ?? binary[2]?.replaceAll('-', '_') ?? '');
    if (root) {
      this.#close(false);
      this.#root = root;
    } else if (this.#batch) this.#takeResult(this.#batch, line);
    else if (/^running \d+ tests?$/.test(line)) {
      this.#batch = { count: Number(line.split(' ')[1]), outcomes: new Map(), messages: new Map() };
    } else if (!this.#isBuilt && (this.#compilerOutput || line.startsWith('error')) && !line.startsWith('{')) {
      this.#compilerOutput = `${this.#compilerOutput}${line}\n`.slice(0, COMPILER_CHARS);
    }
  }

  end(code: number): void {
    this.#close(false);
    if (code !== 0 && !this.#isBuilt) this.#list.gap('load_failed', this.#compilerOutput);
    this.#list.end();
  }

  #takeResult(batch: Batch, line: string): void {
    const totals = /^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored/.exec(line);
    // A test may print the output of another run, which has other totals.
    if (totals && totals.slice(1).reduce((sum, count) => sum + Number(count), 0) === batch.count) {
      this.#close(true);
      return;
    }
    const heading = /^---- (.+) stdout ----$/.exec(line)?.[1];
    if (heading || /^(failures|successes):$/.test(line)) batch.shown = heading ?? '';
    else if (batch.shown !== undefined)
      batch.messages.set(batch.shown, `${batch.messages.get(batch.shown) ?? ''}${line}\n`);
    else {
      const [, name = batch.awaited, rest = line] = /^test (.+?)(?: - should panic)? \.\.\. (.*)/.exec(line) ?? [];
      const outcome = OUTCOMES[/^(ok|FAILED|ignored)(?:$|, | <)/.exec(rest)?.[1] ?? ''];
      if (name && outcome) batch.outcomes.set(name, outcome);
      batch.awaited = outcome ? undefined : name;
    }
  }

  #close(hasEnded: boolean): void {
    if (!this.#batch) return;
    const { count, outcomes, messages } = this.#batch;
    this.#batch = undefined;
    // Tests end in any order, and the examples of one item differ only by their lines.
    for (const [name, outcome] of [...outcomes].sort(([a], [b]) => a.localeCompare(b, 'en', { numeric: true }))) {
      this.#list.test({ ...locate(name, this.#root), outcome, message: messages.get(name) });
    }
    if (!hasEnded) this.#list.gap('ended_early', 'The test binary exited before its tests had ended.', this.#root);
    else if (outcomes.size < count) this.#list.gap('no_report', 'What the tests printed hid some results.', this.#root);
  }
}

/** Follows a test's modules from the crate's root as far as they have files of their own. */
function locate(name: string, root: string | undefined): Pick<Result, 'file' | 'path' | 'line'> {
  const [, source, item, line] = /^(.+\.\w+) - (.*?) ?\(line (\d+)\)/.exec(name) ?? [];
  if (source)
    return {
      file: root && above(dirname(root), source),
      path: [...(item ? item.split('::') : []), 'example'],
      line: Number(line),
    };
  const path = name.split('::');
  let [file, folder] = [root, dirname(root ?? '')];
  for (const module of root ? path.slice(0, -1) : []) {
    folder = join(folder, module);
    const own = [`${folder}.rs`, join(folder, 'mod.rs')].find((each) => each !== root && existsSync(each));
    if (!own) break;
    file = own;
    path.shift();
  }
  return { file, path };
}

/** An example's path starts at its package or at the workspace, by the version of cargo. */
function above(folder: string, path: string): string | undefined {
  if (existsSync(join(folder, path))) return join(folder, path);
  return dirname(folder) === folder ? undefined : above(dirname(folder), path);
}
