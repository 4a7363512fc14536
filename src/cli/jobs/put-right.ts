import { oneLine } from '../../base/text.ts';
import { openTask } from '../../tasks/by-hand/open.ts';
import { undoTask } from '../../tasks/undo.ts';
import { type OutputOptions, printResult } from '../output.ts';
import { screenOf } from '../screen.ts';
import { jobAction } from './action.ts';
import { start } from './actions.ts';
import type { WaitFlags } from './watch.ts';

export const undo = jobAction((runtime, jobId, flags: WaitFlags) =>
  start(runtime, flags, () => undoTask(runtime, jobId)),
);

/** Only the path goes to stdout, so that `cd` can take it. */
export const open = jobAction(async (runtime, jobId, flags: OutputOptions) => {
  const { folder, warnings } = await openTask(runtime, jobId, new AbortController().signal);
  printResult({ jobId, folder, warnings }, flags, (result) => result.folder);
  if (flags.json) return;
  for (const warning of warnings) process.stderr.write(`warning: ${oneLine(warning)}\n`);
  if (screenOf(process.stderr).isTerminal) {
    process.stderr.write(`Edit there, then run: dev-triangle reply ${jobId} --recheck\n`);
  }
});
