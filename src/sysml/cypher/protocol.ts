import * as z from 'zod';

/** What the query process reads on stdin, and what it prints. */
export const requestSchema = z.object({
  database: z.string(),
  query: z.string(),
  offset: z.number(),
  deadlineMs: z.number(),
});

export const replySchema = z.union([
  z.object({ rows: z.array(z.unknown()), total: z.number() }),
  z.object({ error: z.string(), code: z.string() }),
]);
