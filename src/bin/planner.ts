import '../base/zod-settings.ts';
import { TriangleError } from '../base/errors.ts';
import { redact } from '../base/redact.ts';
import { amendRun, isUntold, readRun } from '../jobs/plan-runs.ts';
import { goOn } from '../phases/run/go-on.ts';
import { landingsOf, stayWithRun } from '../phases/run/in-team.ts';
import { openWorkspace } from '../phases/workspace.ts';
import { startNotifier } from '../scheduler/announce.ts';
import { appointDeputy } from '../system/deputy.ts';
import { createRuntime } from '../system/runtime.ts';
import { openRuntime } from '../team/open.ts';

/** Longer than a dead process keeps its lock. */
const PATIENCE_MS = 30_000;
const MAX_DEATHS = 5;

const { paths, logDefect } = createRuntime();
const patience = AbortSignal.timeout(PATIENCE_MS);

/** Goes on with the run of the plan in `root`, with the settings of whoever asked for it. */
async function main([root = '', deaths = '0']: string[]): Promise<void> {
  const run = await readRun(paths, root);
  if (!run) return;
  const pinned = Object.entries(run.settings.environment).map(([name, value]) => [name, value || undefined]);
  const runtime = await openRuntime({ ...process.env, ...Object.fromEntries(pinned) }, run.clientName);
  const landings = await landingsOf(runtime, run);
  const dismissDeputy = await appointDeputy(runtime, 'plan', root, String(Number(deaths) + 1));
  try {
    if (Number(deaths) >= MAX_DEATHS)
      throw new TriangleError('start_failed', 'The process that moves it on keeps dying. Run `dev-triangle doctor`.');
    const workspace = { ...(await openWorkspace(runtime, root)), namedPlan: run.file };
    await goOn(workspace, { signal: new AbortController().signal, progress() {} }, { patience });
  } catch (error) {
    if (!(error instanceof TriangleError)) throw error;
    const needs = redact(error.message);
    await amendRun(paths, run, { needs, seen: undefined, isTold: run.isTold && needs === run.needs });
  } finally {
    dismissDeputy();
  }
  if (landings !== undefined) await amendRun(paths, run, { landings });
  const after = await readRun(paths, root);
  if (after && isUntold(after)) await startNotifier(runtime);
  await stayWithRun(runtime, root);
}

main(process.argv.slice(2)).catch((err) => {
  if (err === patience.reason) return;
  logDefect(err);
  process.exitCode = 1;
});
