import { readFileSync } from 'node:fs';

export const hasLanded = ({ status }) => status === 'LANDED';
const isVerified = ({ status }) => status === 'VERIFIED';
export const landing = (task) => (user, name) => user.achieve({ name, ...task }, hasLanded);

/** Each runs to a known end whatever is done to the machine. It may add the parts NAME, and NAME.a to NAME.d. */
export const STORIES = {
  plain: landing({ manner: 'clean', verifier: 'antigravity' }),
  repaired: landing({ manner: 'broken', verifier: 'none' }),
  rejected: landing({ manner: 'sloppy' }),
  curious: landing({ manner: 'curious', verifier: 'none' }),
  'cloud-repaired': landing({ manner: 'broken', worker: 'jules', verifier: 'antigravity' }),
  'cloud-curious': landing({ manner: 'curious', worker: 'jules', verifier: 'none' }),

  /** The winner lands by itself. The bungler wins only if the other is killed, and that one is then chosen instead. */
  async contest(user, name, { control }) {
    const task = { name, manner: 'clean', workers: ['bungler', 'local'], maxRepairs: 0, land: 'auto' };
    const isDecided = (card) => hasLanded(card) || card.provider === 'bungler';
    let card = await user.achieve(task, isDecided);
    while (!hasLanded(card)) {
      await user.step(`${card.id} ${card.status}: ${card.choice}`);
      const stoodAside = card.provider === 'bungler' && { attempt: 2, message: 'Go on.' };
      await control.attempt('task_reply', { jobId: card.id, ...stoodAside });
      card = await user.steer(card.id, isDecided);
    }
  },

  'pull-request': (user, name) =>
    user.achieve({ name, manner: 'clean', verifier: 'none' }, ({ status }) => status === 'PR_OPENED', 'pr'),

  async dependent(user, name) {
    const [first, second] = ['a', 'b'].map((part) => ({ name: `${name}.${part}`, manner: 'clean', verifier: 'none' }));
    for (;;) {
      const after = [await user.delegate(first)];
      const waiting = await user.delegate({ ...second, after });
      const landed = hasLanded(await user.steer(after[0], hasLanded));
      if (hasLanded(await user.steer(waiting, hasLanded))) return;
      if (landed) return user.achieve({ ...second, after }, hasLanded);
      await user.step(`${after} failing`);
    }
  },

  /** Both pass alone, so only the check before landing keeps the second off the branch until it is repaired. */
  async rivals(user, name) {
    const tasks = ['a', 'b'].map((part) => ({ name: `${name}.${part}`, manner: 'rival', verifier: 'none' }));
    const cards = await Promise.all(tasks.map((task) => user.achieve(task, isVerified)));
    for (const [index, { id }] of cards.entries()) {
      if (!hasLanded(await user.steer(id, hasLanded))) await user.achieve(tasks[index], hasLanded);
    }
  },

  /** One batch, in which two fail together. */
  async convoy(user, name, { control }) {
    const manners = { a: 'clean', b: 'rival', c: 'rival', d: 'clean' };
    const tasks = Object.entries(manners).map(([part, manner]) => ({
      name: `${name}.${part}`,
      manner,
      verifier: 'none',
    }));
    const cards = await Promise.all(tasks.map((task) => user.achieve(task, isVerified)));
    await control.attempt('task_land', { jobIds: cards.map(({ id }) => id) });
    for (const [index, { id }] of cards.entries()) {
      if (!hasLanded(await user.steer(id, hasLanded))) await user.achieve(tasks[index], hasLanded);
    }
  },

  /** They land by themselves, one of them after the queue has sent it back. */
  unattended: (user, name) =>
    Promise.all(
      ['a', 'b'].map((part) =>
        user.achieve({ name: `${name}.${part}`, manner: 'rival', verifier: 'none', land: 'auto' }, hasLanded),
      ),
    ),

  async undone(user, name, { box, signal }) {
    const { id } = await user.achieve({ name, manner: 'clean', verifier: 'none' }, hasLanded);
    for (;;) {
      const { exitCode, stdout, stderr } = await box.cli(['undo', id], { cancelSignal: signal });
      if (exitCode === 0 && hasLanded(await user.steer(stdout, hasLanded))) return;
      await user.step(`the undoing of ${id}: ${stderr}`);
    }
  },

  async hopeless(user, name, { control }) {
    const task = { name, manner: 'hopeless', verifier: 'none', maxRepairs: 0 };
    const { id } = await user.achieve(task, ({ reason }) => reason === 'checks_failed');
    await control.attempt('task_land', { jobId: id });
  },

  /** Changes a file that the user is editing. */
  intrusive: (user, name) =>
    user.achieve({ name, manner: 'intrusive', verifier: 'none' }, ({ reason }) => reason === 'conflict'),

  async cancelled(user, name, { control, journal, witness }) {
    const jobId = await user.delegate({ name, manner: 'endless' });
    const hasWritten = () => new RegExp(`"wrote".*"${name}"`).test(readFileSync(journal, 'utf8'));
    let isWaiting = true;
    while (isWaiting && !hasWritten()) {
      isWaiting = (await control.insist('job_wait', { jobIds: [jobId], timeoutSec: 1 })).timedOut;
    }
    const kept = hasWritten() ? `parts/${name}` : undefined;
    await control.insist('job_cancel', { jobId });
    witness.cancelled.push({ id: jobId, kept });
  },

  async handoff(user, name, { control, repo }) {
    for (;;) {
      const handoff = await user.create('create_antigravity_handoff', name, { objective: name, repoPath: repo });
      // Asking again after a lost answer could start a second run, as it is meant to.
      await control.attempt('run_antigravity_handoff', { handoff });
      const { status } = (await control.insist('job_get', { jobId: handoff })).handoff;
      if (status !== 'READY' && (await user.wait(handoff)).submittedResult) return;
      await user.step(`${handoff} ending without a report`);
    }
  },

  /** As from an editor, which keeps one report server open. */
  async reports(user, name, { reports, witness }) {
    for (let count = 0; count < 6; count++) {
      const handoff = await user.create('create_antigravity_handoff', name, { objective: name });
      const summary = `Report ${count} of ${name}.`;
      const { accepted } = await reports.insist('complete_dev_triangle_handoff', { handoff, summary, verdict: 'pass' });
      if (!accepted) throw new Error(`the only report on ${handoff} was turned away`);
      witness.reports.push({ id: handoff, summary });
    }
  },

  async sessions(user, name) {
    for (let count = 0; count < 3; count++) {
      const input = { prompt: `Look around, ${name} ${count}.`, source: 'acme/app', requirePlanApproval: false };
      await user.wait(await user.create('jules_create_session', name, input));
    }
  },
};

export function partNamesOf(stories) {
  return Object.keys(stories).flatMap((name) => [name, ...[...'abcd'].map((part) => `${name}.${part}`)]);
}
