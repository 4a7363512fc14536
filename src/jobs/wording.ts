// What the command line and the dashboard say alike. The page bundles this file, so it imports only types.
import type { SuiteRun } from '../../ledger/evidence.ts';
import type { Group } from './groups.ts';

export const GROUP_NAMES: Record<Group, string> = { needs_you: 'Needs you', running: 'Running', finished: 'Finished' };

/** How a command of the checks ended. */
export function endingText({ timedOut, exitCode }: SuiteRun['commands'][number]): string {
  if (timedOut) return 'timed out';
  return exitCode === null ? 'killed' : `exit ${exitCode}`;
}
