import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { awaitOrphans, helperMark } from '../../src/scheduler/orphans.ts';
import { sandbox } from '../support/index.ts';

test.skipIf(process.platform === 'win32')("a dead supervisor's helper holds up its own job, and no other", async () => {
  const { root, env } = sandbox();
  const helper = '(until [ -e go ]; do sleep 0.02; done; sleep 0.2; touch finished) &';
  await execa('sh', ['-c', helper], {
    cwd: root,
    env: { ...env, ...helperMark(root) },
    detached: true,
    stdio: 'ignore',
  });

  await awaitOrphans('another job');
  const waiting = awaitOrphans(root);
  writeFileSync(join(root, 'go'), '');
  await waiting;
  expect(existsSync(join(root, 'finished'))).toBe(true);
});
