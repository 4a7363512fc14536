import { dirname, join } from 'node:path';
import { messageOf } from '../../base/errors.ts';
import type { Env } from '../../base/home.ts';
import { clip, oneLine } from '../../base/text.ts';
import { run } from '../../system/process.ts';
import { type InnerSandbox, trialArguments } from './bubblewrap.ts';
import { disk } from './disk.ts';
import { isWithin } from './rules.ts';
import { foldersOnPath } from './toolchains.ts';

const TRIAL_TIMEOUT_MS = 30_000;

const INSTALLERS = {
  'apt-get': 'sudo apt-get install bubblewrap',
  dnf: 'sudo dnf install bubblewrap',
  pacman: 'sudo pacman -S bubblewrap',
  zypper: 'sudo zypper install bubblewrap',
  apk: 'sudo apk add bubblewrap',
};

export type Detection = { bwrap: string } | { problem: string; fix: string };

/** Only success is remembered, so that one bad moment leaves no later run unconfined. */
const working = new Set<string>();

/** Whether a program can be confined here, by a real launch. */
export async function detectSandbox(
  env: Env,
  options: { repoPath?: string; inner?: InnerSandbox } = {},
): Promise<Detection> {
  const { repoPath, inner } = options;
  if (process.platform !== 'linux') {
    return {
      problem: 'There is a sandbox on Linux only.',
      fix: 'To confine agents, run Dev Triangle in a Linux virtual machine.',
    };
  }
  const find = (name: string) => findTrusted(name, env, repoPath);
  const bwrap = find('bwrap');
  if (!bwrap) {
    const [, install = INSTALLERS['apt-get']] = Object.entries(INSTALLERS).find(([name]) => find(name)) ?? [];
    return { problem: 'bubblewrap is not installed.', fix: `Run \`${install}\`.` };
  }
  const key = `${bwrap} ${inner}`;
  if (working.has(key)) return { bwrap };
  const { exitCode, stderr } = await run(bwrap, trialArguments(bwrap, inner), {
    env: {},
    timeoutMs: TRIAL_TIMEOUT_MS,
  }).catch((error) => ({ exitCode: undefined, stderr: messageOf(error) }));
  if (exitCode === 0) {
    working.add(key);
    return { bwrap };
  }
  return {
    problem: `${bwrap} cannot start a sandbox (${clip(oneLine(stderr), 200) || 'it printed nothing'}).`,
    fix:
      'Allow user namespaces. On Ubuntu, give bwrap an AppArmor profile with `userns`, or run ' +
      '`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`.',
  };
}

/** A program on PATH that the repository did not put there. */
export function findTrusted(name: string, env: Env, repoPath: string | undefined): string | undefined {
  const candidates = foldersOnPath(env).map((folder) => join(folder, name));
  return candidates.find((path) => disk.kind(path) && !(repoPath && isWithin(repoPath, disk.real(dirname(path)))));
}
