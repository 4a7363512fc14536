import { spawnSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { delegateAll, EVENING_PROJECT, evening } from '../support/evening.ts';
import { sandbox, until, writeFiles } from '../support/index.ts';
import { controlPlane, settled } from '../support/tasks.ts';

const HUNG_MS = 600_000;

test("a task that goes on to land waits for none of its agents' keys", async () => {
  const box = sandbox({ WORKER_KEY: 'only-for-the-worker' });
  const hold = join(box.root, 'hold');
  writeFiles(box.root, { hold: '' });
  const { repo, server } = await controlPlane(box, { keys: ['WORKER_KEY'] });
  const hook = `#!/bin/sh\ntest "$1" = prepared && grep -q refs/heads/main || exit 0\nwhile test -e ${hold}; do sleep 0.05; done`;
  writeFileSync(join(repo, '.git/hooks/reference-transaction'), hook, { mode: 0o755 });
  const { job } = await server.call('task_delegate', { goal: 'Strings', repoPath: repo, land: 'auto' });
  expect((await until(() => box.ledger().jobs.find(({ supervision }) => supervision?.lane))).supervision.keys).toEqual(
    [],
  );
  rmSync(hold);
  expect((await settled(server, job.id)).status).toBe('LANDED');
});

test('twenty tasks land by themselves after their client is killed, and only proven trees reach the branch', {
  timeout: HUNG_MS,
}, async () => {
  const { tasks, work } = evening({ plain: 11, chained: 3 });
  const { box, repo, server } = await controlPlane(sandbox(), {
    work,
    files: EVENING_PROJECT,
    profile: { maxParallel: 6 },
  });
  const ids = await delegateAll(server, repo, tasks);
  process.kill(server.pid, 'SIGKILL');
  // Only the file is read, since any call to the product would wake its scheduler.
  await vi.waitUntil(() => box.ledger().jobs.every(({ supervision }) => !supervision), {
    timeout: HUNG_MS,
    interval: 200,
  });

  const { jobs } = box.ledger();
  const left = jobs.filter(({ status }) => status !== 'LANDED');
  expect([jobs.length, ...left.map(({ goal, reason }) => [goal, reason])]).toEqual([
    20,
    ['Speed up sum.', 'checks_weakened'],
    ['Rewrite sum.', 'checks_failed'],
  ]);
  const digest = JSON.parse((await box.cli(['digest', '--json'])).stdout);
  expect([digest.landed.length, ...digest.needsYou.map(({ id }) => id)]).toEqual([18, ...left.map(({ id }) => id)]);
  const { content } = await (await box.connect()).raw('job_wait', { jobIds: [...ids.values()] });
  expect(content[0].text.length).toBeLessThanOrEqual(4000);

  const landed = box
    .git(repo, 'log', '--reverse', '--format=%(trailers:key=Dev-Triangle-Job,valueonly)')
    .split(/\s+/)
    .filter(Boolean);
  expect(landed.toSorted()).toEqual(jobs.flatMap(({ id, status }) => (status === 'LANDED' ? id : [])).sort());
  const chain = [1, 2, 3].map((n) => ids.get(`Take step ${n}.`));
  expect(landed.filter((id) => chain.includes(id))).toEqual(chain);
  expect(box.git(repo, 'show', 'main:NEWS.md')).toBe('rain\nsun');
  expect(box.git(repo, 'ls-files', 'seats', 'standing')).toMatch(/^seats\/host\nseats\/\w+\nstanding$/);
  expect(box.git(repo, 'status', '--porcelain')).toBe('');

  const copy = join(box.root, 'copy');
  box.git(box.root, 'clone', '--quiet', '--shared', repo, copy);
  for (const tip of box.git(repo, 'reflog', 'show', '--format=%H', 'main').split('\n')) {
    box.git(copy, 'checkout', '--quiet', tip);
    const { stdout } = spawnSync(process.execPath, ['test/all.test.js'], { cwd: copy, env: box.env, encoding: 'utf8' });
    expect(stdout, tip).toMatch(/pass 3\n.*fail 0/);
  }
});
