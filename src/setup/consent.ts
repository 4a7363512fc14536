import { TriangleError } from '../base/errors.ts';
import type { Caller } from '../base/tool.ts';
import { callingAgent } from '../providers/proposal.ts';
import type { Runtime } from '../system/runtime.ts';
import { CLIENTS, ORCHESTRATOR_CLIENTS } from './clients/clients.ts';
import { registeredWith } from './registered.ts';
import { CONTROL_SERVER } from './servers.ts';

/**
 * A client approves a tool whatever its arguments, and `setup` has it delegate unasked. A task that lands by itself must
 * not slip through that way where `task_land` would have been asked about, so then we put the question ourselves.
 */
export async function requireConsentToLand(runtime: Runtime, caller: Caller, question: string): Promise<void> {
  if (!(await asksOnlyToLand(runtime)) || (await caller.confirm?.(question))) return;
  throw new TriangleError(
    'confirmation_needed',
    'The user has not agreed that this task lands by itself, or this client cannot ask. This call started nothing. Delegate ' +
      'without land and call task_land later, or have the user run `dev-triangle delegate --land` or ' +
      '`dev-triangle setup --approve-all`.',
  );
}

async function asksOnlyToLand({ clientName, env }: Runtime): Promise<boolean> {
  const client = ORCHESTRATOR_CLIENTS.find((name) => name === callingAgent({ clientName, env: {} }));
  if (!client) return false;
  const entry = (await registeredWith(client, env)).servers.get(CONTROL_SERVER) ?? {};
  const runsUnasked = (tool: string) =>
    CLIENTS[client].approvals.runsUnasked(CONTROL_SERVER, tool, entry, env, process.cwd());
  return (await runsUnasked('task_delegate')) && !(await runsUnasked('task_land'));
}
