import { join } from 'node:path';
import { messageOf } from '../../base/errors.ts';
import { uniqueName, writeAtomic } from '../../base/files.ts';
import { withLongLock } from '../../base/lock.ts';
import { redact } from '../../base/redact.ts';
import { sha256 } from '../../base/text.ts';
import type { Runtime } from '../../system/runtime.ts';
import { workspaceAt } from '../../workspaces/workspace.ts';
import { type CommandPlace, type PhaseResult, runPhase } from '../running/run-commands.ts';
import type { Suite } from '../suites/suite.ts';
import type { Command } from '../suites/verify-file.ts';
import { Files } from './files.ts';
import type { Install } from './install.ts';
import { removeAll } from './kept-copy.ts';
import { digestOfInputs, digestOfMachine } from './key.ts';
import { nodeInstall } from './node.ts';
import { pipInstall, poetryInstall, uvInstall } from './python.ts';
import { type Step, stepsOf } from './steps.ts';
import { entryOf, keep, prune, restore } from './store.ts';

const RECOGNISERS = [
  { program: /^(npm|pnpm|yarn)$/, recognise: nodeInstall },
  { program: /^python[\d.]*$/, recognise: pipInstall },
  { program: /^uv$/, recognise: uvInstall },
  { program: /^poetry$/, recognise: poetryInstall },
];

/**
 * Runs a suite's setup in a workspace in which nothing else has run. An install of dependencies is run once for all
 * workspaces that ask for the same ones; every other step runs each time.
 */
export async function runSetup(runtime: Runtime, suite: Suite, place: CommandPlace): Promise<PhaseResult> {
  const setup = new Setup(runtime, suite, place);
  for (const queue = suite.setup.flatMap(stepsWorthParting); queue[0] && setup.isGoing; ) {
    const [first, ...later] = queue;
    const recognise = recogniserOf(first);
    const files = recognise && (await Files.of(place.folder));
    const install = files && (await recognise([first, ...later], files, runtime.env));
    const asWritten = queue.splice(0, install?.steps ?? 1).map(({ command }) => command);
    const rest = install && (await setup.provide(install, files, asWritten));
    await setup.run(rest ?? asWritten);
  }
  return setup.result;
}

function recogniserOf({ words: [name = ''] }: Step) {
  return RECOGNISERS.find(({ program }) => program.test(name))?.recognise;
}

/** A line with no install in it is run as it was written. */
function stepsWorthParting(command: Command): Step[] {
  const steps = stepsOf(command);
  const mayInstall = steps.some((step) => recogniserOf(step) || step.words.includes('install'));
  return mayInstall ? steps : [{ command, folder: '.', words: [] }];
}

class Setup {
  result: PhaseResult = { outcome: 'passed', commands: [] };
  private readonly runtime: Runtime;
  private readonly suite: Suite;
  private readonly place: CommandPlace;

  constructor(runtime: Runtime, suite: Suite, place: CommandPlace) {
    this.runtime = runtime;
    this.suite = suite;
    this.place = place;
  }

  get isGoing(): boolean {
    return this.result.outcome === 'passed';
  }

  async run(setup: Command[]): Promise<void> {
    if (!this.isGoing || setup.length === 0) return;
    const earlier = this.result.commands;
    const spentMs = earlier.reduce((sum, { durationMs }) => sum + durationMs, 0);
    const result = await runPhase(this.runtime, { ...this.suite, setup }, 'setup', { ...this.place, spentMs });
    this.result = { ...result, commands: [...earlier, ...result.commands] };
  }

  /** Gets the dependencies into the workspace, and says what is left to run. Undefined leaves it to the steps as written. */
  async provide(install: Install, files: Files, asWritten: Command[]): Promise<string[] | undefined> {
    const { runtime, suite, place } = this;
    const [{ repoPath }, inputs, machine] = await Promise.all([
      workspaceAt(place.folder),
      digestOfInputs(files, install),
      digestOfMachine(runtime.env, suite.env, install.toolchain),
    ]);
    if (!inputs) return undefined;
    const entry = entryOf(runtime.paths, sha256(JSON.stringify([repoPath, asWritten, install.fetch, inputs, machine])));
    // Whoever waits for the lock finds the install made.
    const reuseOrMake = async () => (await this.reuse(entry, install)) ?? this.make(entry, install, files, inputs);
    return (await this.reuse(entry, install)) ?? withLongLock(`${entry}.lock`, reuseOrMake, place.signal);
  }

  private async reuse(entry: string, { floats }: Install): Promise<string[] | undefined> {
    const { jobId, folder, label } = this.place;
    const startedAt = Date.now();
    const kept = await restore(entry, folder, floats).catch((error) => this.note('used', error));
    if (!kept) return undefined;
    const logPath = join(this.runtime.paths.logs, jobId, `${label}-${startedAt}-${uniqueName().slice(-4)}-setup-1.log`);
    const madeAt = new Date(kept.madeAt).toISOString();
    await writeAtomic(logPath, `Not run. A copy was taken of what it made for ${kept.jobId} at ${madeAt}.\n`);
    const reused = kept.fetch.map((command, index) => ({
      command,
      phase: 'setup' as const,
      exitCode: 0,
      durationMs: index === 0 ? Date.now() - startedAt : 0,
      logPath,
      reused: true,
    }));
    this.result.commands.push(...reused);
    return kept.finish;
  }

  private async make(entry: string, install: Install, files: Files, inputs: string): Promise<string[] | undefined> {
    const before = this.result;
    await this.run(install.fetch);
    const { fetch, finish } = this.isGoing ? await install.rest() : { fetch: [], finish: [] };
    await this.run(fetch);
    const outputs = await files.added();
    if (!this.isGoing) {
      if (this.result.commands.at(-1)?.timedOut) return [];
      // It may be our way of running it that fails, as with an older manager. Only the steps as written can say.
      await removeAll(files.root, outputs);
      this.result = before;
      return undefined;
    }
    // A copy would not bring back an edit to a manifest, which a check may look for.
    const isWhole =
      (!install.makes || outputs.includes(install.makes)) && (await digestOfInputs(files, install)) === inputs;
    if (!isWhole) return finish;
    const made = {
      jobId: this.place.jobId,
      madeAt: Date.now(),
      fetch: [...install.fetch, ...fetch].map(redact),
      finish,
    };
    await keep(entry, files.root, outputs, made)
      .then(() => prune(this.runtime.paths))
      .catch((error) => this.note('kept', error));
    return finish;
  }

  /** Without its copy an install is only slower. */
  private note(what: string, error: unknown): undefined {
    this.runtime.log('warn', `an install could not be ${what}`, { reason: messageOf(error) });
  }
}
