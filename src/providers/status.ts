import type { ProviderConfig } from '../../ledger/common.ts';
import { explain } from '../base/errors.ts';
import type { Runtime } from '../system/runtime.ts';
import type { Readiness } from './contract.ts';
import { loadProvider } from './registry.ts';

export interface AgentStatus extends Readiness {
  provider: string;
  kind: string;
  /** Its program or key is there, whether or not it works. */
  found: boolean;
  /** `installed` is found, with nothing known against it, where only a real task would tell. */
  state: 'ready' | 'installed' | 'not ready' | 'not found';
}

interface Asking {
  /** Without it, a cloud worker is not called, and so is `installed` at best. */
  callServices?: boolean;
  timeoutMs?: number;
}

/** Never throws. */
export async function statusOf(config: ProviderConfig, runtime: Runtime, asking: Asking = {}): Promise<AgentStatus> {
  const { callServices = true, timeoutMs } = asking;
  const identity = { provider: config.name, kind: config.kind };
  const found = (readiness: Readiness): AgentStatus => {
    const state = readiness.ready === undefined ? 'installed' : readiness.ready ? 'ready' : 'not ready';
    return { ...identity, found: true, state, ...readiness };
  };
  try {
    const provider = await loadProvider(config.kind);
    const problem = await provider.missing(config, runtime.env);
    if (problem) return { ...identity, found: false, state: 'not found', ready: false, problem };
    const mayAsk = callServices || provider.runs === 'locally' || provider.closed?.(runtime.env);
    return found(mayAsk ? await provider.detect(config, runtime, timeoutMs) : {});
  } catch (error) {
    return found({ ready: false, problem: explain(error).message });
  }
}
