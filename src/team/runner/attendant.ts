import { getTasks } from '../../../ledger/store.ts';
import type { TaskRecord } from '../../../ledger/task.ts';
import { jobFolder } from '../../base/home.ts';
import { awaitsReset } from '../../core/limit-wait.ts';
import { giveUp, MAX_STARTS, supervisorProgram } from '../../scheduler/takeover.ts';
import { startWatched, type Watched } from '../../system/detached.ts';
import { endRuns } from '../../system/spooled-run.ts';
import type { TeamRuntime } from '../join.ts';
import { covers, needsOf, type OwnRunner } from '../offers.ts';
import { haveLeft, jobsWithFolders, removeLeftovers, usersOfFolders } from './leftovers.ts';

/** Keeps a supervisor on each job that the engine gives this runner, for as long as the job has that entry. */
export class Attendant {
  readonly #runtime: TeamRuntime;
  readonly #runner: OwnRunner;
  readonly #say: (line: string) => void;
  readonly #lost: AbortSignal;
  /** By job. One that comes back to us waits for its last supervisor here to leave, and for our tidying. */
  readonly #turns = new Map<string, Promise<void>>();
  readonly #supervisors = new Map<string, Watched>();
  #isDraining = false;

  constructor(runtime: TeamRuntime, runner: OwnRunner, lost: AbortSignal, say: (line: string) => void) {
    [this.#runtime, this.#runner, this.#lost, this.#say] = [runtime, runner, lost, say];
  }

  attend(jobId: string, entryId: string): Promise<void> {
    return this.#inTurn(jobId, () => this.#keepSupervised(jobId, entryId));
  }

  /** Hands on the jobs that only wait, which might take days, and lets the others finish. */
  async drain(): Promise<void> {
    this.#isDraining = true;
    for (const task of await getTasks(this.#runtime.store, [...this.#supervisors.keys()])) {
      if (onlyWaits(task)) this.#supervisors.get(task.id)?.end();
    }
  }

  /** Resolves once every supervisor has left. */
  async idle(): Promise<void> {
    await Promise.all([...this.#supervisors.values()].map(({ ended }) => ended));
  }

  /** Removes what jobs have left here that another runner has taken up since. */
  async tidy(): Promise<void> {
    const { store, paths, home } = this.#runtime;
    for (const id of await jobsWithFolders(paths)) {
      const users = this.#turns.has(id) ? [] : await usersOfFolders(store, id);
      if (!haveLeft(users, home.id) || users.some((user) => this.#turns.has(user.id))) continue;
      const removing = usersOfFolders(store, id).then(async (now) => {
        if (haveLeft(now, home.id)) await removeLeftovers(paths, id);
      });
      await Promise.all(users.map((user) => this.#inTurn(user.id, () => removing)));
    }
  }

  async #keepSupervised(jobId: string, entryId: string): Promise<void> {
    const { store, paths } = this.#runtime;
    let [status, starts] = ['', 0];
    while (!this.#lost.aborted) {
      const task = await store.get(jobId);
      if (task?.kind !== 'task') return;
      const isOurs = task.entry?.id === entryId && covers(this.#runner.offer, needsOf(task));
      if (status && !isOurs) this.#say(`${jobId} is ${task.status}`);
      if (!isOurs || this.#lost.aborted || (this.#isDraining && onlyWaits(task))) return;
      if (!status) this.#say(`${jobId} starts: ${task.title}`);
      [status, starts] = [task.status, task.status === status ? starts + 1 : 1];
      if (starts <= MAX_STARTS) {
        await this.#runSupervisor(jobId, entryId);
      } else {
        await endRuns(jobFolder(paths.spool, jobId));
        await store.update(jobId, (job) => (job.entry?.id === entryId ? giveUp(job) : undefined));
      }
    }
  }

  async #runSupervisor(jobId: string, entryId: string): Promise<void> {
    const supervisor = await startWatched(supervisorProgram(this.#runtime, jobId, entryId, this.#runner.id));
    this.#supervisors.set(jobId, supervisor);
    await supervisor.ended;
    this.#supervisors.delete(jobId);
  }

  async #inTurn(jobId: string, action: () => Promise<void>): Promise<void> {
    const turn = (this.#turns.get(jobId) ?? Promise.resolve()).then(action, action);
    this.#turns.set(jobId, turn);
    await turn.finally(() => this.#turns.get(jobId) === turn && this.#turns.delete(jobId));
  }
}

function onlyWaits(task: TaskRecord): boolean {
  return awaitsReset(task) || task.supervision?.lane === `contest ${task.id}`;
}
