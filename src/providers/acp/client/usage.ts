import type { SessionUpdate } from '@agentclientprotocol/sdk';
import * as z from 'zod';
import type { Event } from '../messages.ts';

const tokensSchema = z.object({ usage: z.object({ inputTokens: z.number(), outputTokens: z.number() }) });

/** How Claude's adapter passes on a subscription's limit. Any other status is a mere warning. */
const limitSchema = z.object({
  '_claude/rateLimit': z.object({ status: z.literal('rejected'), resetsAt: z.number() }),
});

export function tokensIn(holder: unknown, from: 'answer' | 'message'): Event[] {
  const { inputTokens: input = 0, outputTokens: output = 0 } = tokensSchema.safeParse(holder).data?.usage ?? {};
  return input + output > 0 ? [{ type: 'tokens', from, input, output }] : [];
}

/**
 * What an update says was spent. `used` is left out: it is how full the context is. So is a cost of nothing, which is
 * what agents give for a model whose price they do not know.
 */
export function usageIn(update: SessionUpdate): Event[] {
  if (update.sessionUpdate === 'agent_message_chunk') return tokensIn(update._meta, 'message');
  if (update.sessionUpdate !== 'usage_update') return [];
  const events: Event[] = [];
  if (update.cost?.currency === 'USD' && update.cost.amount > 0) events.push({ type: 'cost', usd: update.cost.amount });
  const limit = limitSchema.safeParse(update._meta).data?.['_claude/rateLimit'];
  if (limit) events.push({ type: 'limit', resetsAtSec: limit.resetsAt });
  return events;
}
