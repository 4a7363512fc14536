import { ownProgram } from '../../base/install.ts';
import { readRuns } from '../../jobs/plan-runs.ts';
import { catchUp } from '../../scheduler/scheduler.ts';
import type { Claim, Driver } from '../../scheduler/supervise.ts';
import { run } from '../../system/process.ts';

/**
 * A supervisor that has landed its task moves the repository's plan on before it lets go. So a kill only repeats that,
 * and nobody is told that all is done between two phases.
 */
export function withPlans(driver: Driver): Driver {
  return { ...driver, tidy: (claim) => driver.tidy(claim).finally(() => afterLanding(claim)) };
}

async function afterLanding({ runtime, jobId, update }: Claim): Promise<void> {
  const { store, paths, env } = runtime;
  const task = await store.get(jobId);
  if (task?.kind !== 'task' || task.status !== 'LANDED') return;
  for (const { root, isFinished } of await readRuns(paths, task.repoPath)) {
    const landed = await store.getMany(task.landing?.batch?.ids ?? [jobId]);
    if (isFinished && !landed.some((each) => each.kind === 'task' && each.undoes)) continue;
    // A gate may take minutes, so the next landing gets its turn first.
    await update('task', jobId, ({ supervision }) => supervision && { supervision: { ...supervision, lane: jobId } });
    await catchUp(runtime, []);
    // In a process of its own, since a supervisor has no memory to spare for a Markdown parser.
    const { command, args } = ownProgram('planner', root);
    const { exitCode } = await run(command, args, { cwd: paths.home, env });
    if (exitCode !== 0) throw new Error(`The plan in ${root} was not moved on`);
  }
}
