import type { JobView } from '../../api/job.ts';
import { ApiError, jobPath, post } from '../api.ts';
import { decided } from '../inbox/next.ts';
import { useRequest } from '../request.ts';
import { jobHref } from '../route.ts';
import { describeStatus } from '../words.ts';

/** A failure lasts until something else happens to the job. */
export function useJobRequest(job: JobView) {
  return useRequest(Date.parse(job.timeline.at(-1)?.at ?? '') || 0);
}

/** Takes a decision on a job's page, and leads the reader on to where it points. */
export async function act(job: JobView, action: 'reply' | 'land' | 'cancel' | 'undo', body = {}): Promise<void> {
  const { id, status, warning } = await post<{ id: string; status: string; warning?: string }>(
    jobPath(job.id, action),
    body,
  );
  // A cancel leaves a job that is over as it is, and is no error to the server.
  if (action === 'cancel' && status !== 'CANCELLED') {
    const { label } = describeStatus(job.kind, status);
    throw new ApiError('wrong_status', `It was not cancelled, as it is over: ${label}.`);
  }
  if (id !== job.id) location.hash = jobHref(id);
  // The reader stays for the attempt that was chosen, and for a warning.
  else if (!('attempt' in body) && !warning) void decided(id);
}

/** Why the job no longer offers an action. */
export function withdrawn(job: JobView, action: keyof JobView['actions']): string | undefined {
  const { label } = describeStatus(job.kind, job.status, job.reason);
  return job.actions[action] ? undefined : `This is no longer possible. The ${job.kind} is now: ${label}.`;
}
