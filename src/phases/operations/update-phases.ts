import { TriangleError } from '../../base/errors.ts';
import { clip, oneLine } from '../../base/text.ts';
import { addPhases, adoptionNote, definePhase } from '../add-phases.ts';
import type { Modification } from '../arguments.ts';
import { changePhase, removePhase } from '../change-phase.ts';
import { editPlan } from '../edit-plan.ts';
import type { PlanEditor } from '../editor.ts';
import { findPhase, labelOf, type Phase, type Step } from '../plan.ts';
import { filesOf } from '../transaction.ts';
import type { Workspace } from '../workspace.ts';

const PAST = { add: 'added', update: 'updated', remove: 'removed', tick: 'ticked' } as const;
type Applied = Record<(typeof PAST)[keyof typeof PAST], string[]>;

/** Applies all of the modifications, in order, or none. */
export async function updatePhases(workspace: Workspace, modifications: readonly Modification[], dryRun = false) {
  const backUp = modifications.some(({ operation }) => operation === 'update' || operation === 'remove');
  const result = await editPlan(workspace, { subject: 'Update the phases', dryRun, backUp }, async (editor) => {
    const applied: Applied = { added: [], updated: [], removed: [], ticked: [] };
    const adopted: string[] = [];
    for (const modification of modifications)
      applied[PAST[modification.operation]].push(await apply(editor, modification, adopted));
    const done = Object.entries(applied).filter(([, list]) => list.length > 0);
    const words = done.map(
      ([verb, list]) => `${verb === 'ticked' ? 'with a new tick' : verb}: ${[...new Set(list)].join(', ')}`,
    );
    return { message: `Phases ${clip(words.join('; '), 500)}.${adoptionNote(adopted)}`, changes_applied: applied };
  });
  return { ...result, files_written: filesOf(result.changes, 'created', 'updated'), errors: [] };
}

/** Returns the id, or else the name, of the phase that it changed. Files that it took on go to `adopted`. */
async function apply(
  editor: PlanEditor,
  { operation, phase_id, phase: change, step }: Modification,
  adopted: string[],
): Promise<string> {
  const need = <T>(value: T | undefined, key: string): T => {
    if (value !== undefined) return value;
    throw new TriangleError('invalid_arguments', `The operation ${operation} needs ${key}. Add it and try again.`);
  };
  const referenceTo = ({ id, name }: Phase) => id ?? name;
  if (operation === 'add') {
    const { status, ...given } = need(change, 'phase');
    const added = definePhase(editor.workspace, { id: phase_id?.replace(/[^\w.-]/g, '-'), ...given });
    adopted.push(...(await addPhases(editor, [added])));
    const at = editor.plan.phases.length - 1;
    if (status) await changePhase(editor, at, { status });
    return referenceTo(editor.phase(at));
  }
  const phase = findPhase(editor.plan, need(phase_id ?? change?.id, 'phase_id'));
  if (operation === 'remove') await removePhase(editor, phase.at);
  if (operation === 'update') await changePhase(editor, phase.at, need(change, 'phase'));
  if (operation === 'tick') await editor.tick([{ step: findStep(phase, need(step, 'step')) }]);
  return referenceTo(phase);
}

function findStep(phase: Phase, reference: string): Step {
  const wanted = oneLine(reference).toLowerCase();
  const byId = phase.steps.filter(({ id }) => id?.toLowerCase() === wanted.replace(/-plan\.md$/, ''));
  if (byId.length > 1) {
    const problem = `${clip(reference, 100)} fits the steps on lines ${byId.map(({ items }) => items[0]?.line).join(' and ')}`;
    throw new TriangleError('ambiguous_step', `${problem}. Give its number, which status shows.`);
  }
  const byText = [...byId, ...phase.steps.filter(({ text }) => text.toLowerCase() === wanted)];
  const step =
    phase.steps.find(({ number }) => String(number) === wanted) ?? byText.find(({ ticked }) => !ticked) ?? byText[0];
  if (step) return step;
  const problem = `${labelOf(phase)} has no step ${clip(reference, 100)}`;
  throw new TriangleError('step_not_found', `${problem}. status lists its ${phase.steps.length} when given the phase.`);
}
