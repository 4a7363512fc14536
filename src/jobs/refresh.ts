import { readdir } from 'node:fs/promises';
import { basename } from 'node:path';
import { OPEN_STATUSES } from '../../ledger/handoff.ts';
import { defaultResultPath } from '../../ledger/result-path.ts';
import { ifExists } from '../base/files.ts';
import { readHandoff } from '../handoffs/read.ts';
import { currentHandoff } from '../handoffs/wait.ts';
import { dispatch } from '../scheduler/dispatch.ts';
import type { Runtime } from '../system/runtime.ts';
import { wakeStranded } from '../tasks/shutdown.ts';

/** Takes in waiting reports and revives abandoned jobs, so that a listing shows what is true. */
export async function refreshRecords(runtime: Runtime): Promise<void> {
  const running = (await runtime.store.running()).filter(
    ({ kind, supervision }) => kind === 'handoff' && supervision?.owner,
  );
  const reported = await handoffsWithMail(runtime);
  // One damaged result must not hide every other job.
  await Promise.allSettled([
    ...running.map(({ id }) => currentHandoff(runtime, id)),
    ...reported.map((id) => readHandoff(runtime, id)),
  ]);
  await wakeStranded(runtime);
  await dispatch(runtime);
}

/** Handoffs that have no result in the ledger, yet a file in the mailbox. */
async function handoffsWithMail({ store, paths }: Runtime): Promise<string[]> {
  const files = new Set(await ifExists(readdir(paths.results)));
  if (files.size === 0) return [];
  const waiting = await store.list({ kinds: ['handoff'], statuses: [...OPEN_STATUSES, 'DEGRADED_NO_RESULT'] });
  return waiting.map(({ id }) => id).filter((id) => files.has(basename(defaultResultPath(paths, id))));
}
