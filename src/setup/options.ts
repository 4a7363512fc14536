import * as z from 'zod';
import { name } from '../base/validate.ts';
import { variableName } from '../providers/profile-schema.ts';
import type { Approval } from './approval.ts';
import { ORCHESTRATOR_CLIENTS } from './clients/clients.ts';

export const setupSchema = z.object({
  profile: name().optional(),
  orchestrator: name(64).optional(),
  worker: name(64).optional(),
  verifier: name(64).optional(),
  /** Clients to register with, besides the orchestrator. */
  client: z.array(z.enum(ORCHESTRATOR_CLIENTS)).optional(),
  overseer: z.boolean().optional(),
  sysmledgraph: z.boolean().optional(),
  forward: z.array(variableName).max(100).optional(),
});
export type SetupOptions = z.infer<typeof setupSchema> & { approval?: Approval };
