import type { TaskRecord } from '../../../ledger/task.ts';
import { hasCode, messageOf, TriangleError } from '../../base/errors.ts';
import { withLongLock } from '../../base/lock.ts';
import { redact } from '../../base/redact.ts';
import { clip } from '../../base/text.ts';
import type { Caller } from '../../base/tool.ts';
import { amendRun, isOfOtherLedger, type Run, readRun, runPath } from '../../jobs/plan-runs.ts';
import { missingKeys } from '../../scheduler/queue.ts';
import { currentBranch, tryGit } from '../../system/git.ts';
import { settlePlan } from '../edit-plan.ts';
import type { PlanEditor } from '../editor.ts';
import { unescaped } from '../markdown/inline.ts';
import { advance } from '../operations/advance-phase.ts';
import { filesOfPlan, labelOf, openWork, requireReadable, stepsOf } from '../plan.ts';
import { nextStep, stuckStep } from '../views.ts';
import type { Workspace } from '../workspace.ts';
import { delegateSteps } from './delegate-steps.ts';
import { overtakenTask, phaseOfRun, situationOf, stepMark } from './progress.ts';
import { withdrawTasks } from './withdraw.ts';

/** A person who keeps editing their checkout spoils each run of the gate. Landings do too, but come to an end. */
const MAX_SPOILT_GATES = 3;
const AGAIN = 'Look at the plan, and run it again.';

interface Options {
  retry?: boolean;
  /** Ends the wait for another process that is moving the run on. That one looks again before it stops. */
  patience: AbortSignal;
}

/** What a call did to the plan's tasks. */
export interface TaskChanges {
  created: TaskRecord[];
  cancelled: string[];
}

/** Ticks, advances and delegates until the run has to wait. Each move is safe to repeat. */
export function goOn(workspace: Workspace, caller: Caller, { retry, patience }: Options): Promise<TaskChanges> {
  const { runtime, root } = workspace;
  const changes: TaskChanges = { created: [], cancelled: [] };
  const moveOn = async () => {
    for (let spoilt = 0; ; ) {
      const { editor } = await settlePlan(workspace);
      const [run, seen] = await Promise.all([readRun(runtime.paths, root), situationOf(editor)]);
      if (!run || run.isFinished || run.seen === seen || isOfOtherLedger(run, runtime)) return changes;
      const note = (fields: Partial<Run>) => amendRun(runtime.paths, run, fields);
      if (run.needs) await note({ needs: undefined, seen: undefined });
      try {
        const { created = [], cancelled = [], hasMoved, ...rest } = await move(editor, run, caller, retry);
        changes.created.push(...created);
        changes.cancelled.push(...cancelled);
        const launched = created[0]?.launchSettings ?? run.settings;
        const settings = { ...launched, environment: { ...run.settings.environment, ...launched.environment } };
        const isTold = run.isTold && rest.needs === run.needs;
        await note({ isTold, seen: hasMoved ? undefined : seen, settings, ...rest });
      } catch (error) {
        if (hasCode(error, 'tree_changed') && ((await situationOf(editor)) !== seen || ++spoilt < MAX_SPOILT_GATES))
          continue;
        // A gate would only fail again, whereas anything else may be mended outside the plan.
        if (!hasCode(error, 'phase_incomplete')) throw error;
        // Someone who is ticking criteria need not hear of each that is left.
        const isTold = run.isTold && phaseOfRun(editor.plan, run)?.steps.some(({ ticked }) => !ticked);
        await note({ needs: redact(messageOf(error)), seen, isTold });
      }
    }
  };
  return withLongLock(`${runPath(runtime.paths, root)}.turn`, moveOn, patience);
}

type Move = Pick<Run, 'needs' | 'isFinished'> & Partial<TaskChanges> & { hasMoved?: boolean };

async function move(editor: PlanEditor, run: Run, caller: Caller, retry: boolean | undefined): Promise<Move> {
  const { workspace, plan, tasks } = editor;
  if ((await currentBranch(run.repoPath)) !== run.branch) return { needs: `Check out ${run.branch} again.` };
  if (!run.phases.every((key) => plan.phases.some((phase) => phase.key === key))) {
    return { needs: `One of its phases was renamed or removed. ${AGAIN}` };
  }
  const [box] = await ticksByWorkers(editor, run);
  if (box) return { needs: `One of its tasks has ticked what was not its step: "${clip(box, 100)}". ${AGAIN}` };
  const cancelled = await withdrawTasks(editor);
  if (cancelled.length > 0) return { cancelled, hasMoved: true };
  const overtaken = overtakenTask(editor);
  if (overtaken) return { needs: `The step of ${overtaken} is ticked, but that has not landed. Land or cancel it.` };
  const next = phaseOfRun(plan, run);
  if (!next) return { isFinished: true };
  requireReadable(plan, next);
  await editor.applyTemplate(next.at);
  const phase = editor.phase(next.at);
  const [label, open] = [labelOf(phase), openWork(phase)];
  if (phase.entry.statusText) return { needs: `${label} is "${phase.entry.statusText}". Make it pending or active.` };
  if (!phase.steps.some(({ kind, ticked }) => ticked || kind !== 'done_criterion')) {
    return { needs: `${label} has no steps. Write them and run the plan again, or complete it with advance_phase.` };
  }
  const unseen = open.find((step) => !run.steps.includes(stepMark(step)));
  if (unseen) {
    const problem = `Step ${unseen.number} of ${label} is new or reworded since the run began`;
    return { needs: `${problem}. Tick it if it is done, or run the plan again.` };
  }
  const missing = missingKeys({ supervision: run.settings }, workspace.runtime.env).join(', ');
  if (missing) throw new TriangleError('auth', `It needs ${missing}. Ask for the status from where that is set.`);

  if (phase.status === 'active' && open.length > 0) {
    const created = await delegateSteps(editor, phase, { ...run.order, retry, isRun: true });
    // Any other task that is stuck asks for a person itself.
    const stuck = created.length === 0 && stuckStep(tasks, phase);
    const isUnticked = stuck && tasks.of(stuck)?.status === 'LANDED';
    return { created, needs: isUnticked ? `${label}: ${nextStep(tasks, phase)}` : undefined };
  }
  // As it is on disk: the template is only in this draft.
  await advance(editor, next, caller);
  return { hasMoved: true };
}

/** Once it has landed, a worker's tick looks like a person's. It would pass over a step, or answer for a criterion. */
async function ticksByWorkers({ workspace, plan, tasks }: PlanEditor, run: Run): Promise<string[]> {
  const landed = stepsOf(plan).flatMap((step) => {
    const task = run.steps.includes(stepMark(step)) ? tasks.of(step) : undefined;
    return task?.status === 'LANDED' ? { id: task.id, text: step.text } : [];
  });
  const records = await workspace.runtime.store.getMany(landed.map(({ id }) => id));
  const commits = records.flatMap((task) => (task.kind === 'task' && task.landing?.commit) || []);
  if (commits.length === 0) return [];
  const show = ['show', '--format=', '--unified=0', '--no-color', '--no-ext-diff'];
  const { stdout } = await tryGit(workspace.root, [...show, ...commits, '--', ...filesOfPlan(plan)]);
  const boxes = (pattern: RegExp) => Array.from(stdout.matchAll(pattern), ([, text = '']) => unescaped(text));
  const wereOpen = boxes(/^-.*?\[ \](.*)/gm);
  return boxes(/^\+.*?\[x\](.*)/gim).filter(
    (box) => wereOpen.some((open) => box.startsWith(open)) && !landed.some(({ text }) => box.includes(text)),
  );
}
