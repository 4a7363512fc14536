import type { Env } from '../base/home.ts';

export const TEAM_URL = 'DEV_TRIANGLE_DATABASE_URL';

/** For a command that has to know before it opens the team's storage, or without doing so. */
export function isInTeam(env: Env): boolean {
  return Boolean(env[TEAM_URL]?.trim());
}
