import { setTimeout as sleep } from 'node:timers/promises';
import type { TaskRecord } from '../../../ledger/task.ts';
import { sendNewsOf } from '../../jobs/notify/send.ts';
import type { Runtime } from '../../system/runtime.ts';

/** How long a member's own machine has to take their news. */
const GRACE_MS = 10_000;

/** The work of a runner whose profile has a notify command: it sends the news that no member's machine has taken. */
export async function serveAsChannel(runtime: Runtime, leaving: AbortSignal): Promise<void> {
  const isLeft = ({ timeline }: TaskRecord) => !(Date.now() - Date.parse(timeline.at(-1)?.at ?? '') < GRACE_MS);
  const send = async () => {
    for (const task of (await runtime.store.untold()).filter(isLeft)) {
      if (!leaving.aborted) await sendNewsOf(runtime, [task], { isChannel: true });
    }
  };
  while (!leaving.aborted) {
    await send().catch((err) => runtime.log('warn', "could not send the team's news", { err }));
    await sleep(GRACE_MS / 4, undefined, { signal: leaving }).catch(() => {});
  }
}
