import { inject, onTestFinished } from 'vitest';
import { createTeam } from './team.ts';

/** A team that lasts for the current test. */
export async function team({ server = inject('postgres'), ...options } = {}) {
  const made = await createTeam(server, options);
  onTestFinished(() => made.dispose());
  return made;
}
