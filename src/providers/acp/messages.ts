import * as z from 'zod';

// What passes between the provider and the client program: one order on its stdin, and events on its stdout.

const turnSchema = z.object({
  prompt: z.string(),
  resumeSession: z.string().optional(),
  handoffPath: z.string(),
  resultPath: z.string(),
  reportServer: z.object({
    name: z.string(),
    command: z.string(),
    args: z.array(z.string()),
    env: z.record(z.string(), z.string()),
  }),
});
export type Turn = z.infer<typeof turnSchema>;

export const orderSchema = z.object({
  folder: z.string(),
  /** To be chosen among the session's options. */
  model: z.string().optional(),
  /** A session whose model's name starts with this shows that the agent is signed out. It gets no prompt. */
  fallbackModels: z.string().optional(),
  /** Without one, the client only finds out whether the agent could work. */
  turn: turnSchema.optional(),
});
export type Order = z.infer<typeof orderSchema>;

const text = z.string();

export const eventSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('agent'), version: text.optional() }),
  z.object({ type: z.literal('session'), id: text }),
  z.object({ type: z.literal('message'), text }),
  /** For the log alone. */
  z.object({ type: z.literal('note'), text }),
  z.object({ type: z.literal('tool'), title: text, status: text, input: z.unknown(), output: z.unknown() }),
  z.object({ type: z.literal('refused'), action: text }),
  /** Of the whole session so far. */
  z.object({ type: z.literal('cost'), usd: z.number() }),
  /** Those in the answer to a prompt are of the whole run so far, and those beside a message of one model call. */
  z.object({ type: z.literal('tokens'), from: z.enum(['answer', 'message']), input: z.number(), output: z.number() }),
  z.object({ type: z.literal('limit'), resetsAtSec: z.number() }),
  z.object({ type: z.literal('done') }),
  z.object({ type: z.literal('failed'), cause: text, ending: z.enum(['auth', 'quota']).optional() }),
]);
export type Event = z.infer<typeof eventSchema>;
