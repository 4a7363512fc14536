import { resolveId } from '../../jobs/resolve-id.ts';
import { undoTask } from '../../tasks/undo.ts';
import { action } from './action.ts';
import { start } from './actions.ts';
import type { WaitFlags } from './watch.ts';

export const undo = action(async (runtime, id: string, flags: WaitFlags & { wait?: boolean }) => {
  const jobId = await resolveId(runtime.store, id);
  await start(runtime, flags, () => undoTask(runtime, jobId));
});
