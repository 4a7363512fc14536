import { ownProgram } from '../base/install.ts';
import { startWithPipe } from './detached.ts';
import type { Runtime } from './runtime.ts';

/**
 * What src/bin/deputy.ts is to do if we die: find a job a new supervisor, end its agents should its runner be lost too,
 * end and delete a validator's run, or take over from a notifier or a planner.
 */
export type Duty =
  | ['revive', jobId: string, epoch: string]
  | ['stop', jobId: string, runnerId: string]
  | ['clean-up', runId: string]
  | ['notify', senderId: string]
  | ['plan', root: string, deaths: string];

/** A waiting shell takes a fraction of Node's memory. It becomes the program only if no line arrives. */
const SHELL_WAIT = 'read -r goodbye || exec "$@"';

/**
 * Starts a deputy: a process that only holds a pipe from us. The system closes the pipe however we end, and the deputy
 * then does its duty, unless we have first called the function that this returns.
 */
export async function appointDeputy({ env, paths, log }: Runtime, ...duty: Duty): Promise<() => void> {
  const node = ownProgram('deputy', ...duty);
  const shell = { command: '/bin/sh', args: ['-c', SHELL_WAIT, 'deputy', node.command, ...node.args] };
  const program = process.platform === 'win32' ? node : shell;
  try {
    const pipe = await startWithPipe({ ...program, cwd: paths.home, env: { ...env, DEV_TRIANGLE_HOME: paths.home } });
    return () => pipe.end('goodbye\n');
  } catch (err) {
    // It is needed only if we are killed, which is no reason to refuse the work.
    log('warn', 'could not start a deputy', { err });
    return () => {};
  }
}
