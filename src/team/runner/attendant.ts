import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { getTasks } from '../../../ledger/store.ts';
import type { TaskRecord } from '../../../ledger/task.ts';
import { TriangleError } from '../../base/errors.ts';
import { type HomePaths, jobFolder } from '../../base/home.ts';
import { awaitsReset } from '../../core/limit-wait.ts';
import { giveUp, MAX_STARTS, supervisorProgram } from '../../scheduler/takeover.ts';
import { startWatched, type Watched } from '../../system/detached.ts';
import { endRuns } from '../../system/spooled-run.ts';
import type { TeamRuntime } from '../join.ts';
import { covers, needsOf, type OwnRunner } from '../offers.ts';
import { haveLeft, jobsWithFolders, removeLeftovers, usersOfFolders } from './leftovers.ts';

/** A runner leaves once this many supervisors of one job have ended in a row without even claiming it. */
const MAX_MISSES = 8;
/** Times the number of misses. Together the pauses outlast an upgrade that replaces the program's files. */
const MISS_PAUSE_MS = 250;

/** Keeps a supervisor on each job that the engine gives this runner, for as long as the job has that entry. */
export class Attendant {
  readonly #runtime: TeamRuntime;
  readonly #runner: OwnRunner;
  readonly #say: (line: string) => void;
  readonly #lost: AbortSignal;
  /** By job. One that comes back to us waits for its last supervisor here to leave, and for our tidying. */
  readonly #turns = new Map<string, Promise<void>>();
  readonly #supervisors = new Map<string, Watched>();
  readonly #unfit = new AbortController();
  #isDraining = false;

  constructor(runtime: TeamRuntime, runner: OwnRunner, lost: AbortSignal, say: (line: string) => void) {
    [this.#runtime, this.#runner, this.#lost, this.#say] = [runtime, runner, lost, say];
  }

  /** Aborts, with the error, once this machine cannot start supervisors. That is no job's fault, and would fail them all. */
  get unfit(): AbortSignal {
    return this.#unfit.signal;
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
    let [status, starts, epoch, misses] = ['', 0, -1, 0];
    while (!this.#lost.aborted) {
      const task = await store.get(jobId);
      if (task?.kind !== 'task') return;
      const isOurs = task.entry?.id === entryId && covers(this.#runner.offer, needsOf(task));
      if (status && !isOurs) this.#say(`${jobId} is ${task.status}`);
      if (!isOurs || this.#lost.aborted || (this.#isDraining && onlyWaits(task))) return;
      if (!status) this.#say(`${jobId} starts: ${task.title}`);
      // Each claim raises the epoch.
      [epoch, misses] = [task.epoch ?? 0, (task.epoch ?? 0) === epoch ? misses + 1 : 0];
      if (misses >= MAX_MISSES) return this.#unfit.abort(cannotStart(paths));
      if (misses === 0) [status, starts] = [task.status, task.status === status ? starts + 1 : 1];
      if (starts <= MAX_STARTS) {
        await Promise.all([this.#runSupervisor(jobId, entryId), sleep(misses * MISS_PAUSE_MS)]);
      } else {
        await endRuns(jobFolder(paths.spool, jobId));
        await store.update(jobId, (job) => (job.entry?.id === entryId ? giveUp(job) : undefined));
        epoch = -1;
      }
    }
  }

  async #runSupervisor(jobId: string, entryId: string): Promise<void> {
    const program = supervisorProgram(this.#runtime, jobId, entryId, this.#runner.id);
    const supervisor = await startWatched(program).catch((err) =>
      this.#runtime.log('warn', 'a supervisor did not start', { err }),
    );
    if (!supervisor) return;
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

function cannotStart({ logs }: HomePaths): TriangleError {
  const problem = 'The supervisors of this runner end as they start, so it has handed their jobs on';
  const next = `Look in ${join(logs, 'dev-triangle.log')}, run \`dev-triangle doctor\`, and start it again.`;
  return new TriangleError('runner_unfit', `${problem}. ${next}`);
}

function onlyWaits(task: TaskRecord): boolean {
  return awaitsReset(task) || task.supervision?.lane === `contest ${task.id}`;
}
