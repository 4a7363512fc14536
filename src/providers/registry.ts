import { TriangleError } from '../base/errors.ts';
import type { CloudWorker, LocalAgent, Provider } from './contract.ts';

const PROVIDERS: Record<string, () => Promise<Provider>> = {
  jules: async () => (await import('./jules/provider.ts')).julesProvider,
  antigravity: async () => (await import('./antigravity/provider.ts')).antigravityProvider,
  command: async () => (await import('./command/provider.ts')).commandProvider,
};

export const PROVIDER_KINDS = ['jules', 'antigravity', 'codex', 'claude', 'gemini', 'command'];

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
