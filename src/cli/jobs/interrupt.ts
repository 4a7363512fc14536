import { EXIT } from '../output.ts';
import { shellWord } from './format.ts';

/** Runs `work` with a signal that Ctrl-C aborts, so that it can say how to return. A second Ctrl-C ends us at once. */
export async function interruptible(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const controller = new AbortController();
  const onInterrupt = () => (controller.signal.aborted ? process.exit(EXIT.interrupted) : controller.abort());
  process.on('SIGINT', onInterrupt);
  try {
    await work(controller.signal);
  } catch (error) {
    if (!controller.signal.aborted) throw error;
    process.exitCode = EXIT.interrupted;
  } finally {
    process.off('SIGINT', onInterrupt);
  }
}

export function stillRunning(why: string, ids: string[], command = 'wait', flags = ''): string {
  const subject = ids.length === 1 ? 'The job keeps' : 'The jobs keep';
  return `${why} ${subject} running. To return:\n  dev-triangle ${command} ${ids.map(shellWord).join(' ')}${flags}`;
}
