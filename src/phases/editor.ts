import { now } from '../../ledger/common.ts';
import { append, unique } from '../base/collections.ts';
import { TriangleError } from '../base/errors.ts';
import { insert, replace, type Splice } from '../base/splice.ts';
import { ownTemplate, phaseFileName } from './conventions.ts';
import { Draft } from './files/draft.ts';
import { restate } from './markdown/status.ts';
import type { FieldName, KnownStatus, StepItem } from './model.ts';
import { type Definition, renderPhaseFile } from './phase-file.ts';
import { labelOf, loadPlan, type Phase, type Plan, type Step, stepsOf } from './plan.ts';
import { StepTasks } from './step-tasks.ts';
import type { Workspace } from './workspace.ts';

interface Edit {
  file: string;
  splices: readonly Splice[];
}

/** Offsets hold for one text only, so the plan is read again after every edit, and phases go by their place. */
export class PlanEditor {
  readonly time = now();
  readonly #countAtFirst: number;

  private constructor(
    readonly workspace: Workspace,
    readonly draft: Draft,
    readonly tasks: StepTasks,
    public plan: Plan,
  ) {
    this.#countAtFirst = plan.phases.length;
  }

  /** The plan, with the steps of landed tasks ticked in the draft, and those of undone ones open again. */
  static async open(workspace: Workspace, draft = new Draft(workspace.root)): Promise<PlanEditor> {
    const plan = await loadPlan(workspace, draft);
    const tasks = await StepTasks.read(workspace, plan.file);
    const editor = new PlanEditor(workspace, draft, tasks, plan);
    for (const { at } of plan.phases) await editor.#untickUndone(at);
    const ticks = [];
    for (const step of stepsOf(editor.plan)) {
      const task = await tasks.due(step);
      if (task) ticks.push({ step, jobId: task.id });
    }
    await editor.tick(ticks);
    return editor;
  }

  phase(at: number): Phase {
    const phase = this.plan.phases[at];
    if (!phase) throw this.misread('a phase would no longer be found');
    return phase;
  }

  async edit(file: string, splices: readonly Splice[]): Promise<void> {
    await this.#editFiles([{ file, splices }]);
  }

  /** A step that a task has earned gets that task's id beside it. */
  async tick(ticks: readonly { step: Step; jobId?: string }[]): Promise<void> {
    await this.#editFiles(ticks.flatMap(({ step, jobId }) => step.items.map((item) => tickItem(item, jobId))));
    await this.updatePhaseFiles(ticks.map(({ step }) => step.phase.at));
  }

  async setStatus(at: number, status: KnownStatus): Promise<void> {
    const names = () => this.plan.phases.map(labelOf).join('\n');
    const before = names();
    await this.edit(this.plan.file, this.phase(at).entry.setStatus(status));
    if (names() !== before || this.phase(at).entry.status !== status) {
      throw this.misread(`${labelOf(this.phase(at))} would not read as ${status}`);
    }
    await this.updatePhaseFiles([at]);
  }

  /** As setStatus, and keeps the times of start and end. A time that a person wrote stays. */
  async moveTo(at: number, status: KnownStatus): Promise<void> {
    const wasCompleted = this.phase(at).status === 'completed';
    await this.setStatus(at, status);
    const { started, completed } = this.phase(at).entry.fields;
    // Tasks find their steps by the start time, so a phase that is reopened gets none.
    if (status === 'active' && !started && !wasCompleted) await this.setField(at, 'started', this.time);
    if (status === 'completed' && !completed) await this.setField(at, 'completed', this.time);
    if (wasCompleted && status !== 'completed') {
      for (const field of ['completed', 'validated', 'forced'] as const) await this.setField(at, field, undefined);
    }
  }

  async setField(at: number, name: FieldName, value: string | undefined, add = false): Promise<void> {
    await this.edit(this.plan.file, this.phase(at).entry.setField(name, value, add));
  }

  /** Brings the status and the progress boxes of these phases' files into line with the plan. */
  async updatePhaseFiles(places: readonly number[]): Promise<void> {
    const peers = this.plan.phases.flatMap(({ file }) => file?.section.marks ?? []);
    const edits = unique(places).flatMap((at) => {
      const phase = this.phase(at);
      const { file, status } = phase;
      if (!file || status === 'unknown') return [];
      const boxes = file.section.progress.filter((item) => isReached(phase, item.text)).map((item) => tickItem(item));
      return [{ file: file.name, splices: restate(file.section.marks, status, peers) }, ...boxes];
    });
    await this.#editFiles(edits);
  }

