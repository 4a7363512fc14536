import { join } from 'node:path';
import type { Summary } from '../../ledger/store.ts';
import { isOver, jobTrailer } from '../../ledger/task.ts';
import { sha256 } from '../base/text.ts';
import { tryGit } from '../system/git.ts';
import { isForeign } from './places.ts';
import type { Step } from './plan.ts';
import { remoteTip } from './upstream.ts';
import type { Workspace } from './workspace.ts';

/**
 * Which task belongs to which step. The link is the task's request key, so it is in the ledger from the moment the
 * task is, and a crash between delegating and writing the plan cannot lead to a second task.
 */
export class StepTasks {
  /** How many of the tasks that were read have landed. */
  readonly landings: number;
  readonly #workspace: Workspace;
  readonly #prefix: string;
  readonly #tasks = new Map<string, Summary>();
  #remoteTip: Promise<string | undefined> | undefined;

  /** `file` is the plan's. Two features of spec-kit have phases and steps in the same words, so each has its own keys. */
  private constructor(workspace: Workspace, file: string, tasks: readonly Summary[]) {
    const { root } = workspace;
    this.#workspace = workspace;
    this.landings = tasks.filter(({ status }) => status === 'LANDED').length;
    const plan = isForeign(workspace, file) ? join(root, file) : root;
    this.#prefix = `phase:${sha256(plan).slice(0, 12)}:`;
    for (const task of tasks) {
      const key = task.requestKey ?? '';
      if (key.startsWith(this.#prefix) || key.startsWith('undo:')) this.#tasks.set(key, task);
    }
  }

  static async read(workspace: Workspace, file: string): Promise<StepTasks> {
    const { store, team } = workspace.runtime;
    const tasks = await store.list({ kinds: ['task'], repoPath: await team?.mirrorFor(workspace.root) });
    return new StepTasks(workspace, file, tasks);
  }

  /** The ids of the plan's tasks that are not over, oldest first, whether or not their steps are still in it. */
  unfinished(): string[] {
    return [...this.#tasks]
      .flatMap(([key, { id, status }]) => (key.startsWith(this.#prefix) && !isOver(status) ? id : []))
      .reverse();
  }

  /** The newest task of a step. */
  of(step: Step): Summary | undefined {
    return this.#tasks.size === 0 ? undefined : this.#attempts(step).at(-1);
  }

  /** The request key for the step's next task. */
  nextKey(step: Step): string {
    return this.#key(step, this.#attempts(step).length);
  }

  /** The task that earns this step a tick: it has landed, and the branch that is checked out holds its work. */
  async due(step: Step): Promise<Summary | undefined> {
    const task = this.#unnamed(step);
    return task && (await this.#stands(task.id)) ? task : undefined;
  }

  /** Whether the task that is named beside a ticked step has been undone on the branch that is checked out. */
  async isTakenBack({ ticked, jobIds }: Step): Promise<boolean> {
    const undo = ticked ? this.#undoOf(jobIds.at(-1)) : undefined;
    return undo !== undefined && this.#stands(undo.id);
  }

  /** An open step's landed task, which would have ticked it on another branch. */
  uncredited(step: Step): Summary | undefined {
    const task = this.#unnamed(step);
    return this.undoneBy(task?.id) ? undefined : task;
  }

  /** The landed task that undoes this one, unless that was undone in turn. */
  undoneBy(id: string | undefined): Summary | undefined {
    const undo = this.#undoOf(id);
    return undo && !this.undoneBy(undo.id) ? undo : undefined;
  }

  /** An open step's landed task, unless the phase names it: then it has had its tick, and an empty box is a person's. */
  #unnamed(step: Step): Summary | undefined {
    const isNamed = (id: string) => step.phase.steps.some(({ jobIds }) => jobIds.includes(id));
    const task = step.ticked ? undefined : this.of(step);
    return task?.status === 'LANDED' && !isNamed(task.id) ? task : undefined;
  }

  #undoOf(id: string | undefined): Summary | undefined {
    const undo = this.#tasks.get(`undo:${id}`);
    return undo?.status === 'LANDED' ? undo : undefined;
  }

  async #stands(id: string): Promise<boolean> {
    if (!(await this.#isIn('HEAD', id)) && !(await this.#isOnRemote(id))) return false;
    const undo = this.#undoOf(id);
    return !undo || !(await this.#stands(undo.id));
  }

  /** A plan can still be read while the remote is out of reach. The tick then comes later. */
  async #isOnRemote(id: string): Promise<boolean> {
    this.#remoteTip ??= remoteTip(this.#workspace).catch(() => undefined);
    const tip = await this.#remoteTip;
    return tip !== undefined && this.#isIn(tip, id);
  }

  async #isIn(revision: string, id: string): Promise<boolean> {
    // By the trailer, which unlike the commit's id survives a rebase and a cherry-pick.
    const search = ['--max-count=1', '--fixed-strings', `--grep=${jobTrailer(id)}`];
    return (await tryGit(this.#workspace.root, ['rev-list', ...search, revision, '--'])).stdout.trim() !== '';
  }

  #attempts(step: Step): Summary[] {
    const attempts: Summary[] = [];
    for (;;) {
      const task = this.#tasks.get(this.#key(step, attempts.length));
      if (!task) return attempts;
      attempts.push(task);
    }
  }

  /** With the start time in it, a new plan that reuses a phase's name does not inherit that phase's tasks. */
  #key({ phase, key }: Step, attempt: number): string {
    const identity = JSON.stringify([phase.key, phase.entry.fields.started, key]);
    return `${this.#prefix}${sha256(identity).slice(0, 24)}:${attempt}`;
  }
}
