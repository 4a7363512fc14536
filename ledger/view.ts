import type { HandoffRecord } from './handoff.ts';
import type { SessionRecord } from './session.ts';

/** A session or a handoff as callers see it: every field, known or not, but for our own bookkeeping. */
export function recordView(record: SessionRecord | HandoffRecord) {
  const { supervision, epoch, sequence, timeline, launch, resultDigest, ...view } = record;
  return view;
}
