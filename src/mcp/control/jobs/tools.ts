import type { LedgerRecord } from '../../../../ledger/store.ts';
import { callWaitSec } from '../../../base/call-wait.ts';
import { defineTool, type Tool } from '../../../base/tool.ts';
import { jobId, listInput, readInput, updateInput, waitInput } from '../../../jobs/input.ts';
import type { Runtime } from '../../../system/runtime.ts';

async function answer(record: LedgerRecord, runtime: Runtime) {
  return (await import('../../../jobs/get.ts')).recordAnswer(record, runtime);
}

const wait = defineTool({
  name: 'job_wait',
  description: 'Wait until jobs need a decision or are over. If timedOut, call it again; the jobs go on.',
  effect: 'reads',
  returns:
    'jobs (each with id, status, reason and next: a card for up to five, else a line), usage (with lines: the sum), timedOut, awaitingDecision (with repoPath: other tasks there that wait for you)',
  input: waitInput,
  async run(args, runtime: Runtime, caller) {
    const { waitForJobs } = await import('../../../jobs/wait-for-jobs.ts');
    return waitForJobs(runtime, { ...args, timeoutSec: callWaitSec(runtime.env, args.timeoutSec) }, caller);
  },
});

const read = defineTool({
  name: 'job_read',
  description: "Read a page of a job's patch, log, check output or report.",
  effect: 'reads',
  returns:
    'jobId, part, text, warning (if a patch was redacted), offset, endOffset, nextOffset (while there is more), totalBytes, path',
  input: readInput,
  run: async (args, runtime: Runtime, { signal }) =>
    (await import('../../../jobs/read.ts')).readJob(runtime, args, signal),
});

const list = defineTool({
  name: 'job_list',
  description: 'List jobs and handoffs, newest last.',
  effect: 'reads',
  returns: 'ledgerPath, jobs, handoffs, nextCursor (while there are older ones)',
  input: listInput,
  run: async (args, runtime: Runtime) => (await import('../../../jobs/list.ts')).listJobs(runtime, args),
});

const get = defineTool({
  name: 'job_get',
  description: 'Get one job or handoff, with its timeline.',
  effect: 'reads',
  returns: 'job or handoff',
  input: { jobId },
  run: async (args, runtime: Runtime) =>
    answer(await (await import('../../../jobs/get.ts')).currentRecord(runtime, args.jobId), runtime),
});

const update = defineTool({
  name: 'job_update',
  description: 'Add a note. Sets status too, except on a task.',
  effect: 'adds',
  routine: true,
  returns: 'job or handoff',
  input: updateInput,
  run: async (args, runtime: Runtime) =>
    answer(await (await import('../../../jobs/update.ts')).updateJob(runtime, args.jobId, args), runtime),
});

const cancel = defineTool({
  name: 'job_cancel',
  description: 'Stop a job and its processes. Its work is kept.',
  effect: 'destroys',
  returns: 'job or handoff',
  input: { jobId },
  run: async (args, runtime: Runtime, { signal }) =>
    answer(await (await import('../../../jobs/cancel.ts')).cancelJob(runtime, args.jobId, signal), runtime),
});

export const jobTools: Tool<Runtime>[] = [wait, read, list, get, update, cancel];
