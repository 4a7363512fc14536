import type { ProviderConfig } from '../../../ledger/common.ts';
import { messageOf } from '../../base/errors.ts';
import { exists } from '../../base/files.ts';
import { userPath } from '../../base/home.ts';
import { launchSettings } from '../../handoffs/launch-settings.ts';
import type { Role } from '../../providers/contract.ts';
import { loadProfile, workersOf } from '../../providers/profile.ts';
import { NO_VERIFIER } from '../../providers/profile-schema.ts';
import { currentBranch, repositoryRoot } from '../../system/git.ts';
import type { Runtime } from '../../system/runtime.ts';
import { readyProvider } from '../../tasks/providers.ts';
import { pointMirror, updateMirror } from '../../workspaces/mirror.ts';
import type { OwnRunner } from '../offers.ts';
import { identify, mirrorOf, remoteOfCheckout } from '../repositories.ts';
import { requireEquipment } from './equipment.ts';

/** What this machine can do: the agents of its profile that are ready, for the repositories that its owner names. */
export async function prepareOffer(
  local: Runtime,
  { repos, slots }: { repos: string[]; slots?: number },
  warn: (line: string) => void,
): Promise<Omit<OwnRunner, 'id' | 'name'>> {
  const repositories = new Set<string>();
  for (const repo of repos) {
    const { url, name, checkout } = await remoteNamedBy(repo);
    await pointMirror(mirrorOf(local.paths, name), url, checkout);
    await updateMirror(mirrorOf(local.paths, name));
    await requireEquipment(mirrorOf(local.paths, name), name);
    repositories.add(name);
  }

  const profile = await loadProfile(local);
  const found = new Map<string, ProviderConfig>();
  const ready = async (role: Role, name?: string, worker?: ProviderConfig) => {
    const config = await readyProvider(local, profile, role, name, worker).catch((error) => warn(messageOf(error)));
    if (config) found.set(config.name, config);
    return config ? [config] : [];
  };
  const workers: ProviderConfig[] = [];
  for (const name of profile.worker ? workersOf(profile) : [undefined]) workers.push(...(await ready('worker', name)));
  const [verifier] = await ready('verifier', undefined, workers[0]);
  const inRoles = [...workersOf(profile), profile.verifier];
  for (const name of Object.keys(profile.providers)) if (!inRoles.includes(name)) await ready('worker', name);

  const configs = [...found.values()];
  return {
    configs,
    keys: (await launchSettings(local, profile.maxParallel, configs)).keys,
    offer: {
      slots: slots ?? profile.maxParallel,
      repositories: [...repositories],
      providers: configs.map(({ name, kind }) => ({ name, kind })),
      // A verifier that is not ready is still the one to wait for: work must not go unreviewed in silence.
      roles: { worker: workers.map(({ name }) => name), verifier: verifier?.name ?? profile.verifier ?? NO_VERIFIER },
    },
  };
}

/** A URL, a bare repository, or a checkout, which stands for its remote. */
async function remoteNamedBy(repo: string): Promise<{ url: string; name: string; checkout?: string }> {
  const path = userPath(repo);
  if (!(await exists(path))) return identify(repo, process.cwd());
  const checkout = await repositoryRoot(path).catch(() => undefined);
  return checkout
    ? { ...(await remoteOfCheckout(checkout, await currentBranch(checkout))), checkout }
    : identify(path, path);
}
