import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { installAgy } from '../fakes/install-agy.ts';
import { startJules } from '../fakes/jules/index.ts';
import { killSupervisor, sandbox, until } from '../support/index.ts';
import { BAD_SUM, delegated, GOOD_SUM, NODE_PROJECT, released, settled } from '../support/tasks.ts';

async function start(rounds) {
  const jules = await startJules({ script: { rounds } });
  onTestFinished(() => jules.close());
  const box = sandbox(jules.env);
  box.profile({ worker: 'jules', verifier: 'antigravity' });
  const repo = box.repo(NODE_PROJECT);
  jules.host(box, repo);
  const server = await box.connect();
  const reply = async (jobId, args) => settled(server, (await server.call('task_reply', { jobId, ...args })).job.id);
  return { jules, box, repo, server, reply };
}

test('a Jules task fails its checks, is repaired in its session, is reviewed and lands', async () => {
  const { jules, box, repo, server, reply } = await start([
    { files: { 'sum.js': BAD_SUM } },
    { files: { 'sum.js': GOOD_SUM } },
  ]);
  const agy = installAgy(box, [{ run: 'node test/sum.test.js' }, { report: {} }]);
  const card = await delegated(server, repo);
  expect(card).toMatchObject({ status: 'NEEDS_INPUT', reason: 'plan_approval' });
  expect((await server.fail('task_land', { jobId: card.id })).error).toMatch(
    /waits for you \(plan_approval\).* task_reply with approvePlan/,
  );

  expect(await reply(card.id, { approvePlan: true })).toMatchObject({ status: 'VERIFIED', rounds: 2, verdict: 'pass' });
  expect(jules.sessions).toHaveLength(1);
  expect(JSON.stringify(jules.sessions[0].messages)).toMatch(/node test\/sum\.test\.js.*one and two make three/);
  expect(agy.runs().at(-1).env.JULES_API_KEY).toBeUndefined();
  expect((await server.call('task_land', { jobId: card.id })).job.status).toBe('LANDED');
  expect(readFileSync(join(repo, 'sum.js'), 'utf8')).toBe(GOOD_SUM);
});

test('an unpushed base waits for the push, which we never make', async () => {
  const { jules, box, repo, server, reply } = await start([{ question: 'Which sign?', files: { 'sum.js': GOOD_SUM } }]);
  box.commit(repo, { 'local.txt': 'ahead' });
  const card = await delegated(server, repo, { verifier: 'none' });
  expect(card).toMatchObject({ reason: 'push_needed', warnings: [expect.stringContaining('pushed branch')] });
  expect(jules.sessions).toEqual([]);

  box.git(repo, 'push', '--quiet');
  expect((await reply(card.id)).reason).toBe('plan_approval');
  expect(await reply(card.id, { approvePlan: true })).toMatchObject({ reason: 'question', detail: 'Which sign?' });
  expect((await reply(card.id, { message: 'Plus.' })).status).toBe('VERIFIED');
});

test('a supervisor killed before it hears of its session, or of its message, repeats neither', async () => {
  const { jules, box, repo, server } = await start([
    { files: { 'sum.js': BAD_SUM } },
    { files: { 'sum.js': GOOD_SUM } },
  ]);
  for (const on of ['create', 'message']) jules.fault({ on, when: 'after', stall: () => new Promise(() => {}) });
  const { job } = await server.call('task_delegate', { goal: 'Strings', repoPath: repo, verifier: 'none' });
  await until(() => jules.sessions.length === 1);
  await killSupervisor(box, job.id);
  expect((await settled(server, job.id)).reason).toBe('plan_approval');

  await server.call('task_reply', { jobId: job.id, approvePlan: true });
  await until(() => jules.count('message') === 1);
  await killSupervisor(box, job.id);
  expect((await settled(server, job.id)).status).toBe('VERIFIED');
  expect([jules.count('create'), jules.count('message')]).toEqual([1, 1]);
});

