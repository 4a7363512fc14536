// Installs the pinned CLIs on first use, then runs the tests where loopback is the whole network.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { installPinned } from '../support/pinned-install.mjs';

const here = import.meta.dirname;
const project = join(here, '../..');

const isolate = findIsolation();
if (!isolate) {
  console.error(
    'These tests start real agent CLIs, and do so only inside a network namespace that has nothing but loopback.\n' +
      'None could be made here. They need Linux with `unshare` (util-linux) and `ip` (iproute2), and either root or\n' +
      'unprivileged user namespaces (on Ubuntu: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0).',
  );
  process.exit(1);
}

installPinned(here, 'the agent CLIs in test/agents (about 1.6 GB)');
const vitest = [process.execPath, join(project, 'node_modules/vitest/vitest.mjs'), 'run', '--project', 'agents'];
const tests = spawnSync('unshare', [...isolate, ...vitest, ...process.argv.slice(2)], {
  cwd: project,
  stdio: 'inherit',
});
process.exit(tests.status ?? 1);

/** The arguments that make `unshare` run a command in such a namespace. */
function findIsolation() {
  const withLoopback = ['sh', '-c', 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', 'sh'];
  // Raising loopback takes root, but the CLIs must see the user's own id: Codex keeps files in /tmp under it.
  const asUser = ['unshare', `--map-user=${process.getuid?.()}`, `--map-group=${process.getgid?.()}`];
  return [
    ['--net', ...withLoopback],
    ['--net', '--map-root-user', ...withLoopback, ...asUser],
  ].find((args) => spawnSync('unshare', [...args, 'true']).status === 0);
}
