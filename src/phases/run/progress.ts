import { TriangleError } from '../../base/errors.ts';
import { sha256 } from '../../base/text.ts';
import { isOfOtherLedger, type Run, readRun } from '../../jobs/plan-runs.ts';
import { isInsideWorker } from '../../scheduler/queue.ts';
import { tryGit } from '../../system/git.ts';
import { PlanEditor } from '../editor.ts';
import { isSetAside, labelOf, openWork, type Phase, type Plan, problemsOf, type Step, stepsOf } from '../plan.ts';
import { nextStep, stuckStep } from '../views.ts';
import type { Workspace } from '../workspace.ts';
import { startPlanner } from './planner.ts';

export function isToRun(phase: Phase): boolean {
  return phase.status !== 'completed' && !isSetAside(phase);
}

export function phaseOfRun({ phases }: Plan, run: Run): Phase | undefined {
  return phases.find((phase) => run.phases.includes(phase.key) && isToRun(phase));
}

export function stepMark({ phase, key }: Step): string {
  return sha256(`${phase.key}\n${key}`).slice(0, 16);
}

/** A task that is ready to land although a person has ticked its step. Only they know whether it is still wanted. */
export function overtakenTask({ plan, tasks }: PlanEditor): string | undefined {
  const ticked = stepsOf(plan).filter((step) => step.ticked);
  return ticked.map((step) => tasks.of(step)).find((task) => task?.status === 'VERIFIED')?.id;
}

/** Differs whenever a run may have something new to do. */
export async function situationOf(editor: PlanEditor): Promise<string> {
  const { workspace, plan } = editor;
  const { stdout: head } = await tryGit(workspace.root, ['rev-parse', 'HEAD', '--abbrev-ref', 'HEAD']);
  const phases = plan.phases.map(({ key, status, entry, steps, strayBoxes, artifacts }) => [
    [key, status, entry.statusText, strayBoxes.length, artifacts.length],
    steps.map((step) => [step.key, step.ticked]),
  ]);
  // In a team, a landing does not move HEAD.
  const landed = workspace.runtime.team ? [editor.tasks.landings] : [];
  return sha256(JSON.stringify([head, phases, problemsOf(plan).length, overtakenTask(editor), ...landed]));
}

/** Where the run of this plan stands, if it has one. */
export async function runView(editor: PlanEditor) {
  const { workspace, plan, tasks } = editor;
  const run = await readRun(workspace.runtime.paths, workspace.root);
  if (run?.file !== plan.file) return undefined;
  const view = (state: 'working' | 'needs_you' | 'finished', message: string) => ({
    state,
    lands: run.order.land === true,
    message,
  });
  if (run.isFinished) return view('finished', 'The run has finished.');
  if (isOfOtherLedger(run, workspace.runtime)) {
    const how = `${run.mirror ? 'with' : 'without'} DEV_TRIANGLE_DATABASE_URL`;
    return view('needs_you', `The run was started ${how}, and goes on only so. Ask that way, or run the plan again.`);
  }
  const phase = phaseOfRun(plan, run);
  if (run.needs && (!run.seen || run.seen === (await situationOf(editor))))
    return view('needs_you', `The run has stopped${run.seen ? '' : ', and tries again at each call'}. ${run.needs}`);
  const delegated = phase?.status === 'active' ? openWork(phase).flatMap((step) => tasks.of(step) ?? []) : [];
  if (!phase || delegated.length === 0) return view('working', 'The run is going on.');
  const label = labelOf(phase);
  if (stuckStep(tasks, phase)) return view('needs_you', `The run waits in ${label}. ${nextStep(tasks, phase)}`);
  // With none stuck, every task is running.
  const count = `Tasks under way or queued: ${delegated.length}.`;
  return view('working', `The run is in ${label}, and goes on by itself. ${count}`);
}

/** After a person's call: what they have changed may be what the run was waiting for. */
export async function wakeRun(workspace: Workspace): Promise<void> {
  const { paths, env } = workspace.runtime;
  const run = await readRun(paths, workspace.root);
  if (!run || run.isFinished || isInsideWorker(env) || isOfOtherLedger(run, workspace.runtime)) return;
  const now = await PlanEditor.open({ ...workspace, namedPlan: run.file }).then(situationOf, (error) =>
    error instanceof TriangleError ? run.seen : Promise.reject(error),
  );
  // A team's run may have lost the planner that stays with it, as to a restart.
  if (now !== run.seen || (run.mirror && !run.needs)) await startPlanner(workspace.runtime, run.root);
}
