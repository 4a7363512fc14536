import { TriangleError } from '../../base/errors.ts';
import { uniqueName } from '../../base/files.ts';
import { ensureHome } from '../../base/home.ts';
import { clip } from '../../base/text.ts';
import type { Caller } from '../../base/tool.ts';
import { launchSettings } from '../../handoffs/launch-settings.ts';
import { amendRun, changeRun, readRun } from '../../jobs/plan-runs.ts';
import { refuseInsideWorker } from '../../scheduler/queue.ts';
import { destinationOf, openRepository } from '../../tasks/create.ts';
import { settlePlan } from '../edit-plan.ts';
import { choosePhase, labelOf, openWork, requireReadable } from '../plan.ts';
import type { Workspace } from '../workspace.ts';
import type { Delegation } from './delegate-steps.ts';
import { goOn } from './go-on.ts';
import { startPlanner } from './planner.ts';
import { isToRun, stepMark } from './progress.ts';

export interface RunRequest extends Delegation {
  phase?: string;
  /** Only makes the tasks, and starts no run. */
  delegate?: boolean;
  /** Every open phase, or those from `phase` on. */
  all?: boolean;
  /** Given the question that a run which lands by itself raises. Throws to refuse. */
  requireConsent?(question: string): Promise<void>;
}

/** Records the run, in place of any earlier one, and takes it as far as it goes without waiting for a task. */
export async function startRun(workspace: Workspace, request: RunRequest, caller: Caller) {
  const { runtime, root } = workspace;
  const { all, land, worker, verifier, suite, retry } = request;
  refuseInsideWorker(runtime.env);
  const { repoPath, branch } = await openRepository(root);
  if (!branch) throw new TriangleError('detached_head', `HEAD is detached in ${repoPath}. Check out a branch.`);
  const { editor } = await settlePlan(workspace);
  const chosen = choosePhase(editor.plan, request.phase);
  const from = all && request.phase === undefined ? 0 : chosen.at;
  const asked = editor.plan.phases.slice(from, all ? undefined : from + 1).filter(isToRun);
  if (asked.length === 0) throw new TriangleError('phase_completed', `${labelOf(chosen)} is not open. Name another.`);
  requireReadable(editor.plan);
  for (const { at } of asked) await editor.applyTemplate(at);
  const phases = asked.map(({ at }) => editor.phase(at));
  const steps = phases.flatMap(openWork).map(stepMark);
  const { file } = editor.plan;
  if (land) {
    const scope = `${file} in ${root}, phases ${clip(phases.map(labelOf).join(', '), 300)}. Open steps: ${steps.length}.`;
    await request.requireConsent?.(`Commit each step to ${branch} once it is verified, without asking again? ${scope}`);
  }

  const settings = await launchSettings(runtime, 1, []);
  // These two variables choose the gate's validators, and the process that goes on with the run may have other values.
  settings.environment.OVERSEER_ENV = runtime.env.OVERSEER_ENV ?? '';
  settings.environment.OVERSEER_CONFIG_PATH = workspace.sentinel.path ?? '';
  await ensureHome(runtime.paths);
  const run = {
    ...{ id: uniqueName(), root, file, repoPath, branch, steps, settings, clientName: runtime.clientName },
    mirror: runtime.team && (await destinationOf(runtime, repoPath, branch)).repoPath,
    phases: phases.map(({ key }) => key),
    order: { land, worker, verifier, suite },
  };
  const earlier = await readRun(runtime.paths, root);
  await changeRun(runtime.paths, root, () => run);
  try {
    const tasks = await goOn({ ...workspace, namedPlan: file }, caller, { retry, patience: caller.signal });
    // The answer tells the caller what the run needs, so no notification is due.
    if ((await readRun(runtime.paths, root))?.needs) await amendRun(runtime.paths, run, { isTold: true });
    if (runtime.team) await startPlanner(runtime, root);
    return { run, tasks };
  } catch (error) {
    // A run that was refused must not come to life at some later call.
    await changeRun(runtime.paths, root, (current) => (current?.id === run.id ? earlier : current));
    throw error;
  }
}

export async function stopRun({ runtime: { paths }, root }: Workspace) {
  const run = await readRun(paths, root);
  if (!run || run.isFinished) return { message: 'No run is under way.', changes: [] };
  await changeRun(paths, root, () => undefined);
  return {
    message: 'The run starts no more tasks. Those that it has started go on, unless you cancel them.',
    changes: [],
  };
}
