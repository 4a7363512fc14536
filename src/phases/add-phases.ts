import { TriangleError } from '../base/errors.ts';
import { clip, oneLine } from '../base/text.ts';
import type { PhaseObject } from './arguments.ts';
import { conventionalName, findTemplate, templateNames } from './conventions.ts';
import type { PlanEditor } from './editor.ts';
import { fold, foldId, type Named, type NewEntry } from './model.ts';
import { type Definition, inlineLists } from './phase-file.ts';
import { isForeign } from './places.ts';
import { labelOf, requireReadable } from './plan.ts';
import { insidePath, type Workspace } from './workspace.ts';

export interface NewPhase extends Definition {
  id: string | undefined;
}

/** A template's name or a phase object, checked and filled in from its template. */
export function definePhase(workspace: Workspace, given: string | PhaseObject): NewPhase {
  const phase = typeof given === 'string' ? { template: given } : given;
  const template = phase.template === undefined ? undefined : findTemplate(workspace, phase.template);
  if (phase.template !== undefined && !template) {
    const known = clip(templateNames(workspace).join(', '), 1000);
    const advice = `Choose from ${known}; or add it to sentinel.yml; or give an object with a name and steps`;
    throw new TriangleError('unknown_template', `There is no template ${phase.template}. ${advice}.`);
  }
  const name = phase.name ?? (template && conventionalName(workspace, template.key));
  if (!name) throw new TriangleError('invalid_arguments', 'A new phase needs a name or a template. Give one.');
  return {
    id: phase.id,
    name: checkedName(workspace, name),
    title: phase.name === undefined ? template?.name : undefined,
    description: phase.description ?? template?.description,
    template: template?.key,
    lists: listsOf({ steps: template?.steps, artifacts: template?.artifacts, ...phase }),
  };
}

export function listsOf({ steps, deliverables, done_criteria, artifacts }: PhaseObject): Definition['lists'] {
  return {
    step: steps?.map(oneLine),
    deliverable: deliverables?.map(oneLine),
    done_criterion: done_criteria?.map(oneLine),
    artifact: artifacts?.map(insidePath),
  };
}

export function checkedName(workspace: Workspace, given: string): string {
  const name = oneLine(given);
  const expected = conventionalName(workspace, name);
  if (name === expected) return name;
  const style = workspace.sentinel.conventions?.naming?.phase_names;
  throw new TriangleError('invalid_name', `sentinel.yml wants phase names in ${style}. Use ${expected}, not ${name}.`);
}

/** Adds phases to the end of the plan. A phase file that is already there is taken on as it is, and returned. */
export async function addPhases(editor: PlanEditor, phases: readonly NewPhase[]): Promise<string[]> {
  if (phases.length === 0) return [];
  const { file, index, phases: before } = editor.plan;
  requireReadable(editor.plan);
  // Another tool reads its own plan, and would not look into a file of ours.
  const isInline = index.hasSections && isForeign(editor.workspace, file);
  const all: NewEntry[] = [...before];
  for (const { id, name, description, lists } of phases) {
    const entry = { id: index.isNumbered ? (id ?? nextId(all)) : null, name, description };
    requireUnique(all, entry);
    all.push(isInline ? { ...entry, lists: inlineLists(lists) } : entry);
  }
  await editor.edit(file, index.append(all.slice(before.length)));
  const found = editor.plan.phases.map(labelOf);
  const lost = all.map(labelOf).find((label, at) => found[at] !== label);
  if (lost) throw editor.misread(`the phase ${lost} would not be read as that`);
  const added = editor.plan.phases.slice(before.length, all.length);
  if (!isInline) await editor.writePhaseFiles(added, phases);
  return added.flatMap((phase) => phase.file?.name ?? []);
}

export function adoptionNote(files: readonly string[]): string {
  if (files.length === 0) return '';
  return ` Already there, and kept with their own steps in place of the new ones: ${clip(files.join(', '), 500)}.`;
}

export function requireUnique(phases: readonly Named[], added: Named) {
  const [name, id] = [fold(added.name), added.id && foldId(added.id)];
  const twin = phases.find((each) => fold(each.name) === name || (each.id !== null && foldId(each.id) === id));
  if (!twin) return;
  const problem = `${labelOf(added)} has the name or the id of the phase ${labelOf(twin)}`;
  throw new TriangleError('duplicate_phase', `${problem}. Choose another, or change that one with update_phases.`);
}

/** One past the highest number, padded as the last one is; in a lettered plan, the next letter. */
function nextId(phases: readonly NewEntry[]): string {
  const ids = phases.flatMap(({ id }) => id ?? []);
  const last = ids.at(-1) ?? '';
  if (ids.length > 0 && ids.every((id) => /^[A-Y]$/.test(id))) return String.fromCharCode(last.charCodeAt(0) + 1);
  const numbers = ids.map((id) => Number.parseInt(id, 10)).filter(Number.isFinite);
  const next = numbers.length > 0 ? Math.max(...numbers) + 1 : ids.length + 1;
  return String(next).padStart(/^0\d+/.exec(last)?.[0].length ?? 0, '0');
}
