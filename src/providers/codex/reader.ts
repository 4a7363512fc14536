import * as z from 'zod';
import { lenient } from '../../../ledger/common.ts';
import type { AgentRun, OutputReader } from '../contract.ts';
import { eventReader, tokenCounts } from '../event-reader.ts';
import type { Transcript } from '../transcript.ts';

export const SIGN_IN = 'Run `codex login`, or name CODEX_API_KEY in the provider\'s "env" in the profile.';
export const NO_SANDBOX = /^(bwrap: |error building bubblewrap)/;

const problem = z.object({ message: z.string() });

const eventSchema = z.object({
  type: z.string(),
  thread_id: lenient(z.string()),
  usage: lenient(tokenCounts),
  error: lenient(problem),
  item: lenient(
    z.object({
      type: z.string(),
      text: lenient(z.string()),
      tool: lenient(z.string()),
      status: lenient(z.string()),
      aggregated_output: lenient(z.string()),
      error: lenient(problem),
    }),
  ),
});
type Event = z.infer<typeof eventSchema>;

export function codexReader(run: AgentRun): OutputReader {
  return eventReader(run, {
    eventSchema,
    event: readEvent,
    notice: readNotice,
    usageIsCumulative: true,
    noSuchSession: /no rollout found/i,
    signIn: SIGN_IN,
    allow: () => 'To allow more, add --add-dir or --sandbox to the provider\'s "args" in the profile.',
  });
}

/** Only `turn.failed` is a failure: `error` events and items are also used for warnings and retries. */
function readEvent({ type, thread_id: threadId, usage, error, item }: Event, transcript: Transcript): undefined {
  if (threadId) transcript.sessionId = threadId;
  if (usage) transcript.usage = usage;
  if (type === 'turn.completed') transcript.completed = true;
  if (type === 'turn.failed') transcript.failure = { cause: error?.message ?? '' };
  if (type !== 'item.completed' || !item) return;

  if (item.type === 'agent_message' && item.text) transcript.say(item.text);
  if (item.status === 'declined') transcript.refuse(item.type);
  if (item.tool && /approval|user (cancelled|rejected)/i.test(item.error?.message ?? '')) transcript.refuse(item.tool);
  if (item.status === 'failed' && NO_SANDBOX.test(item.aggregated_output ?? '')) {
    transcript.refuse('commands, since its sandbox cannot start on this machine');
  }
}

/** A rejected edit leaves no event, only this line in the log. */
function readNotice(line: string, transcript: Transcript): undefined {
  const reason = /\bpatch rejected: ([^;]+)/.exec(line)?.[1];
  if (reason) transcript.refuse(`an edit (${reason})`);
}
