import { findHandoff } from '../../../ledger/find-handoff.ts';
import { awaitsReport, type HandoffLaunch, type HandoffRecord } from '../../../ledger/handoff.ts';
import { resultView } from '../../../ledger/mailbox.ts';
import { RESULT_MARKER } from '../../../ledger/result-marker.ts';
import { chooseResultPath } from '../../../ledger/result-path.ts';
import { asKind, updateAs } from '../../../ledger/store.ts';
import { recordView } from '../../../ledger/view.ts';
import { callWaitSec } from '../../base/call-wait.ts';
import { TriangleError } from '../../base/errors.ts';
import { userPath } from '../../base/home.ts';
import type { Caller } from '../../base/tool.ts';
import { describeRun } from '../../handoffs/agent-run.ts';
import { currentHandoff, waitForHandoff } from '../../handoffs/follow.ts';
import { isUnderWay, queueHandoff, refuseTaskHandoff } from '../../handoffs/queue.ts';
import { antigravityConfig, commandLine, describeCli } from '../../providers/antigravity/config.ts';
import { loadProfile, resolveProvider } from '../../providers/profile.ts';
import { loadLocalAgent } from '../../providers/registry.ts';
import { refuseInsideWorker } from '../../scheduler/queue.ts';
import { untilReleased } from '../../scheduler/stop.ts';
import type { Runtime } from '../../system/runtime.ts';
import type { Parsed, runInput } from './input.ts';

/** How long to wait, after the report, for the agent to exit, so that the answer can carry its exit code. */
const EXIT_PATIENCE_SEC = 2;

type RunArguments = Parsed<typeof runInput>;

export async function detectCli(runtime: Runtime, { command }: { command?: string }) {
  return describeCli((await configure(runtime, { command }, [])).provider, runtime.env);
}

/** Queues the run. Asking again while it is under way starts nothing new. */
export async function runVerification(runtime: Runtime, args: RunArguments, caller: Caller) {
  const waitSec = callWaitSec(runtime.env, args.resultTimeoutSec);
  refuseInsideWorker(runtime.env);
  const seen = await currentHandoff(runtime, (await findHandoff(runtime.store, args.handoff)).id);
  refuseTaskHandoff(seen);
  // Its folder and its brief were chosen for another machine, by somebody who may not choose any here.
  if (seen.madeElsewhere) {
    const next = 'Run it from there, or create a handoff of your own.';
    throw new TriangleError('made_elsewhere', `${seen.id} was created on another of the team's machines. ${next}`);
  }
  const named = args.repoPath ?? seen.repoPath;
  const folder = named ? userPath(named) : process.cwd();
  const repositories = [named, seen.repoPath].flatMap((path) => (path ? userPath(path) : []));
  const { provider, maxParallel } = await configure(runtime, args, repositories);
  const launch: HandoffLaunch = { provider, role: 'verifier', folder, timeoutSec: args.timeoutSec };
  const resultPath = await chooseResultPath(runtime.paths, seen, args.resultPath, true);
  const { available, note } = await describeCli(provider, runtime.env);
  const run = await describeRun(runtime, await loadLocalAgent(provider.kind), seen, launch, resultPath);

  if (args.dryRun) {
    const preview = { dryRun: true, commandLine: await commandLine(run), available, resultMarker: RESULT_MARKER };
    return { ...describe(seen), ...preview, executionStyle: provider.options?.executionStyle, resultPath };
  }
  let handoff = seen;
  if (!isUnderWay(seen)) {
    if (!available) throw await block(runtime, seen, note);
    handoff = await queueHandoff(runtime, seen, { launch, resultPath, maxParallel });
  }
  if (!args.waitForResult) return describe(handoff);

  const { value, timedOut } = await waitForHandoff(runtime, handoff.id, waitSec, caller);
  handoff = timedOut ? value : asKind('handoff', await untilReleased(runtime, handoff.id, EXIT_PATIENCE_SEC));
  return { ...describe(handoff), result: await resultView(runtime, handoff), timedOut };
}

async function configure(runtime: Runtime, choices: Partial<RunArguments>, repositories: string[]) {
  const { command, promptArg, mode, windowMode, executionStyle } = choices;
  const { env, paths } = runtime;
  const profile = await loadProfile(runtime);
  const candidates = [resolveProvider(profile, 'verifier'), resolveProvider(profile, 'verifier', 'antigravity')];
  const provider = await antigravityConfig(
    { command, promptArg, mode, windowMode, executionStyle },
    candidates.find((candidate) => candidate?.kind === 'antigravity'),
    { env, untrustedFolders: [...repositories, paths.worktrees, paths.results, paths.patches] },
  );
  return { provider, maxParallel: profile.maxParallel };
}

async function block({ store }: Runtime, { id }: HandoffRecord, detail: string): Promise<TriangleError> {
  const status = 'BLOCKED_NO_ANTIGRAVITY_CLI';
  await updateAs(store, 'handoff', id, (handoff) =>
    handoff.submittedResult || (handoff.supervision && awaitsReport(handoff)) ? undefined : { status, detail },
  );
  return new TriangleError('program_not_found', detail, { details: { status } });
}

function describe(handoff: HandoffRecord) {
  const { status, resultPath, lastRun, launch } = handoff;
  return {
    handoff: recordView(handoff),
    status,
    exitCode: lastRun?.exitCode ?? null,
    executionStyle: launch?.provider.options?.executionStyle,
    resultPath,
    stdoutTail: lastRun?.stdoutTail ?? '',
    stderrTail: lastRun?.stderrTail ?? '',
  };
}
