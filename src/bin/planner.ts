import '../base/zod-settings.ts';
import { TriangleError } from '../base/errors.ts';
import { goOn } from '../phases/run/go-on.ts';
import { readRun } from '../phases/run/state.ts';
import { openWorkspace } from '../phases/workspace.ts';
import { createRuntime } from '../system/runtime.ts';

/** Longer than a dead process keeps its lock. */
const PATIENCE_MS = 30_000;

const { paths, log, logDefect } = createRuntime();
const patience = AbortSignal.timeout(PATIENCE_MS);

/** Goes on with the run of the plan in `root`, with the settings of whoever asked for it. */
async function main(root: string): Promise<void> {
  const run = await readRun(paths, root);
  if (!run) return;
  const pinned = Object.entries(run.settings.environment).map(([name, value]) => [name, value || undefined]);
  const runtime = createRuntime({ ...process.env, ...Object.fromEntries(pinned) }, run.clientName);
  const workspace = { ...(await openWorkspace(runtime, root)), namedPlan: run.file };
  await goOn(workspace, { signal: new AbortController().signal, progress() {} }, { patience });
}

main(process.argv[2] ?? '').catch((err) => {
  if (err === patience.reason) return;
  if (err instanceof TriangleError) return log('warn', 'could not go on with a plan', { err });
  logDefect(err);
  process.exitCode = 1;
});
