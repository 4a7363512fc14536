import { TriangleError } from '../../base/errors.ts';
import { clip, tail } from '../../base/text.ts';
import type { Caller } from '../../base/tool.ts';
import type { AdvanceRequest } from '../arguments.ts';
import { missingArtifacts } from '../artifacts.ts';
import { namedValidators } from '../conventions.ts';
import { editPlan, settlePlan } from '../edit-plan.ts';
import type { PlanEditor } from '../editor.ts';
import { choosePhase, filesOfPlan, labelOf, type Phase, requireReadable } from '../plan.ts';
import { filesOf } from '../transaction.ts';
import { asIfPulled, type Pulled } from '../upstream.ts';
import { type Validation, validate } from '../validators.ts';
import { cardOf, strayBoxViews, strayValidators, whyOpen } from '../views.ts';
import type { Workspace } from '../workspace.ts';

export interface MissingItem {
  type: string;
  item: string;
  reason: string;
  output?: string;
  log?: string;
}

export class PhaseIncomplete extends TriangleError {
  constructor(
    phase: Phase,
    readonly missing: readonly MissingItem[],
  ) {
    const first = missing.slice(0, 3).map(({ type, item }) => `${type.replace('_', ' ')} "${clip(item, 80)}"`);
    const more = missing.length > first.length ? ` and ${missing.length - first.length} more` : '';
    const problem = `${labelOf(phase)} cannot be completed. Missing: ${first.join(', ')}${more}`;
    const cards = { current_phase: cardOf(phase), next_phase: null };
    const details = { status: 'incomplete', ...cards, missing_items: missing, changes_applied: [] };
    super('phase_incomplete', `${problem}. See to that, or force it with a reason.`, { details });
  }
}

type Pass = Validation & { pulled: Pulled | undefined };

/** Activates a phase that has not started, and completes an active one that has earned it. */
export async function advancePhase(workspace: Workspace, request: AdvanceRequest, caller: Caller) {
  const { force, reason } = request;
  if (force && !reason?.trim()) {
    throw new TriangleError(
      'invalid_arguments',
      'A forced advance needs a reason, which goes into the plan. Give one.',
    );
  }
  const { editor } = await settlePlan(workspace);
  return advance(editor, choosePhase(editor.plan, request.phase), caller, force ? reason : undefined);
}

/** Advances the phase as `before` has it, unless that changes meanwhile. Given a reason, it skips the gate. */
export async function advance(before: PlanEditor, seen: Phase, caller: Caller, forcedBecause?: string) {
  const { workspace } = before;
  requireReadable(before.plan, seen);
  if (seen.status === 'completed' && !seen.isImplied) {
    throw new TriangleError('phase_completed', `${labelOf(seen)} is completed already. status shows what is open.`);
  }
  const completes = seen.status === 'active' || seen.isImplied;
  const pass = completes && !forcedBecause ? await passGate(before, seen, caller) : undefined;

  const subject = `${completes ? 'Complete' : 'Start'} the phase ${labelOf(seen)}`;
  const result = await editPlan(workspace, { subject }, async (editor) => {
    const { at } = seen;
    const current = editor.plan.phases[at];
    if (current?.key !== seen.key || current.status !== seen.status) throw changed('The phase');
    requireReadable(editor.plan, current);
    await editor.applyTemplate(at);
    if (pass) await recordPass(editor, at, pass);
    if (completes && forcedBecause) await recordForce(editor, at, forcedBecause);
    await editor.moveTo(at, completes ? 'completed' : 'active');
    const phase = editor.phase(at);
    const next = editor.plan.phases.slice(at + 1).find(({ status }) => status !== 'completed');
    return {
      message: completes ? completion(phase) : `${labelOf(phase)} is active. run_phase lists or delegates its steps.`,
      status: 'advanced',
      previous_status: seen.status,
      new_status: phase.status,
      current_phase: cardOf(phase),
      next_phase: next ? cardOf(next) : null,
      validated: pass?.runs.map(({ name, tree }) => ({ suite: name, tree })),
      forced: phase.entry.fields.forced,
      warning: strayValidators(workspace, editor.plan).join(' ') || undefined,
    };
  });
  return { ...result, missing_items: [], changes_applied: filesOf(result.changes) };
}

