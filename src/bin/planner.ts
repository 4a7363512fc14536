import '../base/zod-settings.ts';
import { TriangleError } from '../base/errors.ts';
import { redact } from '../base/redact.ts';
import { amendRun, isUntold, readRun } from '../jobs/plan-runs.ts';
import { goOn } from '../phases/run/go-on.ts';
import { openWorkspace } from '../phases/workspace.ts';
import { startNotifier } from '../scheduler/announce.ts';
import { createRuntime } from '../system/runtime.ts';
import { openRuntime } from '../team/open.ts';

/** Longer than a dead process keeps its lock. */
const PATIENCE_MS = 30_000;

const { paths, logDefect } = createRuntime();
const patience = AbortSignal.timeout(PATIENCE_MS);

/** Goes on with the run of the plan in `root`, with the settings of whoever asked for it. */
async function main(root: string): Promise<void> {
  const run = await readRun(paths, root);
  if (!run) return;
  const pinned = Object.entries(run.settings.environment).map(([name, value]) => [name, value || undefined]);
  const runtime = await openRuntime({ ...process.env, ...Object.fromEntries(pinned) }, run.clientName);
  try {
    const workspace = { ...(await openWorkspace(runtime, root)), namedPlan: run.file };
    await goOn(workspace, { signal: new AbortController().signal, progress() {} }, { patience });
  } catch (error) {
    if (!(error instanceof TriangleError)) throw error;
    const needs = redact(error.message);
    await amendRun(paths, run, { needs, seen: undefined, isTold: run.isTold && needs === run.needs });
  }
  const after = await readRun(paths, root);
  if (after && isUntold(after)) await startNotifier(runtime);
}

main(process.argv[2] ?? '').catch((err) => {
  if (err === patience.reason) return;
  logDefect(err);
  process.exitCode = 1;
});
