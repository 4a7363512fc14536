import type { SessionRecord } from '../../../ledger/session.ts';
import { recordView } from '../../../ledger/view.ts';
import { clip, oneLine } from '../../base/text.ts';
import { withoutMarker } from '../../providers/cloud/send-once.ts';
import { type Activity, type Session, type Source, withSizes } from '../../providers/jules/resources.ts';

const MAX_BRANCHES = 20;
const MAX_PROMPT_CHARS = 500;

/** A resource as the service sent it, less what would flood an answer: diffs, pictures, and the caller's own words. */
export function sessionView(session: Session) {
  const { title, prompt, outputs } = session;
  return {
    ...session,
    title: title && titleFrom(title),
    prompt: prompt && ownWords(prompt),
    outputs: outputs?.map(withSizes),
  };
}

export function jobView(record: SessionRecord) {
  return { ...recordView(record), prompt: record.prompt && ownWords(record.prompt) };
}

export function activityView(activity: Activity) {
  const message = activity.userMessaged?.userMessage;
  return {
    ...activity,
    ...(message && { userMessaged: { userMessage: ownWords(message) } }),
    artifacts: activity.artifacts?.map(withSizes),
  };
}

export function sourceView(source: Source) {
  const branches = source.githubRepo?.branches ?? [];
  if (branches.length <= MAX_BRANCHES) return source;
  const shortened = { branches: branches.slice(0, MAX_BRANCHES), branchCount: branches.length };
  return { ...source, githubRepo: { ...source.githubRepo, ...shortened } };
}

export function titleFrom(text: string): string {
  return clip(oneLine(withoutMarker(text)), 120);
}

function ownWords(text: string): string {
  return clip(withoutMarker(text), MAX_PROMPT_CHARS);
}
