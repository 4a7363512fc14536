import type { LaunchSettings, ProviderConfig } from '../../ledger/common.ts';
import { redact } from '../base/redact.ts';
import { loadProvider } from '../providers/registry.ts';
import { fingerprintsOf } from '../scheduler/queue.ts';
import { mirrorVariables, TOOLCHAIN_VARIABLES } from '../system/environment.ts';
import type { Runtime } from '../system/runtime.ts';
import { namedProfileFile } from '../workspaces/sandbox/setting.ts';

/** What a job with these providers has to remember of this process. `alsoNamed` are variables that its checks see. */
export async function launchSettings(
  { env, paths }: Runtime,
  maxParallel: number,
  configs: (ProviderConfig | undefined)[],
  alsoNamed: readonly string[] = [],
): Promise<LaunchSettings> {
  const named = [...alsoNamed];
  const settings = ['PATH', 'SYSML_LIBRARY_PATH', ...TOOLCHAIN_VARIABLES, ...mirrorVariables(env)];
  for (const config of configs.filter((each) => each !== undefined)) {
    const provider = await loadProvider(config.kind);
    named.push(...provider.keys, ...config.env);
    settings.push(...provider.settings);
  }
  // A URL with a password in it is a key, whatever the variable is for.
  const [secret, plain] = [settings.filter(holdsSecret), settings.filter((name) => !holdsSecret(name))];
  const keys = [...new Set([...named, ...secret])].filter((name) => env[name]);
  return {
    maxParallel,
    environment: {
      ...Object.fromEntries(plain.map((name) => [name, env[name] ?? ''])),
      ANTIGRAVITY_HANDOFF_DIR: paths.handoffs,
      // Another project's profile must not decide on this job's sandbox.
      DEV_TRIANGLE_PROFILE: (await namedProfileFile(env)) ?? '',
    },
    keys,
    fingerprints: fingerprintsOf(keys, env),
  };

  function holdsSecret(name: string): boolean {
    return name !== 'PATH' && redact(env[name] ?? '') !== (env[name] ?? '');
  }
}