  /** Writes a file for each of `phases` that has none, from the definition in the same place or else from the plan. */
  async writePhaseFiles(phases: readonly Phase[], definitions: readonly Definition[] = []): Promise<void> {
    for (const [at, phase] of phases.entries()) {
      if (phase.file) continue;
      const name = phaseFileName(this.workspace, this.plan.pattern, phase);
      if ((await this.draft.find(name)) !== undefined) {
        const problem = `${name}, the file for ${labelOf(phase)}, belongs to another phase`;
        throw new TriangleError('duplicate_phase', `${problem}. Give one of the two another name.`);
      }
      const definition = definitions[at] ?? this.#definitionOf(phase);
      await this.draft.write(name, renderPhaseFile(definition, phase.status, this.time));
    }
    this.plan = await loadPlan(this.workspace, this.draft);
  }

  /** A phase that is only a name in the index gets its steps from the project's template of that name. */
  async applyTemplate(at: number): Promise<void> {
    const phase = this.phase(at);
    if (!phase.file && this.#definitionOf(phase).template !== undefined) await this.writePhaseFiles([phase]);
  }

  /** The last edit of any operation. A person's own count of the phases is touched only by one that changes it. */
  async stamp(): Promise<void> {
    const hasChanged = this.draft.changes().some(({ file }) => file === this.plan.file);
    const { file, index, phases } = this.plan;
    if (hasChanged && (index.isManaged || phases.length !== this.#countAtFirst))
      await this.edit(file, index.stamp(this.time));
  }

  misread(outcome: string): TriangleError {
    const problem = `${this.plan.file} cannot take this edit in its style: ${outcome}`;
    return new TriangleError('cannot_edit', `${problem}. Nothing was changed. Use plainer words, or edit it by hand.`);
  }

  /** A file's splices apply together, since all were made for the same text. */
  async #editFiles(edits: readonly Edit[]): Promise<void> {
    const byFile = new Map<string, Splice[]>();
    for (const { file, splices } of edits) for (const splice of splices) append(byFile, file, splice);
    for (const [file, splices] of byFile) this.draft.edit(file, splices);
    if (byFile.size > 0) this.plan = await loadPlan(this.workspace, this.draft);
  }

  async #untickUndone(at: number): Promise<void> {
    const { steps, status, isImplied, file } = this.phase(at);
    const items: StepItem[] = [];
    for (const step of steps) if (await this.tasks.isTakenBack(step)) items.push(...step.items);
    if (items.length === 0) return;
    const milestones = file?.section.progress.filter(({ text }) => !/^phase started/i.test(text)) ?? [];
    await this.#editFiles([...items, ...milestones].map((item) => untickItem(item, this.draft.textOf(item.file))));
    if (status === 'completed' && !isImplied) await this.moveTo(at, 'active');
  }

  #definitionOf({ name, description, steps, status }: Phase): Definition {
    const template = steps.length === 0 && status !== 'completed' ? ownTemplate(this.workspace, name) : undefined;
    return {
      name,
      title: template?.name,
      description: description ?? template?.description,
      template: template?.key,
      lists: { step: template?.steps, artifact: template?.artifacts },
    };
  }
}

function tickItem({ file, box, ticked, textSpan }: StepItem, jobId?: string): Edit {
  const tick = box ? replace(box, 'x') : insert(textSpan.start, '[x] ');
  return { file, splices: [...(ticked ? [] : [tick]), ...(jobId ? [insert(textSpan.end, ` (${jobId})`)] : [])] };
}

/** The task's name goes with the tick, so that a tick which a person then sets is theirs, and stays. */
function untickItem({ file, box, textSpan, jobIds }: StepItem, source: string): Edit {
  const name = ` (${jobIds.at(-1)})`;
  const start = source.lastIndexOf(name, textSpan.end);
  const withoutName = start >= textSpan.start ? [replace({ start, end: start + name.length }, '')] : [];
  return { file, splices: box ? [replace(box, ' '), ...withoutName] : withoutName };
}

/** A forced phase has earned no box but its start and its end. */
function isReached({ status, steps, entry }: Phase, milestone: string): boolean {
  if (/^phase started/i.test(milestone)) return status !== 'pending';
  if (/^phase completed/i.test(milestone)) return status === 'completed';
  if (/^artifacts/i.test(milestone)) return status === 'completed' && !entry.fields.forced;
  return steps.length > 0 ? steps.every(({ ticked }) => ticked) : status === 'completed';
}
