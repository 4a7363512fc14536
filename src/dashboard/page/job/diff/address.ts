import { jobPath, withQuery } from '../../api.ts';
import { jobHref } from '../../route.ts';

/** A round's change by its tree: whole, or only what differs from the round of the tree `since`. */
export type Compared = { tree?: string; since?: string };

/** `mark` names a piece of evidence to scroll to. */
export function diffHref(jobId: string, query: Compared & { mark?: string }): string {
  return withQuery(jobHref(jobId, 'diff'), query);
}

export function filesPath(jobId: string, compared: Compared, ...fileId: string[]): string {
  return withQuery(jobPath(jobId, 'files', ...fileId), compared);
}
