import { join, sep } from 'node:path';
import { uniqueName } from '../../../base/files.ts';
import { redact } from '../../../base/redact.ts';
import { failingOutput } from '../../../checks/running/failing-output.ts';
import type { Suite } from '../../../checks/suites/suite.ts';
import { DEFAULT_TIMEOUT_SEC } from '../../../checks/suites/verify-file.ts';
import type { Claim } from '../../../scheduler/supervise.ts';
import { narrowEnvironment } from '../../../system/environment.ts';
import { discardRun, type SpooledRunResult, wasKilled } from '../../../system/spooled-run.ts';
import { runConfined } from '../../../workspaces/sandbox/run.ts';
import type { HookName, Hooks } from './find.ts';

/** An alias is run by git's own shell, which on Windows is the only one that can start a hook. */
const THROUGH_GIT = ['-c', 'alias.start-hook=!exec "$@" #', 'start-hook'];
const NOT_STARTED = [126, 127];
/** What the managers' stubs say where the manager is missing. lefthook's then exits with 0. */
const NO_MANAGER = /^(Can't find lefthook in PATH|`pre-commit` not found)/m;
/** The framework installs a hook's tools on first use, in a folder that the sandbox keeps read-only. */
const NO_TOOLS = /^An unexpected error has occurred: .*(Read-only file system|readonly database)/m;

export interface HookPlace {
  claim: Claim;
  hooks: Hooks;
  /** The task whose log gets the output. */
  taskId: string;
  folder: string;
  suite: Suite | undefined;
}

export interface Failure {
  hook: HookName;
  output: string;
  /** Set when the hook came to no judgement: what happened instead. */
  trouble?: string;
}

/** Runs one hook in a workspace, confined as a check is. Undefined when it passes. */
export async function runHook(place: HookPlace, hook: HookName, ...args: string[]): Promise<Failure | undefined> {
  const { claim, hooks, folder, suite } = place;
  const { runtime, signal } = claim;
  const { repoPath } = hooks;
  const inWorkspace = hooks.folder === hooks.own ? '.git/hooks' : hooks.inTree;
  const path = `${inWorkspace ?? hooks.folder.replaceAll(sep, '/')}/${hook}`;
  const timeoutSec = suite?.timeoutSec ?? DEFAULT_TIMEOUT_SEC;
  // Without CI, unlike a check: many a hook does nothing where that is set.
  const env = { NO_COLOR: '1', GIT_EDITOR: ':', ...narrowEnvironment(runtime.env, suite?.env) };
  const spool = join(runtime.paths.spool, claim.jobId, 'check');
  const logName = `${hook}-${Date.now()}-${uniqueName().slice(-4)}-hook-1.log`;
  const logPath = join(runtime.paths.logs, place.taskId, logName);

  const result = await runConfined(
    runtime,
    { repoPath, folder, read: inWorkspace ? [] : [hooks.folder] },
    {
      folder: spool,
      logPath,
      program: async () => ({ command: 'git', args: [...THROUGH_GIT, path, ...args], cwd: folder, env }),
      timeoutMs: timeoutSec * 1000,
      signal,
    },
  );
  await discardRun(spool);
  signal.throwIfAborted();
  const output = redact(await failingOutput(result, logPath));
  if (result.exitCode === 0 && !NO_MANAGER.test(output)) return undefined;
  const notices = result.confinement.notices ?? [];
  return { hook, output: [output, ...notices].join('\n').trim(), trouble: troubleOf(result, output, timeoutSec) };
}

function troubleOf({ ending, exitCode, stderrTail }: SpooledRunResult, output: string, timeoutSec: number) {
  if (ending === 'timed_out') return `was ended at the suite's limit of ${timeoutSec} s`;
  if (wasKilled(exitCode)) return 'was killed';
  if (stderrTail.startsWith('bwrap: ')) return 'could not be started in the sandbox';
  if (NO_TOOLS.test(output)) return 'has yet to install its tools, which `pre-commit install-hooks` does';
  const isMissing = NOT_STARTED.includes(exitCode ?? 0) || NO_MANAGER.test(output);
  return isMissing ? 'needs a program that is neither on PATH nor installed by the suite\'s "setup"' : undefined;
}
