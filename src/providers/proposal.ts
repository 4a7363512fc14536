import type { ProviderConfig } from '../../ledger/common.ts';
import { TriangleError } from '../base/errors.ts';
import type { Env } from '../base/home.ts';
import type { Runtime } from '../system/runtime.ts';
import type { Role } from './contract.ts';
import { loadLocalAgent } from './registry.ts';
import type { AgentStatus } from './status.ts';

/** The agents that may be proposed, best worker first. `client` and `shellVariable` tell when one of them calls us. */
const AGENTS = [
  { kind: 'codex', vendor: 'OpenAI', client: /^codex/i, shellVariable: 'CODEX_THREAD_ID' },
  { kind: 'claude', vendor: 'Anthropic', client: /^claude/i, shellVariable: 'CLAUDECODE' },
  { kind: 'gemini', vendor: 'Google', client: /^gemini/i, shellVariable: 'GEMINI_CLI' },
  { kind: 'antigravity', vendor: 'Google' },
] as const;

/** These send the code to whichever model they are set to, so they are proposed only where none of those can work. */
const LAST_RESORTS = ['copilot', 'opencode', 'qwen'];

const FIRST_CHOICES: string[] = AGENTS.map(({ kind }) => kind);
const KINDS = [...FIRST_CHOICES, ...LAST_RESORTS];

const WHAT_TO_INSTALL =
  'Install Codex (npm install -g @openai/codex) or Claude Code (npm install -g @anthropic-ai/claude-code), and sign in.';
const BY_KEY = 'With such a key set, `dev-triangle setup` writes that profile.';

export type Ask = (config: ProviderConfig) => Promise<AgentStatus>;

export interface Proposal {
  /** Undefined when no agent can work. */
  config?: ProviderConfig;
  /** Those that are installed and cannot work, best first. */
  passedOver: AgentStatus[];
}

/** The agent that is calling us, over MCP or from its shell. */
export function callingAgent({ clientName = '', env }: Pick<Runtime, 'clientName' | 'env'>) {
  const clients = AGENTS.filter((agent) => 'client' in agent);
  return (clients.find(({ client }) => client.test(clientName)) ?? clients.find((each) => env[each.shellVariable]))
    ?.kind;
}

/**
 * The orchestrator's own CLI, which the user has already chosen to trust and pay for. Failing that, any that works
 * with its stored sign-in: a key in the environment may be kept for something else, so it comes last.
 */
export async function proposeWorker(orchestrator: string | undefined, ask: Ask): Promise<Proposal> {
  const order = KINDS.toSorted((a, b) => Number(b === orchestrator) - Number(a === orchestrator));
  const passedOver: AgentStatus[] = [];
  for (const config of order.map(builtIn)) {
    const status = await ask(config);
    if (status.ready !== false) return { config, passedOver };
    if (status.found) passedOver.push(status);
  }
  return { passedOver };
}

/** The last resort, where no agent has a stored sign-in: the first of them that works with its vendor's key. */
export async function withOwnKey(passedOver: AgentStatus[], ask: Ask, env: Env): Promise<ProviderConfig | undefined> {
  for (const { provider: name, kind } of passedOver.filter(({ signedIn }) => signedIn === false)) {
    const variables = (await (await loadLocalAgent(kind)).signInVariables?.(env)) ?? [];
    const keyed = { name, kind, env: variables.filter((variable) => env[variable]) };
    if (keyed.env.length > 0 && (await ask(keyed)).ready !== false) return keyed;
  }
  return undefined;
}

export function billedByKey({ name, env }: ProviderConfig): string {
  return `${name} has no stored sign-in, so it is given ${env.join(', ')}, and its work is billed to that.`;
}

/**
 * Another vendor's agent that is known to be ready, Antigravity first. Failing that, the author's own CLI reviews in a
 * session of its own. A change that has no worker counts as the orchestrator's.
 */
export async function proposeVerifier(
  { worker, orchestrator }: { worker: ProviderConfig | undefined; orchestrator: string | undefined },
  ask: Ask,
): Promise<Proposal> {
  const author = worker?.kind ?? orchestrator;
  const rank = (kind: string) => Number(vendorOf(kind) === vendorOf(author)) * 2 + Number(kind !== 'antigravity');
  const others = FIRST_CHOICES.filter((kind) => kind !== author).sort((a, b) => rank(a) - rank(b));
  for (const config of others.map(builtIn)) if ((await ask(config)).ready) return { config, passedOver: [] };
  if (worker && KINDS.includes(worker.kind)) return { config: worker, passedOver: [] };
  return proposeWorker(orchestrator, ask);
}

export function noAgent(role: Role, { passedOver }: Proposal, instead = ''): TriangleError {
  if (passedOver.length === 0) {
    return new TriangleError(
      'no_agent_found',
      `No agent was found to be the ${role}. ${WHAT_TO_INSTALL} ${instead}`.trim(),
    );
  }
  const problems = passedOver.map(({ problem }) => problem);
  if (passedOver.some(({ signedIn }) => signedIn === false)) problems.push(BY_KEY);
  const message = [`No agent is ready to be the ${role}.`, ...problems, instead].join(' ').trim();
  return new TriangleError(`${role}_unavailable`, message);
}

function vendorOf(kind: string | undefined): string | undefined {
  return AGENTS.find((agent) => agent.kind === kind)?.vendor;
}

function builtIn(kind: string): ProviderConfig {
  return { name: kind, kind, env: [] };
}

/** Asks each agent once, however often the proposals come back to it. */
export function askingOnce(ask: Ask): Ask {
  const answers = new Map<string, Promise<AgentStatus>>();
  return (config) => {
    const key = [config.name, ...config.env].join();
    const answer = answers.get(key) ?? ask(config);
    answers.set(key, answer);
    return answer;
  };
}
