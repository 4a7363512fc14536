import type { ProviderConfig } from '../../ledger/common.ts';
import { TriangleError } from '../base/errors.ts';
import type { Env } from '../base/home.ts';
import type { Runtime } from '../system/runtime.ts';
import type { Role } from './contract.ts';
import { loadLocalAgent } from './registry.ts';
import type { AgentStatus } from './status.ts';

/** The agents that are ever proposed, in the order of workers. Each is known by its name over MCP, and in its shell. */
const AGENTS = [
  { kind: 'codex', vendor: 'OpenAI', client: /^codex/i, shellVariable: 'CODEX_THREAD_ID' },
  { kind: 'claude', vendor: 'Anthropic', client: /^claude/i, shellVariable: 'CLAUDECODE' },
  { kind: 'gemini', vendor: 'Google', client: /^gemini/i, shellVariable: 'GEMINI_CLI' },
  { kind: 'antigravity', vendor: 'Google' },
] as const;

const KINDS: string[] = AGENTS.map(({ kind }) => kind);

const WHAT_TO_INSTALL =
  'Install Codex (npm install -g @openai/codex) or Claude Code (npm install -g @anthropic-ai/claude-code), and sign in.';

export type Ask = (config: ProviderConfig) => Promise<AgentStatus>;

interface Proposal {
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

/** The orchestrator's own CLI, which the user has already chosen to trust and pay for. Failing that, any that works. */
export function proposeWorker(orchestrator: string | undefined, ask: Ask, env: Env): Promise<Proposal> {
  const order = KINDS.toSorted((a, b) => Number(b === orchestrator) - Number(a === orchestrator));
  return firstThatWorks(order, ask, env);
}

/**
 * Another vendor's agent that is known to be ready, Antigravity first. Failing that, the author's own CLI reviews in a
 * session of its own. A change that has no worker counts as the orchestrator's.
 */
export async function proposeVerifier(
  { worker, orchestrator }: { worker: ProviderConfig | undefined; orchestrator: string | undefined },
  ask: Ask,
  env: Env,
): Promise<Proposal> {
  const author = worker?.kind ?? orchestrator;
  const rank = (kind: string) => Number(vendorOf(kind) === vendorOf(author)) * 2 + Number(kind !== 'antigravity');
  const others = KINDS.filter((kind) => kind !== author).sort((a, b) => rank(a) - rank(b));
  for (const config of others.map(builtIn)) if ((await ask(config)).ready) return { config, passedOver: [] };
  if (worker && KINDS.includes(worker.kind)) return { config: worker, passedOver: [] };
  return proposeWorker(orchestrator, ask, env);
}

export function noAgent(role: Role, { passedOver }: Proposal, instead = ''): TriangleError {
  if (passedOver.length === 0) {
    return new TriangleError(
      'no_agent_found',
      `No agent was found to be the ${role}. ${WHAT_TO_INSTALL} ${instead}`.trim(),
    );
  }
  const problems = passedOver.map(({ problem }) => problem).join(' ');
  return new TriangleError(`${role}_unavailable`, `No agent is ready to be the ${role}. ${problems} ${instead}`.trim());
}

async function firstThatWorks(kinds: string[], ask: Ask, env: Env): Promise<Proposal> {
  const passedOver: AgentStatus[] = [];
  for (const config of kinds.map(builtIn)) {
    const status = await ask(config);
    if (status.ready !== false) return { config, passedOver };
    // A key is held back so that it cannot replace a subscription. Where there is none, the key is the sign-in.
    const keyed = status.signedIn === false && (await withOwnKey(config, env));
    if (keyed && (await ask(keyed)).ready !== false) return { config: keyed, passedOver };
    if (status.found) passedOver.push(status);
  }
  return { passedOver };
}

async function withOwnKey(config: ProviderConfig, env: Env): Promise<ProviderConfig | undefined> {
  const variables = (await (await loadLocalAgent(config.kind)).signInVariables?.(env)) ?? [];
  const set = variables.filter((name) => env[name]);
  return set.length > 0 ? { ...config, env: set } : undefined;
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
