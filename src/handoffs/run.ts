import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { now } from '../../ledger/common.ts';
import { awaitsReport, type HandoffLaunch, type HandoffRecord } from '../../ledger/handoff.ts';
import { resultPathOf, resultProblem } from '../../ledger/result-path.ts';
import { hasCode, messageOf } from '../base/errors.ts';
import { redactDeep } from '../base/redact.ts';
import { clip, printable, tail } from '../base/text.ts';
import type { AgentOutcome, LocalAgent } from '../providers/contract.ts';
import { loadLocalAgent } from '../providers/registry.ts';
import { forgetStatus } from '../providers/remembered-status.ts';
import { changes } from '../scheduler/changes.ts';
import { takeInReport } from '../scheduler/reports.ts';
import type { Claim } from '../scheduler/supervise.ts';
import { discardRun, endRuns } from '../system/spooled-run.ts';
import { runConfined } from '../workspaces/sandbox/run.ts';
import { describeRun, handoffFiles } from './agent-run.ts';
import { reachOf } from './reach.ts';

const KEPT_CHARS = 1500;
/** How long an agent may go on after its report: time for a last message and the usage figures. */
const GRACE_MS = { verifier: 10_000, worker: 60_000 };

type LastRun = NonNullable<HandoffRecord['lastRun']>;

/** Runs a queued handoff's agent, or adopts it, until it has ended. A finished run is not repeated. */
export async function runHandoff(claim: Claim, id: string, asLaunched?: HandoffLaunch): Promise<HandoffRecord> {
  const { runtime } = claim;
  const queued = await takeInReport(runtime, id);
  const launch = asLaunched ?? queued.launch;
  if (!launch || queued.lastRun?.finishedAt || !(queued.lastRun || awaitsReport(queued))) return queued;

  const agent = await loadLocalAgent(launch.provider.kind);
  const running = await claim.update('handoff', id, (handoff) =>
    handoff.lastRun
      ? undefined
      : { ...(awaitsReport(handoff) && { status: 'RUNNING' }), lastRun: { startedAt: now() } },
  );
  const { lastRun, detail } = await watchAgent(claim, agent, running, launch).catch((error) => {
    if (!hasCode(error, 'program_not_found')) throw error;
    return { lastRun: { ending: 'failed' } satisfies LastRun, detail: messageOf(error) };
  });
  if (lastRun.ending === 'auth') await forgetStatus(runtime.paths, launch.provider.kind);
  // A report that was written in time counts, even if we notice it only now.
  const problem = await resultProblem(runtime.paths, await takeInReport(runtime, id));
  const handsOver = agent.handsOver?.(launch.provider, runtime.env);
  const ended = await claim.update('handoff', id, (handoff) => ({
    lastRun: { ...handoff.lastRun, ...lastRun, finishedAt: now() },
    ...(awaitsReport(handoff) && withoutReport(lastRun, launch, { detail, problem, handsOver })),
  }));
  await discardRun(handoffFiles(runtime.paths, ended).spool);
  return ended;
}

async function watchAgent(claim: Claim, agent: LocalAgent, handoff: HandoffRecord, launch: HandoffLaunch) {
  const { runtime } = claim;
  const files = handoffFiles(runtime.paths, handoff);
  const run = await describeRun(runtime, agent, handoff, launch, await resultPathOf(runtime.paths, handoff));
  await endRuns(dirname(files.spool), files.spool);
  await mkdir(dirname(run.resultPath), { recursive: true });

  const reach = await reachOf(runtime, agent, handoff, run);
  const reader = agent.reader(run);
  const stop = new AbortController();
  const signal = AbortSignal.any([claim.signal, stop.signal]);
  const lingering = stopAfterReport(claim, handoff.id, GRACE_MS[launch.role], stop);
  let version: string | undefined;
  const result = await runConfined(runtime, reach, {
    folder: files.spool,
    logPath: files.log,
    timeoutMs: launch.timeoutSec * 1000,
    signal,
    leaveDescendants: reach.isUsersOwn,
    onLine: (stream, text) => reader.line(stream, text) === 'stop' && stop.abort(),
    async program() {
      await mkdir(run.stateFolder, { recursive: true, mode: 0o700 });
      const program = await agent.launch(run);
      version = program.version;
      return { ...program, cwd: program.cwd ?? run.folder, env: { ...run.env, ...program.env } };
    },
  }).finally(() => {
    stop.abort();
    return lingering;
  });
  claim.signal.throwIfAborted();
  return summarize(result, redactDeep(reader.outcome(result.exitCode)), launch, version);
}

async function stopAfterReport({ runtime }: Claim, id: string, graceMs: number, stop: AbortController) {
  let reportedAt = Number.POSITIVE_INFINITY;
  for await (const _ of changes(runtime, stop.signal)) {
    const handoff = await takeInReport(runtime, id).catch(() => undefined);
    if (handoff?.submittedResult) reportedAt = Math.min(reportedAt, Date.now());
    if (Date.now() - reportedAt >= graceMs) stop.abort();
  }
}

function summarize(
  result: Awaited<ReturnType<typeof runConfined>>,
  outcome: AgentOutcome,
  launch: HandoffLaunch,
  version?: string,
) {
  const { name } = launch.provider;
  const overruled = {
    timed_out: { ending: 'timed_out', detail: `${name} was ended after its ${launch.timeoutSec} s. Raise timeoutSec.` },
    lost: { ending: 'interrupted', detail: `${name} was killed before it had finished. What it changed is kept.` },
    exited: outcome,
    aborted: outcome,
  } as const;
  const { ending, detail } = overruled[result.ending];
  const lastRun: LastRun = {
    ending,
    limit: outcome.limit,
    version,
    exitCode: result.exitCode ?? null,
    sessionId: outcome.sessionId && clip(outcome.sessionId, 200),
    finalMessage: outcome.finalMessage && clip(printable(outcome.finalMessage), KEPT_CHARS),
    sessionGone: outcome.sessionGone,
    usage: outcome.usage,
    usageIsCumulative: outcome.usageIsCumulative,
    confinement: result.confinement,
    stdoutTail: tail(printable(result.stdoutTail), KEPT_CHARS),
    stderrTail: tail(printable(result.stderrTail), KEPT_CHARS),
  };
  return { lastRun, detail: detail && clip(printable(detail), KEPT_CHARS) };
}

/** Silence and exit 0 are not a verdict. */
function withoutReport(
  { ending }: LastRun,
  launch: HandoffLaunch,
  { detail, problem, handsOver }: { detail?: string; problem?: string; handsOver?: boolean },
) {
  if (ending === 'timed_out') return { status: 'TIMED_OUT', reason: ending, detail };
  if (ending === 'refused') return { status: 'DEGRADED_NO_RESULT', reason: ending, detail };
  if (ending !== 'finished') return { status: 'FAILED', reason: ending, detail };
  if (handsOver) return { status: 'LAUNCHED' };
  if (launch.role === 'worker') return { status: 'FINISHED' };
  return {
    status: 'DEGRADED_NO_RESULT',
    reason: 'no_report',
    detail: [`${launch.provider.name} ended without a report.`, problem].filter(Boolean).join(' '),
  };
}
