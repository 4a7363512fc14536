import { TriangleError } from '../base/errors.ts';
import { checkedName, listsOf, requireUnique } from './add-phases.ts';
import type { Modification } from './arguments.ts';
import { setList } from './change-list.ts';
import { namedValidators, phaseFileName } from './conventions.ts';
import type { PlanEditor } from './editor.ts';
import { LISTS } from './markdown/section.ts';
import { signsOfValue, statusOf } from './markdown/status.ts';
import { foldId } from './model.ts';
import { describeInFile, renameInFile } from './phase-file.ts';
import { labelOf, type Phase, requireReadable } from './plan.ts';

type Change = NonNullable<Modification['phase']>;

export async function changePhase(editor: PlanEditor, at: number, change: Change): Promise<void> {
  const { id, template, status, name, description } = change;
  if (template !== undefined || (id !== undefined && foldId(id) !== foldId(editor.phase(at).id))) {
    throw new TriangleError('invalid_arguments', 'A phase keeps its id and its template. Remove it and add a new one.');
  }
  if (status !== undefined) await reopen(editor, at, status);
  requireReadable(editor.plan, editor.phase(at));
  if (name !== undefined) await rename(editor, at, checkedName(editor.workspace, name));
  if (description !== undefined) await describe(editor, at, description);
  const lists = listsOf(change);
  for (const list of LISTS) {
    const texts = lists[list];
    if (texts) await setList(editor, at, list, texts);
  }
}

export async function removePhase(editor: PlanEditor, at: number): Promise<void> {
  const phase = editor.phase(at);
  requireReadable(editor.plan);
  requireNoOpenTask(editor, phase);
  if (editor.plan.phases.length === 1 && !editor.plan.index.isManaged) {
    throw new TriangleError(
      'cannot_edit',
      `${labelOf(phase)} is the only phase. Add another first, or delete the file.`,
    );
  }
  const outline = (phases: Phase[]) => phases.map((each) => [labelOf(each), each.status, each.steps.length]).join();
  const others = outline(editor.plan.phases.toSpliced(at, 1));
  if (phase.file) await editor.draft.write(phase.file.name, undefined);
  await editor.edit(editor.plan.file, phase.entry.remove());
  if (outline(editor.plan.phases) !== others) throw editor.misread('other phases would change');
}

async function reopen(editor: PlanEditor, at: number, written: string): Promise<void> {
  const { status } = statusOf(signsOfValue(written));
  if (status === editor.phase(at).status && status !== 'unknown') return;
  if (status === 'pending' || status === 'active') return editor.moveTo(at, status);
  const problem = 'update_phases sets a status to pending or active only';
  throw new TriangleError('invalid_arguments', `${problem}. Complete a phase with advance_phase.`);
}

async function rename(editor: PlanEditor, at: number, name: string): Promise<void> {
  const { draft, workspace, plan } = editor;
  const phase = editor.phase(at);
  if (name === phase.name) return;
  requireNoOpenTask(editor, phase);
  requireUnique(plan.phases.toSpliced(at, 1), { id: null, name });
  const kept = namedValidators(workspace, { ...phase, name });
  if (namedValidators(workspace, phase)?.some((suite) => !kept?.includes(suite))) {
    const problem = `sentinel.yml names validators for ${phase.name}, which it would lose`;
    throw new TriangleError('cannot_edit', `${problem}. Name them for ${name} first.`);
  }
  const { file } = phase;
  if (file) {
    draft.edit(file.name, renameInFile(file, phase.name, name));
    const target = phaseFileName(workspace, plan.pattern, { id: phase.id, name });
    const occupant = await draft.find(target);
    if (occupant === undefined) {
      await draft.write(target, draft.textOf(file.name));
      await draft.write(file.name, undefined);
    } else if (occupant !== file.name) {
      throw new TriangleError('duplicate_phase', `${occupant} exists already. Choose another name, or remove it.`);
    }
  }
  await editor.edit(plan.file, phase.entry.rename(name));
  if (editor.phase(at).name !== name) throw editor.misread(`the name would not be read as ${name}`);
}

async function describe(editor: PlanEditor, at: number, description: string): Promise<void> {
  const { file } = editor.phase(at);
  if (file) await editor.edit(file.name, describeInFile(file, description));
  await editor.setField(at, 'description', description || undefined, true);
}

/** A task finds its step by the phase's name. */
function requireNoOpenTask({ tasks }: PlanEditor, phase: Phase): void {
  const open = phase.steps
    .map((step) => (step.ticked ? undefined : tasks.of(step)))
    .find((task) => task && !['LANDED', 'CANCELLED', 'FAILED'].includes(task.status));
  if (open)
    throw new TriangleError('phase_busy', `${labelOf(phase)} has the task ${open.id}. Land or cancel it first.`);
}
