import { spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { enqueue } from '../../src/scheduler/queue.ts';
import { PROJECT, sandbox } from '../support/index.ts';

const UNSHARE = ['--user', '--map-root-user', '--mount'];
const canMount = spawnSync('unshare', [...UNSHARE, 'mount', '-t', 'tmpfs', 'probe', PROJECT]).status === 0;

test.skipIf(process.platform === 'win32')('supervisors that cannot record their claim do not pile up', async () => {
  const box = sandbox();
  const queued = enqueue({}, { maxParallel: 1, environment: {}, keys: [] });
  await box.runtime().store.create({ id: 'job', kind: 'handoff', status: 'QUEUED', ...queued });
  const supervisor = [process.execPath, join(PROJECT, 'dist/supervisor.cjs'), 'job'];
  const options = { env: box.env, extendEnv: false, reject: false };

  const { exitCode } = await execa('sh', ['-c', 'ulimit -f 0; exec "$@"', 'sh', ...supervisor], options);
  expect([exitCode, box.ledger().handoffs[0].status]).toEqual([1, 'QUEUED']);
});

test.skipIf(!canMount)('an adopter learns the exit code of a program that ended on a full disk', async () => {
  const disk = join(sandbox().root, 'disk');
  mkdirSync(disk);
  const script = `import { runSpooled } from './src/system/spooled-run.ts';
    const cwd = process.argv[1];
    const program = async () => ({ command: 'sh', args: ['-c', 'head -c 200000 /dev/zero > filler; exit 7'], cwd, env: process.env });
    const run = () => runSpooled({ folder: cwd + '/run', logPath: cwd + '/log', program, timeoutMs: 100_000 });
    await run();
    const { ending, exitCode } = await run();
    console.log(ending, exitCode);`;
  const node = [process.execPath, '--import=tsx', '--input-type=module', '-e', script, disk];
  const mounted = ['sh', '-c', 'mount -t tmpfs -o size=64k small "$0" && exec "$@"', disk];
  expect((await execa('unshare', [...UNSHARE, ...mounted, ...node], { cwd: PROJECT })).stdout).toBe('exited 7');
});
