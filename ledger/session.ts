import * as z from 'zod';
import { commonFields, lenient } from './common.ts';

/** A cloud worker's session, followed on request. Its status is the service's own state. */
export const sessionSchema = z.looseObject({
  ...commonFields,
  kind: z.literal('session'),
  prompt: lenient(z.string()),
  external: lenient(
    z.looseObject({
      name: lenient(z.string()),
      id: lenient(z.string()),
      url: lenient(z.string()),
      source: lenient(z.string()),
      outputs: z.unknown().optional(),
    }),
  ),
});
export type SessionRecord = z.infer<typeof sessionSchema>;
