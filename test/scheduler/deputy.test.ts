import { existsSync, renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import { withHandoff } from '../handoffs/support.ts';
import { isRunning, kill, sandbox, supervisorOf, until } from '../support/index.ts';
import { controlPlane, GOOD_SUM } from '../support/tasks.ts';

const onPosix = test.skipIf(process.platform === 'win32');
const untilGone = ({ pid }) => until(async () => !(await isRunning(pid)));

/** A handoff whose agent is at work, with no server left to read it. */
async function unattended(steps, args) {
  const context = await withHandoff(steps);
  await context.run(args);
  await context.server.client.close();
  await until(() => context.launches().length === 1);
  const record = () => context.box.ledger().handoffs[0];
  return { ...context, record, ...(await supervisorOf(context.box, context.handoff.id)) };
}

test("a killed supervisor's agent ends at its deadline, though nobody reads", async () => {
  const { owner, record, launches } = await unattended([{ holdUntil: 'forever' }], { timeoutSec: 5 });
  await kill(owner);
  expect(record().status).toBe('RUNNING');

  await until(() => !record().supervision);
  const { status, lastRun } = record();
  expect([status, launches().length, await isRunning(launches()[0].pid)]).toEqual(['TIMED_OUT', 1, false]);
  expect(Date.parse(lastRun.finishedAt) - Date.parse(lastRun.startedAt)).toBeGreaterThanOrEqual(5000);
});

onPosix('each successor has a deputy of its own, and the last one leaves with the job', async () => {
  const { box, agy, handoff, record, launches } = await unattended([{ holdUntil: 'go' }, { report: {} }]);
  for (let kills = 0; kills < 2; kills++) {
    const { owner, deputy } = await supervisorOf(box, handoff.id);
    await kill(owner);
    await untilGone(deputy);
  }
  const { deputy } = await supervisorOf(box, handoff.id);
  agy.release('go');
  await untilGone(deputy);
  expect([record().status, record().supervision, launches().length]).toEqual(['COMPLETED', undefined, 1]);
});

test('a deputy gives up on a job whose supervisors keep dying, and ends its agent', async () => {
  const { box, handoff, owner, record, launches } = await unattended([{ holdUntil: 'forever' }]);
  await box.runtime().store.update(handoff.id, ({ supervision }) => ({ supervision: { ...supervision, starts: 20 } }));
  await kill(owner);
  await until(() => !record().supervision);
  expect(record()).toMatchObject({ status: 'FAILED', detail: expect.stringContaining('kept dying') });
  expect(await isRunning(launches()[0].pid)).toBe(false);
});

onPosix.each(['is killed', 'finds it gone'])('a removed home stays away when the supervisor %s', async (fate) => {
  const { box, owner, deputy, launches } = await unattended([{ holdUntil: 'forever' }]);
  process.kill(owner.pid, 'SIGSTOP');
  renameSync(box.home, `${box.home}-removed`);
  process.kill(owner.pid, fate === 'is killed' ? 'SIGKILL' : 'SIGCONT');
  await Promise.all([untilGone(owner), untilGone(deputy)]);
  expect([existsSync(box.home), launches().length]).toEqual([false, 1]);
});

onPosix("a deputy leaves another project's job, whose key it lacks, to that job's own deputy", async () => {
  const { box, repo, server, worker } = await controlPlane(sandbox({ MY_KEY: 'first-project' }), {
    work: [{ write: { 'sum.js': GOOD_SUM }, hold: 'go' }],
    keys: ['MY_KEY'],
  });
  const servers = [server, await box.connect('control', { env: { MY_KEY: 'second-project' } })];
  const supervisors = [];
  for (const each of servers) {
    const { job } = await each.call('task_delegate', { goal: 'Strings', repoPath: repo });
    supervisors.push(await supervisorOf(box, job.id));
    await each.client.close();
  }
  await until(() => worker.runs().length === 2);
  const [first, second] = supervisors;
  process.kill(second.deputy.pid, 'SIGSTOP');
  await kill(second.owner);
  await kill(first.owner);
  await untilGone(first.deputy);
  process.kill(second.deputy.pid, 'SIGCONT');
  await untilGone(second.deputy);

  worker.release('go');
  await until(() => box.ledger().jobs.every(({ status }) => status === 'VERIFIED'));
  expect(worker.runs()).toHaveLength(2);
});
