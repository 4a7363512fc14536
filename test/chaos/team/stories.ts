import { hasLanded, landing, STORIES } from '../stories.ts';

const from = (stories, names) => Object.fromEntries(names.split(' ').map((name) => [name, stories[name]]));

export const TEAM_STORIES = {
  ...from(STORIES, 'repaired rejected curious contest dependent rivals convoy unattended undone hopeless cancelled'),
  automatic: landing({ manner: 'clean', land: 'auto' }),

  /** Both rewrite one file, so the second goes back to its worker with a conflict. */
  clash: (user, name) =>
    Promise.all(
      ['a', 'b'].map((part) =>
        user.achieve({ name: `${name}.${part}`, manner: 'clashing', verifier: 'none', land: 'auto' }, hasLanded),
      ),
    ),
};

/** Few enough for CI. */
export const SHORT_STORIES = from(TEAM_STORIES, 'automatic curious clash cancelled');
