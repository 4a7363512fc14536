import { ownProgram } from '../../base/install.ts';
import type { Claim, Driver } from '../../scheduler/supervise.ts';
import { run } from '../../system/process.ts';
import { runsIn } from './state.ts';

/**
 * A supervisor that has landed its task moves the repository's plan on before it lets go. So a kill only repeats that,
 * no other landing changes the tree under a gate, and nobody is told that all is done between two phases.
 */
export function withPlans(driver: Driver): Driver {
  return { ...driver, tidy: (claim) => driver.tidy(claim).finally(() => afterLanding(claim)) };
}

async function afterLanding({ runtime: { store, paths, env }, jobId }: Claim): Promise<void> {
  const task = await store.get(jobId);
  if (task?.kind !== 'task' || task.status !== 'LANDED') return;
  for (const { root, isFinished } of await runsIn(paths, task.repoPath)) {
    const landed = await store.getMany(task.landing?.batch?.ids ?? [jobId]);
    if (isFinished && !landed.some((each) => each.kind === 'task' && each.undoes)) continue;
    // In a process of its own, since a supervisor has no memory to spare for a Markdown parser.
    const { command, args } = ownProgram('planner', root);
    const { exitCode } = await run(command, args, { cwd: paths.home, env });
    if (exitCode !== 0) throw new Error(`The plan in ${root} was not moved on`);
  }
}
