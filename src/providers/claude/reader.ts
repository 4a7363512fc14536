import * as z from 'zod';
import { lenient } from '../../../ledger/common.ts';
import { sum } from '../../base/sum.ts';
import type { AgentRun, OutputReader } from '../contract.ts';
import { eventReader } from '../event-reader.ts';
import type { Transcript } from '../transcript.ts';
import { resetAt } from '../usage-limit.ts';

export const SIGN_IN = 'Run `claude auth login`, or name ANTHROPIC_API_KEY in the provider\'s "env" in the profile.';

const ENDINGS: Partial<Record<number, 'auth' | 'quota'>> = { 401: 'auth', 403: 'auth', 429: 'quota' };

const count = z.number().catch(0);

const modelUsageSchema = z.object({
  inputTokens: count,
  cacheCreationInputTokens: count,
  cacheReadInputTokens: count,
  outputTokens: count,
});

const eventSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('system'),
    subtype: z.string(),
    session_id: lenient(z.string()),
    attempt: count,
    error_status: count,
  }),
  z.object({
    type: z.literal('rate_limit_event'),
    rate_limit_info: z.object({ status: z.string(), resetsAt: lenient(z.number()) }),
  }),
  z.object({
    type: z.literal('assistant'),
    message: z.object({ model: lenient(z.string()), content: z.array(z.object({ text: lenient(z.string()) })) }),
  }),
  z.object({
    type: z.literal('result'),
    subtype: z.string(),
    is_error: z.boolean(),
    api_error_status: count,
    result: lenient(z.string()),
    errors: z.array(z.string()).catch([]),
    permission_denials: z.array(z.object({ tool_name: z.string() })).catch([]),
    total_cost_usd: z.number().optional().catch(undefined),
    modelUsage: z.record(z.string(), modelUsageSchema).catch({}),
  }),
]);
type Event = z.infer<typeof eventSchema>;

export function claudeReader(run: AgentRun): OutputReader {
  return eventReader(run, {
    eventSchema,
    event: readEvent,
    usageIsCumulative: true,
    noSuchSession: /No conversation found/i,
    signIn: SIGN_IN,
    allow: () => 'Check the deny rules in Claude\'s settings, or add --allowedTools to the provider\'s "args".',
  });
}

function readEvent(event: Event, transcript: Transcript): 'stop' | undefined {
  if (event.type === 'result') readResult(event, transcript);
  else if (event.type === 'rate_limit_event') {
    // A subscription also tells of limits that are merely near.
    const { status, resetsAt } = event.rate_limit_info;
    transcript.limit = status === 'rejected' && resetsAt ? resetAt(resetsAt * 1000) : undefined;
  } else if (event.type === 'assistant') {
    // Claude repeats an API error as a message from this made-up model. It is not the agent's own word.
    if (event.message.model === '<synthetic>') return undefined;
    transcript.failure = undefined;
    for (const { text } of event.message.content) if (text) transcript.say(text);
  } else if (event.subtype === 'init') transcript.sessionId = event.session_id ?? undefined;
  else if (event.subtype === 'api_retry') {
    const ending = ENDINGS[event.error_status];
    transcript.failure = ending && { ending, cause: `HTTP ${event.error_status}` };
    // The first retry may succeed with a refreshed token. Later ones would take three minutes to fail the same way.
    if (ending === 'auth' && event.attempt > 1) return 'stop';
  }
  return undefined;
}

/** `subtype` stays `success` after an API error, so `is_error` is read too. */
function readResult(result: Extract<Event, { type: 'result' }>, transcript: Transcript): void {
  const { result: text } = result;
  // `modelUsage` covers the whole session, as the cost does. Cached tokens count as input, as in the other CLIs.
  const models = Object.values(result.modelUsage);
  if (models.length > 0) {
    transcript.usage = {
      inputTokens: sum(
        models.flatMap((use) => [use.inputTokens, use.cacheCreationInputTokens, use.cacheReadInputTokens]),
      ),
      outputTokens: sum(models.map((use) => use.outputTokens)),
      costUsd: result.total_cost_usd,
    };
  }
  for (const denial of result.permission_denials) transcript.refuse(denial.tool_name);

  transcript.completed = !result.is_error && result.subtype === 'success';
  if (transcript.completed && text) transcript.say(text);
  transcript.failure = transcript.completed
    ? undefined
    : { ending: ENDINGS[result.api_error_status], cause: text || result.errors.join(' ') || result.subtype };
}
