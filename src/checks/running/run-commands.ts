import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Confinement } from '../../../ledger/common.ts';
import type { SuiteRun } from '../../../ledger/evidence.ts';
import { uniqueName } from '../../base/files.ts';
import { redact } from '../../base/redact.ts';
import { clip } from '../../base/text.ts';
import type { Program } from '../../system/detached.ts';
import { narrowEnvironment } from '../../system/environment.ts';
import type { Runtime } from '../../system/runtime.ts';
import { discardRun, endRuns, type SpooledRunResult, wasKilled } from '../../system/spooled-run.ts';
import { runConfined } from '../../workspaces/sandbox/run.ts';
import { stateOf, workspaceAt } from '../../workspaces/workspace.ts';
import { holdsAll, Observer, type Start } from '../reports/observer.ts';
import { outcomeOf } from '../reports/outcome.ts';
import { NO_LIST, type Test, type TestList } from '../reports/test-list.ts';
import type { Suite } from '../suites/suite.ts';
import { type Command, commandText, VERIFY_PATH } from '../suites/verify-file.ts';
import { failingOutput } from './failing-output.ts';
import { couldNotStart } from './missing-program.ts';

const RUN_FOLDER = 'check';

/** An empty run that no list shows: unittest has no hook, and `node --test` starts no process without a file. */
const NO_TESTS = /^([#ℹ] tests 0|Ran 0 tests .*)$/m;

export interface CommandPlace {
  jobId: string;
  base?: string;
  /** The checkout to run in. */
  folder: string;
  /** Starts the names of the logs. */
  label: string;
  /** Narrows the checks to these tests, as far as their runners allow. */
  only?: Test[];
  /** What earlier commands of the same phase have taken of its time. */
  spentMs?: number;
  signal?: AbortSignal;
}

type Phase = 'setup' | 'check';
export type PhaseResult = Pick<SuiteRun, 'outcome' | 'detail' | 'commands' | 'failingOutput'> & { list?: TestList };

/** Ends what a killed supervisor left running for this job. Its checkout is half made, so it is never adopted. */
export async function endSurvivors({ paths }: Runtime, jobId: string): Promise<void> {
  await endRuns(join(paths.spool, jobId));
  await discardRun(join(paths.spool, jobId, RUN_FOLDER));
}

/**
 * Runs a suite's setup or its checks, in order, until one fails. Failed tests do not stop the checks, since they may
 * fail on the base as well. Each of the two phases has `timeoutSec` in all.
 */
export async function runPhase(
  runtime: Runtime,
  suite: Suite,
  phase: Phase,
  place: CommandPlace,
): Promise<PhaseResult> {
  const { jobId, signal } = place;
  // CI keeps runners from watching for changes, and from accepting new snapshots or a stray `.only`.
  const env = {
    CI: 'true',
    NO_COLOR: '1',
    ...(phase === 'check' && place.base && { DEV_TRIANGLE_BASE: place.base }),
    ...ownSources(suite, place.folder),
    ...narrowEnvironment(runtime.env, suite.env),
  };
  const folder = join(runtime.paths.spool, jobId, RUN_FOLDER);
  const logName = `${place.label}-${Date.now()}-${uniqueName().slice(-4)}-${phase}`;
  const commands: SuiteRun['commands'] = [];
  let remainingMs = suite.timeoutSec * 1000 - (place.spentMs ?? 0);
  const scratch = join(stateOf(place), 'reports');
  const { repoPath } = await workspaceAt(place.folder);
  const reach = { repoPath, folder: place.folder, write: [scratch] };
  const observer =
    phase === 'check'
      ? await Observer.start({ checkout: place.folder, scratch, reports: suite.reports, only: place.only })
      : undefined;
  const planned = phase === 'setup' ? suite.setup : suite.commands;
  const texts = planned.map((command) => redact(commandText(command)));
  const foundNothing: boolean[] = [];
  let failure: Omit<PhaseResult, 'commands'> | undefined;

  for (const [index, command] of planned.entries()) {
    signal?.throwIfAborted();
    const text = texts[index] ?? '';
    const logPath = join(runtime.paths.logs, jobId, `${logName}-${index + 1}.log`);
    let confinement: Confinement | undefined;
    const start: Start = async (env, onLine) => {
      const result = await runConfined(runtime, reach, {
        folder,
        logPath,
        program: async () => ({ ...programFor(command), cwd: place.folder, env }),
        timeoutMs: remainingMs,
        signal,
        onLine,
      });
      await discardRun(folder);
      signal?.throwIfAborted();
      remainingMs -= result.durationMs;
      confinement = result.confinement;
      return result;
    };
    const { result, testsFailed } = (await observer?.watch(text, env, start)) ?? { result: await start(env) };
    const timedOut = result.ending === 'timed_out' || undefined;
    commands.push({
      command: text,
      phase,
      exitCode: result.exitCode ?? null,
      durationMs: result.durationMs,
      timedOut,
      logPath,
      confinement,
    });
    foundNothing.push(NO_TESTS.test(`${result.stdoutTail}\n${result.stderrTail}`));
    if (result.exitCode !== 0) {
      const output = await failingOutput(result, logPath);
      failure = { ...explainFailure(`\`${clip(text, 200)}\``, phase, result, suite), failingOutput: output };
      if (!testsFailed || failure.outcome !== 'checks_failed') break;
    }
    if (observer?.isDone) break;
  }
  if (!observer) return { outcome: 'passed', ...failure, commands };
  const list = observer.list(texts);
  return { ...outcomeOf(list, failure, foundNothing), commands, list };
}

/** Runs the checks again in a folder where they have run. Narrowing can hide a test, and then they run whole. */
export async function runAgain(runtime: Runtime, suite: Suite, place: CommandPlace, only: Test[]): Promise<TestList> {
  const { list = NO_LIST, outcome } = await runPhase(runtime, suite, 'check', { ...place, only });
  if (holdsAll(list, only) || outcome === 'could_not_check') return list;
  return (await runPhase(runtime, suite, 'check', place)).list ?? NO_LIST;
}

/**
 * A Python suite with no setup runs in the user's environment, where an editable install points at the user's own
 * checkout. The code that is checked has to come first.
 */
function ownSources({ setup }: Suite, folder: string): { PYTHONPATH?: string } {
  const isPackage = ['pyproject.toml', 'setup.py', 'setup.cfg'].some((name) => existsSync(join(folder, name)));
  return isPackage && setup.length === 0 ? { PYTHONPATH: [join(folder, 'src'), folder].join(delimiter) } : {};
}

function programFor(command: Command): Pick<Program, 'command' | 'args' | 'verbatim'> {
  if (typeof command !== 'string') return { command: command[0] ?? '', args: command.slice(1) };
  if (process.platform === 'win32') {
    return { command: 'cmd.exe', args: ['/d', '/s', '/c', `"${command}"`], verbatim: true };
  }
  // `a; b` and `a | tee log` must not pass when `a` fails. Not every sh has pipefail, so a pipe goes to bash.
  const isPiped = /(?<!\|)\|(?!\|)/.test(command) && existsSync('/bin/bash');
  return { command: isPiped ? '/bin/bash' : '/bin/sh', args: [...(isPiped ? ['-o', 'pipefail'] : []), '-ec', command] };
}

function explainFailure(
  command: string,
  phase: Phase,
  { ending, exitCode, stderrTail }: SpooledRunResult,
  suite: Suite,
): Pick<SuiteRun, 'outcome' | 'detail'> {
  const couldNot = (detail: string) => ({ outcome: 'could_not_check' as const, detail });
  if (ending === 'timed_out') {
    return couldNot(
      `${command} was ended at the limit of ${suite.timeoutSec} s. Find what hangs, or raise timeoutSec in ${VERIFY_PATH}.`,
    );
  }
  if (wasKilled(exitCode)) return couldNot(`${command} was killed before it finished. Check again.`);
  if (stderrTail.startsWith('bwrap: ')) return couldNot(`The sandbox could not start ${command}. Read its log.`);
  if (couldNotStart(exitCode, stderrTail)) {
    return couldNot(
      `${command} needs a program that is missing or cannot be run. Install it, or add that step to "setup" in ${VERIFY_PATH}.`,
    );
  }
  if (phase === 'setup') return couldNot(`The setup command ${command} exited with ${exitCode}. Read its log.`);
  return { outcome: 'checks_failed', detail: `${command} exited with ${exitCode}.` };
}
