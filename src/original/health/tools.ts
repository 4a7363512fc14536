import * as z from 'zod';
import { defineTool } from '../../base/tool.ts';
import { name } from '../../base/validate.ts';
import type { Runtime } from '../../system/runtime.ts';

export const healthCheck = defineTool({
  name: 'mcp_health_check',
  description: 'Show the profile, whether each role is ready, and the fix where one is not.',
  effect: 'reads',
  openWorld: true,
  input: {
    includeJules: z.boolean().default(false).describe('Also call the Jules API.'),
    antigravityCommand: name().optional(),
  },
  returns:
    '`ready`; `server` {name, version}; `profile` {name, source, path}; `roles` {orchestrator, worker, verifier}, ' +
    'each {provider, ready, version?, signedIn?, problem?}; `paths` {home, ledger, handoffs, results, patches}; ' +
    '`jules` {apiKeyPresent, reachable?}; `antigravity` {available, command}; `ledger` {jobCount, handoffCount}; ' +
    'in a team, `team` {address, role, isEncrypted, schema, runners}. ' +
    'A part that is broken holds `error` and `code` instead.',
  run: async (args, runtime: Runtime) => (await import('./check.ts')).checkHealth(args, runtime),
});
