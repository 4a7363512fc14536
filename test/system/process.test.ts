import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { run, runStreaming } from '../../src/system/process.ts';
import { processTable } from '../../src/system/process-table.ts';
import { isRunning, sandbox, until } from '../support/index.ts';

// Each `sleep` outlasts the test's own limit, so a call that waits for one fails.
describe.skipIf(process.platform === 'win32')('a helper whose descendants keep its pipes', () => {
  test('ends at its limit', async () => {
    const result = await run('sh', ['-c', 'trap "exit 0" TERM; sleep 600; true'], {
      env: sandbox().env,
      timeoutMs: 300,
    });
    expect(result).toMatchObject({ timedOut: true, exitCode: undefined });
  });

  test('ends on an abort, with its orphan and a child that has cleared its environment', async () => {
    const { root, env } = sandbox();
    const stop = new AbortController();
    const script = '(sleep 600 & echo $! > pids); env -i sleep 600 & echo $! >> pids; touch started; wait';
    const running = run('sh', ['-c', script], { cwd: root, env, signal: stop.signal });
    await until(() => existsSync(join(root, 'started')));
    stop.abort(new Error('stopped'));
    await expect(running).rejects.toThrow('stopped');
    const pids = readFileSync(join(root, 'pids'), 'utf8').trim().split('\n').map(Number);
    expect(await Promise.all(pids.map(isRunning))).toEqual([false, false]);
  });

  test('returns when it exits, with all that it printed, and leaves its daemon alone', async () => {
    const script = 'sleep 600 & echo $! >&2; yes abcdefghijklmnopqrstuvwxyz | head -c 500000; exit 3';
    const { exitCode, timedOut, bytes, stderr } = await run('sh', ['-c', script], { env: sandbox().env });
    expect([exitCode, timedOut, bytes.length, await isRunning(Number(stderr))]).toEqual([3, false, 500_000, true]);
  });

  test('returns although a descendant never stops printing', async () => {
    const script = '(while echo more >&2; do sleep 0.01; done) & echo done';
    expect(await run('sh', ['-c', script], { env: sandbox().env })).toMatchObject({ exitCode: 0, stdout: 'done\n' });
  });

  test('loses nothing to a reader that is slow', async () => {
    let bytes = 0;
    const consume = async (stdout) => {
      for await (const chunk of stdout) bytes += (await sleep(150, chunk)).length;
    };
    const script = 'sleep 600 & head -c 400000 /dev/zero';
    const { exitCode } = await runStreaming('sh', ['-c', script], consume, { env: sandbox().env });
    expect([exitCode, bytes]).toEqual([0, 400_000]);
  });

  test("stays in our process group, where ssh and gpg may ask on the user's terminal", async () => {
    const { stdout } = await run('sh', ['-c', 'sleep 600 & echo $!'], { env: sandbox().env });
    const [[theirs], [ours]] = await Promise.all([Number(stdout), process.pid].map((pid) => processTable.rows(pid)));
    expect(theirs.group).toBe(ours.group);
  });
});