test('a session that never says it is done ends at the deadline with its patch kept', async () => {
  const { jules, box, repo, server } = await start([{ files: { 'sum.js': GOOD_SUM }, stuck: true }]);
  const { id } = await delegated(server, repo, { verifier: 'none' });
  await server.call('task_reply', { jobId: id, approvePlan: true });
  await until(() => jules.sessions[0].patch && !box.ledger().jobs[0].attempts[0].rounds[0].message);
  await killSupervisor(box, id);
  await box.runtime().store.update(id, () => ({ turn: { deadline: new Date(0).toISOString() } }));

  expect(await settled(server, id)).toMatchObject({
    status: 'FAILED',
    reason: 'timed_out',
    diff: { paths: ['sum.js'] },
  });
  await released(box, id);
  expect(jules.sessions[0].archived).toBe(true);
});

test('an approval is of the plan that was read, and a plan that was revised since is shown instead', async () => {
  const { jules, repo, server } = await start([{ files: { 'sum.js': GOOD_SUM } }]);
  const first = await delegated(server, repo, { verifier: 'none' });
  const steps = [{ id: 's', title: 'Drop the database', index: 0 }];
  jules.sessions[0].add('agent', { planGenerated: { plan: { id: 'revised', steps } } });

  const approve = { jobId: first.id, approvePlan: true };
  await server.call('task_reply', { ...approve, asked: first.asked });
  const second = await settled(server, first.id);
  expect(second).toMatchObject({ reason: 'plan_approval', detail: expect.stringContaining('Drop the database') });
  expect(await server.fail('task_reply', { ...approve, asked: first.asked })).toMatchObject({ code: 'stale' });
  expect(jules.count('approve')).toBe(0);

  await server.call('task_reply', { ...approve, asked: second.asked });
  expect((await settled(server, first.id)).status).toBe('VERIFIED');
});

test('a long plan can be read whole, and a cancel that Jules refuses keeps the patch and says so', async () => {
  const { jules, box, repo, server } = await start([
    { question: 'Which sign?', files: { 'sum.js': GOOD_SUM }, stuck: true },
  ]);
  jules.script.plan = [`Think ${'hard '.repeat(2000)}`, 'Drop the database'];
  const read = async (jobId, part) => (await server.call('job_read', { jobId, part })).text;
  const { id, detail } = await delegated(server, repo, { verifier: 'none' });
  expect(detail).toMatch(/^1\. Think .{3000,3900}\n\n.* job_read with part "report"/);
  expect(await read(id, 'report')).toMatch(/^1\. Think (hard ){1999}hard\n2\. Drop the database$/);

  await server.call('task_reply', { jobId: id, approvePlan: true });
  await settled(server, id);
  await server.call('task_reply', { jobId: id, message: 'Plus.' });
  await until(() => jules.sessions[0].patch && !box.ledger().jobs[0].attempts[0].rounds[0].message);
  jules.fault({ on: 'archive', status: 503, times: Infinity });
  await server.call('job_cancel', { jobId: id });
  await released(box, id);
  expect(await settled(server, id)).toMatchObject({
    status: 'CANCELLED',
    diff: { paths: ['sum.js'] },
    warnings: [expect.stringContaining('could not be stopped')],
  });
  expect((await box.cli(['logs', id])).stdout).toMatch(
    /round 1: worker jules.*Drop the database.*approved.*Which sign/s,
  );
});

test('task_verify checks the patch of a session that the user started, and lands it', async () => {
  const { repo, server } = await start([{ files: { 'sum.js': GOOD_SUM } }]);
  const request = { prompt: 'Strings', source: 'acme/app', startingBranch: 'main', requirePlanApproval: false };
  const { session } = await server.call('jules_create_session', request);
  const { job } = await server.call('task_verify', { repoPath: repo, session: session.name, verifier: 'none' });
  expect(await settled(server, job.id)).toMatchObject({ status: 'VERIFIED', diff: { paths: ['sum.js'] } });
  expect((await server.call('task_land', { jobId: job.id })).job.status).toBe('LANDED');
});
