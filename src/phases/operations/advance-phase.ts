import { TriangleError } from '../../base/errors.ts';
import { clip, tail } from '../../base/text.ts';
import type { Caller } from '../../base/tool.ts';
import { filesOfPlan, missingArtifacts } from '../artifacts.ts';
import { namedValidators } from '../conventions.ts';
import { editPlan, settlePlan } from '../edit-plan.ts';
import type { PlanEditor } from '../editor.ts';
import { choosePhase, labelOf, type Phase, requireReadable } from '../plan.ts';
import { filesOf } from '../transaction.ts';
import { asIfPulled, type Pulled } from '../upstream.ts';
import { type Validation, validate } from '../validators.ts';
import { cardOf, strayBoxViews, strayValidators, whyOpen } from '../views.ts';
import type { Workspace } from '../workspace.ts';

interface Request {
  phase?: string;
  force?: boolean;
  reason?: string;
}

export interface MissingItem {
  type: string;
  item: string;
  reason: string;
  output?: string;
  log?: string;
}

/** Activates a phase that has not started, and completes an active one that has earned it. */
export async function advancePhase(workspace: Workspace, request: Request, caller: Caller) {
  const { force = false, reason } = request;
  if (force && !reason?.trim()) {
    throw new TriangleError(
      'invalid_arguments',
      'A forced advance needs a reason, which goes into the plan. Give one.',
    );
  }
  const { editor: before } = await settlePlan(workspace);
  const seen = choosePhase(before.plan, request.phase);
  requireReadable(before.plan, seen);
  if (seen.status === 'completed' && !seen.isImplied) {
    throw new TriangleError('phase_completed', `${labelOf(seen)} is completed already. status shows what is open.`);
  }
  const completes = seen.status === 'active' || seen.isImplied;
  const validators = namedValidators(workspace, seen);
  // Suites take minutes, so they run outside the lock, and only once nothing cheaper stands in the way.
  let validation: Validation | undefined;
  const pulled = completes && !force ? await asIfPulled(workspace) : undefined;
  if (completes && !force) {
    await before.applyTemplate(seen.at);
    const missing = await missingItems(before, seen.at, pulled);
    if (missing.length > 0) throw incomplete(seen, [...missing, ...notRun(validators)]);
    validation = await validate(workspace, validators, caller, pulled);
    const failed = validation.runs.filter(({ outcome }) => outcome !== 'passed');
    if (failed.length > 0) throw incomplete(seen, failed.map(failure));
  }

  const subject = `${completes ? 'Complete' : 'Start'} the phase ${labelOf(seen)}`;
  const result = await editPlan(workspace, { subject }, async (editor) => {
    const { at } = seen;
    const current = editor.plan.phases[at];
    if (current?.key !== seen.key || current.status !== seen.status) throw changed('The phase');
    requireReadable(editor.plan, current);
    await editor.applyTemplate(at);
    if (completes) await record(editor, at, { validation, pulled }, force ? reason : undefined);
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
      validated: validation?.runs.map(({ name, tree }) => ({ suite: name, tree })),
      forced: phase.entry.fields.forced,
      warning: strayValidators(workspace, editor.plan).join(' ') || undefined,
    };
  });
  return { ...result, missing_items: [], changes_applied: filesOf(result.changes) };
}

/** The gate once more, since the plan and the tree were free to change while the suites ran. */
async function record(
  editor: PlanEditor,
  at: number,
  { validation, pulled }: { validation?: Validation; pulled?: Pulled },
  reason: string | undefined,
) {
  const missing = await missingItems(editor, at, pulled);
  if (reason !== undefined) {
    const passedOver = missing.length > 0 ? `open items: ${missing.length}; ` : '';
    return editor.setField(at, 'forced', `${reason} (${passedOver}no validator ran)`, true);
  }
  if (missing.length > 0) throw incomplete(editor.phase(at), missing);
  const [first] = validation?.runs ?? [];
  if (!validation || !first) return;
  const planFiles = filesOfPlan(editor.plan);
  const moved = (await validation.changedSince()).find((file) => !planFiles.includes(file));
  if (moved) throw changed(moved);
  const suites = validation.runs.map(({ name }) => name).join(', ');
  await editor.setField(at, 'validated', `${suites} passed on tree ${first.tree.slice(0, 12)}`, true);
}

async function missingItems(editor: PlanEditor, at: number, pulled: Pulled | undefined): Promise<MissingItem[]> {
  const { workspace, plan } = editor;
  const phase = editor.phase(at);
  const unstarted = plan.phases.slice(0, at).filter(({ status }) => status === 'pending');
  const steps = phase.steps
    .filter(({ ticked }) => !ticked)
    .map((step) => ({ type: step.kind, item: step.text, reason: whyOpen(editor, phase, step) }));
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
  return `${labelOf(phase)} is completed${forced ? ' by force' : validated ? `: ${validated}` : '. It has no validator'}.`;
}

function incomplete(phase: Phase, missing: readonly MissingItem[]): TriangleError {
  const first = missing.slice(0, 3).map(({ type, item }) => `${type.replace('_', ' ')} "${clip(item, 80)}"`);
  const more = missing.length > first.length ? ` and ${missing.length - first.length} more` : '';
  return new TriangleError(
    'phase_incomplete',
    `${labelOf(phase)} cannot be completed. Missing: ${first.join(', ')}${more}. See to that, or force it with a reason.`,
    {
      details: {
        status: 'incomplete',
        current_phase: cardOf(phase),
        next_phase: null,
        missing_items: missing,
        changes_applied: [],
      },
    },
  );
}

function changed(what: string): TriangleError {
  return new TriangleError('tree_changed', `${what} changed while the phase was being checked. Advance it again.`);
}
