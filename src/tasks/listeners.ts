import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../base/errors.ts';
import { type Profile, usersOwnProfile } from '../providers/profile.ts';
import { hasDesktop } from '../system/desktop.ts';
import { findProgram } from '../system/process.ts';
import type { Runtime } from '../system/runtime.ts';

export interface Listeners {
  desktop: boolean;
  command?: string[];
  /** Why the profile's command is not among them. */
  problem?: string;
}

/** Who is to be told about a task of this repository. It never fails: a task matters more than the word about it. */
export async function listenersOf(runtime: Pick<Runtime, 'env' | 'paths'>, repoPath?: string): Promise<Listeners> {
  const { notify, notifyDesktop, problem } = await usersOwnProfile(runtime, repoPath).then(
    (profile) => ({ ...profile, problem: undefined }),
    (error) => ({ notify: undefined, notifyDesktop: undefined, problem: messageOf(error) }),
  );
  return { desktop: notifyDesktop !== false && (await hasDesktop(runtime.env)), command: notify, problem };
}

/** Whether a new task has anyone to tell, and what its user should know before they walk away. */
export async function notifying(runtime: Runtime, inForce: Profile, repoPath: string) {
  const { desktop, command, problem } = await listenersOf(runtime, repoPath);
  const [program] = command ?? [];
  const warnings = [
    problem,
    inForce.notify &&
      !isDeepStrictEqual(inForce.notify, command) &&
      'The notify command of a profile inside the repository is not run.',
    program && !(await findProgram(program, runtime.env)) && `The notify command ${program} was not found.`,
  ];
  return {
    notifies: desktop || command || (await runtime.team?.hasChannel()) ? true : undefined,
    warnings: warnings.filter((each) => typeof each === 'string'),
  };
}
