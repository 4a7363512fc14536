import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { awaitOrphans, helperMark } from '../../src/scheduler/orphans.ts';
import { processTable } from '../../src/system/process-table.ts';
import { sandbox, until } from '../support/index.ts';

test.skipIf(process.platform === 'win32')("a dead supervisor's helper holds up its own job, and no other", async () => {
  const { root, env } = sandbox();
  const helper = '(until [ -e go ]; do sleep 0.02; done; touch finished) &';
  await execa('sh', ['-c', helper], {
    cwd: root,
    env: { ...env, ...helperMark(root) },
    detached: true,
    stdio: 'ignore',
  });

  await awaitOrphans('another job');
  const looks = vi.spyOn(processTable, 'marked');
  onTestFinished(() => looks.mockRestore());
  const waiting = awaitOrphans(root);
  // A second look shows that the first has found the helper and waited.
  await until(() => looks.mock.calls.length > 1);
  writeFileSync(join(root, 'go'), '');
  await waiting;
  expect(existsSync(join(root, 'finished'))).toBe(true);
});
