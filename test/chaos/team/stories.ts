import { hasLanded, landing, STORIES } from '../stories.ts';

const from = (stories, names) => Object.fromEntries(names.split(' ').map((name) => [name, stories[name]]));

export const TEAM_STORIES = {
  ...from(STORIES, 'repaired rejected curious contest dependent rivals convoy unattended undone hopeless cancelled'),
  automatic: landing({ manner: 'clean', land: 'auto' }),

  /** A teammate pushes after a runner's last look at the branch, and before its push has reached the remote. */
  async overtaken(user, name, { remote }) {
    let isOver = false;
    const overtaking = remote.ambush('connecting', () => isOver, remote.teammatePushes);
    await user.achieve({ name, manner: 'clean', verifier: 'none', land: 'auto' }, hasLanded).finally(() => {
      isOver = true;
    });
    await overtaking;
  },

  /** The winner of two goes back to work, mostly on another runner than its contender's. */
  async revised(user, name, { control }) {
    const task = { name, manner: 'clean', workers: ['bungler', 'local'], maxRepairs: 0, verifier: 'none' };
    const { id } = await user.achieve(task, ({ status }) => status === 'VERIFIED');
    await control.attempt('task_reply', { jobId: id, message: 'Look at it once more.' });
    if (!hasLanded(await user.steer(id, hasLanded))) throw new Error(`${id} did not land`);
  },

  /** Both rewrite one file, so the second goes back to its worker with a conflict. */
  clash: (user, name) =>
    Promise.all(
      ['a', 'b'].map((part) =>
        user.achieve({ name: `${name}.${part}`, manner: 'clashing', verifier: 'none', land: 'auto' }, hasLanded),
      ),
    ),
};

/** Few enough for CI. */
export const SHORT_STORIES = from(TEAM_STORIES, 'overtaken automatic clash cancelled');