/** Suites take minutes, so they run outside the lock, and only once nothing cheaper stands in the way. */
async function passGate(editor: PlanEditor, phase: Phase, caller: Caller): Promise<Pass> {
  const validators = namedValidators(editor.workspace, phase);
  const pulled = await asIfPulled(editor.workspace);
  await editor.applyTemplate(phase.at);
  const missing = await missingItems(editor, phase.at, pulled);
  if (missing.length > 0) throw new PhaseIncomplete(phase, [...missing, ...notRun(validators)]);
  const validation = await validate(editor.workspace, validators, caller, pulled);
  const failed = validation.runs.filter(({ outcome }) => outcome !== 'passed');
  if (failed.length > 0) throw new PhaseIncomplete(phase, failed.map(failure));
  return { ...validation, pulled };
}

/** The gate once more, since the plan and the tree were free to change while the suites ran. */
async function recordPass(editor: PlanEditor, at: number, { runs, changedSince, pulled }: Pass): Promise<void> {
  const missing = await missingItems(editor, at, pulled);
  if (missing.length > 0) throw new PhaseIncomplete(editor.phase(at), missing);
  if (!runs[0]) return;
  const planFiles = filesOfPlan(editor.plan);
  const moved = (await changedSince()).find((file) => !planFiles.includes(file));
  if (moved) throw changed(moved);
  const suites = runs.map(({ name }) => name).join(', ');
  await editor.setField(at, 'validated', `${suites} passed on tree ${runs[0].tree.slice(0, 12)}`, true);
}

async function recordForce(editor: PlanEditor, at: number, reason: string): Promise<void> {
  const missing = await missingItems(editor, at);
  const passedOver = missing.length > 0 ? `open items: ${missing.length}; ` : '';
  await editor.setField(at, 'forced', `${reason} (${passedOver}no validator ran)`, true);
}

async function missingItems(editor: PlanEditor, at: number, pulled?: Pulled): Promise<MissingItem[]> {
  const { workspace, plan, tasks } = editor;
  const phase = editor.phase(at);
  const unstarted = plan.phases.slice(0, at).filter(({ status }) => status === 'pending');
  const steps = phase.steps
    .filter(({ ticked }) => !ticked)
    .map((step) => ({ type: step.kind, item: step.text, reason: whyOpen(tasks, step) }));
  return [
    ...unstarted.map((each) => ({ type: 'phase', item: labelOf(each), reason: 'It comes first and has not started.' })),
    ...steps,
    ...strayBoxViews(phase).map((each) => ({ type: 'checkbox', ...each })),
    ...(await missingArtifacts(workspace.root, plan, phase, pulled)).map((each) => ({ type: 'artifact', ...each })),
  ];
}

function notRun(validators: readonly string[] = []): MissingItem[] {
  return validators.map((item) => ({ type: 'validator', item, reason: 'It runs once nothing else is missing.' }));
}

function failure({ name, outcome, detail, failingOutput, commands }: Validation['runs'][number]): MissingItem {
  const output = failingOutput && tail(failingOutput, 1500);
  return { type: 'validator', item: name, reason: detail ?? outcome, output, log: commands.at(-1)?.logPath };
}

function completion(phase: Phase): string {
  const { forced, validated } = phase.entry.fields;
  if (forced) return `${labelOf(phase)} is completed by force.`;
  return `${labelOf(phase)} is completed${validated ? `: ${validated}` : '. It has no validator'}.`;
}

function changed(what: string): TriangleError {
  return new TriangleError('tree_changed', `${what} changed while the phase was being checked. Advance it again.`);
}
