import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';

/** Faults excuse any number of setbacks. Once they have stopped, a story gets this many more steps. */
const CALM_STEPS = 25;

/** What an orchestrator does through the tools, writing down everything that it is told. */
export function orchestrator(stage) {
  const { box, repo, control, witness } = stage;
  let calmSteps = 0;
  let keys = 0;

  const self = {
    async step(what) {
      if (stage.isCalm && ++calmSteps > CALM_STEPS) throw new Error(`it gets no further than ${what}`);
      await sleep(50, undefined, { signal: stage.signal });
    },

    /** Repeats a creating call under one key until it is acknowledged. */
    async create(tool, name, input) {
      const requestKey = `${name}#${++keys}`;
      const { job, handoff } = await control.insist(tool, { ...input, requestKey });
      const { id } = job ?? handoff;
      witness.jobs.push({ id, requestKey });
      return id;
    },

    async delegate({ name, manner, ...options }) {
      if (options.worker === 'jules') await self.push();
      const goal = `Add the part ${name} (${manner}).`;
      return self.create('task_delegate', name, { goal, repoPath: repo, ...options });
    },

    async wait(id) {
      for (;;) {
        const { jobs, timedOut } = await control.insist('job_wait', { jobIds: [id], timeoutSec: 20 });
        if (timedOut) continue;
        witness.cards.push(jobs[0]);
        return jobs[0];
      }
    },

    /** Answers, retries and lands until `isDone` holds for the task's card, or the task is over. */
    async steer(jobId, isDone, mode = 'merge') {
      for (;;) {
        const card = await self.wait(jobId);
        if (isDone(card) || ['LANDED', 'PR_OPENED', 'FAILED', 'CANCELLED'].includes(card.status)) return card;
        await self.step(`${jobId} ${card.status} ${card.reason ?? ''}: ${card.detail ?? ''}`);
        if (card.reason === 'push_needed' || mode === 'pr') await self.push();
        if (card.status === 'VERIFIED' || card.reason === 'conflict') {
          await control.attempt('task_land', { jobId, mode });
        } else {
          const reply = { plan_approval: { approvePlan: true }, question: { message: 'Its own.' } }[card.reason];
          await control.attempt('task_reply', { jobId, ...reply });
        }
      }
    },

    /** As `steer`, delegating anew whenever the task fails. */
    async achieve(task, isDone, mode) {
      for (;;) {
        const card = await self.steer(await self.delegate(task), isDone, mode);
        if (isDone(card)) return card;
        await self.step(`${card.id} ${card.status}: ${card.detail}`);
      }
    },

    /** Adds a note to an old record, which brings it back from the archive if it is there. */
    async note(id) {
      const text = `Note ${crypto.randomUUID()}`;
      const { answer } = await control.attempt('job_update', { jobId: id, notes: text });
      if (answer) witness.notes.push({ id, text });
      return answer !== undefined;
    },

    /** To the path, so that the user's own git takes no lock in the repository. */
    push: () => execa('git', ['push', '--quiet', stage.bare, 'main'], { cwd: repo, env: box.env, reject: false }),
  };
  return self;
}
