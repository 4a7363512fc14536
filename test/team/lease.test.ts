import { join } from 'node:path';
import { expect, test } from 'vitest';
import { jobFolder } from '../../src/base/home.ts';
import { identify } from '../../src/system/process-table.ts';
import { isRunAlive, runSpooled } from '../../src/system/spooled-run.ts';
import { endRunsOf, writeLeaseFile } from '../../src/team/runner/lease-file.ts';
import { sandbox, until } from '../support/index.ts';

test('a lost lease ends its own runs, and spares those of the next lease in its home', async () => {
  const { paths } = sandbox().runtime();
  const stop = new AbortController();
  async function begin(name) {
    const folder = join(jobFolder(paths.spool, 'job'), name);
    const program = async () => ({ command: 'sleep', args: ['600'], cwd: paths.home, env: { PATH: process.env.PATH } });
    const logPath = join(paths.logs, `${name}.log`);
    const ended = runSpooled({ folder, logPath, program, timeoutMs: 600_000, signal: stop.signal });
    await until(() => isRunAlive(folder));
    return { ended };
  }
  const old = await begin('old');
  const offer = { slots: 1, repositories: [], providers: [], roles: { worker: [], verifier: 'none' } };
  const runner = { id: 'next', name: 'one', offer, configs: [], keys: [], process: await identify(process.pid) };
  await writeLeaseFile(paths, { ...runner, since: Date.now(), until: Date.now() + 60_000 });
  const next = await begin('next');

  await endRunsOf(paths, 'lost', 'job');
  expect((await old.ended).ending).toBe('exited');
  stop.abort();
  expect((await next.ended).ending).toBe('aborted');
});
