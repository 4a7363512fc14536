import * as z from 'zod';
import type { TaskRecord } from '../../../ledger/task.ts';
import { TriangleError } from '../../base/errors.ts';
import { tryParseJson } from '../../base/json.ts';
import { keyOf } from '../../core/attempts.ts';
import { refOf } from '../../system/own-refs.ts';
import { gh, ghFailure } from '../gh.ts';

const text = z.string().nullish();

/** A check run has the fields up to `detailsUrl`, and a commit status `startedAt` and the last three. */
const checkSchema = z.object({
  startedAt: text,
  workflowName: text,
  name: text,
  conclusion: text,
  detailsUrl: text,
  context: text,
  state: text,
  targetUrl: text,
});
export type HostedCheck = z.infer<typeof checkSchema>;

const viewSchema = z.object({ state: z.string(), statusCheckRollup: z.array(checkSchema).nullish() });

/** Throws unless the pull request is still open. Reading its checks takes a permission that pushing does not. */
export async function viewOpen(task: TaskRecord, url: string, purpose: 'reply' | 'land', signal?: AbortSignal) {
  const fields = purpose === 'reply' ? 'state,statusCheckRollup' : 'state';
  const viewed = await gh(['pr', 'view', url, '--json', fields], { cwd: task.repoPath, signal });
  const view = viewSchema.safeParse(tryParseJson(viewed.stdout)).data;
  if (viewed.exitCode !== 0 || !view) throw ghFailure(`gh could not read ${url}`, viewed, purpose);
  if (view.state === 'OPEN') return view;
  const kept = purpose === 'land' ? ` Nothing was pushed, and the work is in ${refOf(keyOf(task))}.` : '';
  const next = view.state === 'MERGED' ? 'Delegate a new task to change more.' : 'Reopen it to go on.';
  throw new TriangleError('pull_request_over', `${url} is ${view.state.toLowerCase()}.${kept} ${next}`);
}
