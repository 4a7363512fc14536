import { TriangleError } from '../base/errors.ts';
import type { Caller } from '../base/tool.ts';
import { callingAgent } from '../providers/proposal.ts';
import type { Runtime } from '../system/runtime.ts';
import { CLIENTS, ORCHESTRATOR_CLIENTS } from './clients/clients.ts';
import { registeredWith } from './registered.ts';
import { CONTROL_SERVER } from './servers.ts';

const WAYS_ON = {
  task_delegate: 'Delegate without land and call task_land later, or have the user run `dev-triangle delegate --land`',
  task_reply: 'Have the user run `dev-triangle retry` or `dev-triangle reply`,',
  run_phase: 'Run it without land, or have the user run `dev-triangle phases run --all --land`',
};
type LandingTool = keyof typeof WAYS_ON;

/**
 * A client approves a tool whatever its arguments, and `setup` has it run `tool` unasked. A task that lands by itself must
 * not slip through that way where `task_land` would have been asked about, so then we put the question ourselves.
 */
export async function requireConsentToLand(
  runtime: Runtime,
  caller: Caller,
  tool: LandingTool,
  question: string,
): Promise<void> {
  if (!(await asksOnlyToLand(runtime, tool)) || (await caller.confirm?.(question))) return;
  throw new TriangleError(
    'confirmation_needed',
    'The user has not agreed that this task lands by itself, or this client cannot ask. This call started nothing. ' +
      `${WAYS_ON[tool]} or \`dev-triangle setup --approve-all\`.`,
  );
}

async function asksOnlyToLand({ clientName, env }: Runtime, called: LandingTool): Promise<boolean> {
  const client = ORCHESTRATOR_CLIENTS.find((name) => name === callingAgent({ clientName, env: {} }));
  if (!client) return false;
  const { servers } = await registeredWith(client, env);
  const runsUnasked = (tool: string) => {
    const server = tool === 'run_phase' ? 'overseer' : CONTROL_SERVER;
    return CLIENTS[client].approvals.runsUnasked(server, tool, servers.get(server) ?? {}, env, process.cwd());
  };
  return (await runsUnasked(called)) && !(await runsUnasked('task_land'));
}
