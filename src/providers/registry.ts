import type { ProviderConfig } from '../../ledger/common.ts';
import { TriangleError } from '../base/errors.ts';
import type { Env } from '../base/home.ts';
import type { CloudWorker } from './cloud-contract.ts';
import type { LocalAgent } from './contract.ts';

type Provider = LocalAgent | CloudWorker;

const CLOUD_WORKERS: Record<string, () => Promise<CloudWorker>> = {
  jules: async () => (await import('./jules/provider.ts')).julesProvider,
  'openai-cloud': async () => (await import('./openai-cloud/provider.ts')).openaiCloudProvider,
  'cursor-cloud': async () => (await import('./cursor-cloud/provider.ts')).cursorCloudProvider,
};

const LOCAL_AGENTS: Record<string, () => Promise<LocalAgent>> = {
  antigravity: async () => (await import('./antigravity/provider.ts')).antigravityProvider,
  codex: async () => (await import('./codex/provider.ts')).codexProvider,
  claude: async () => (await import('./claude/provider.ts')).claudeProvider,
  gemini: async () => (await import('./gemini/provider.ts')).geminiProvider,
  opencode: async () => (await import('./acp/provider.ts')).acpProvider('opencode'),
  copilot: async () => (await import('./acp/provider.ts')).acpProvider('copilot'),
  qwen: async () => (await import('./acp/provider.ts')).acpProvider('qwen'),
  acp: async () => (await import('./acp/provider.ts')).acpProvider(),
  command: async () => (await import('./command/provider.ts')).commandProvider,
};

const PROVIDERS = { ...CLOUD_WORKERS, ...LOCAL_AGENTS };

export const PROVIDER_KINDS = Object.keys(PROVIDERS);
/** These stand for no program until a profile names one. */
export const OPEN_KINDS = ['acp', 'command'];
export const CLOUD_KINDS = Object.keys(CLOUD_WORKERS);
export const KINDS_WITHOUT_MODEL = ['jules'];

export async function loadProvider(kind: string): Promise<Provider> {
  const load = Object.hasOwn(PROVIDERS, kind) && PROVIDERS[kind];
  if (load) return load();
  throw new TriangleError('unknown_provider', `No provider has the kind ${kind}. Use ${PROVIDER_KINDS.join(', ')}.`);
}

export async function loadLocalAgent(kind: string): Promise<LocalAgent> {
  const provider = await loadProvider(kind);
  if (provider.runs === 'locally') return provider;
  throw new TriangleError('wrong_role', `${kind} works in the cloud and cannot run here. Choose a local agent.`);
}

export async function loadCloudWorker(kind: string): Promise<CloudWorker> {
  const provider = await loadProvider(kind);
  if (provider.runs === 'in_the_cloud') return provider;
  throw new TriangleError('wrong_role', `${kind} is a local agent and has no cloud sessions. Choose a cloud worker.`);
}

/** Whether a worker gets the code from the remote, and so sees nothing that is only on this machine. */
export async function clonesRemote({ kind }: ProviderConfig): Promise<boolean> {
  return CLOUD_KINDS.includes(kind) && (await loadCloudWorker(kind)).takes === 'pushed_branch';
}

/** The refusal of new work, for a worker whose service has shut down. */
export async function shutdownOf(worker: ProviderConfig | undefined, env: Env): Promise<TriangleError | undefined> {
  return worker && CLOUD_KINDS.includes(worker.kind) ? (await loadCloudWorker(worker.kind)).closed?.(env) : undefined;
}
