import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { withJules } from '../providers/jules/support.ts';
import { until } from '../support/index.ts';

async function started(script) {
  const { jules, box } = await withJules(script, { JULES_POLL_MS: '20' });
  const { call } = await box.connect();
  const { job, session } = await call('jules_create_session', { prompt: 'Fix it' });
  const wait = (args = {}) => call('job_wait', { jobIds: [job.id], ...args });
  const settled = async () => (await wait()).jobs[0];
  return { jules, call, wait, settled, jobId: job.id, session: session.name };
}

test('job_wait rides out 404s and an outage, and returns at each decision with its reason', async () => {
  const rounds = [{ question: 'Which?', chatter: 120, files: { a: 'one\n' } }, { fail: 'No VM' }];
  const { jules, call, settled, session, jobId } = await started({
    idles: true,
    notFoundReads: 2,
    noOutputs: true,
    rounds,
  });
  expect(await settled()).toMatchObject({ status: 'COMPLETED', reason: 'plan_approval' });
  await call('jules_approve_plan', { session });
  jules.fault({ on: 'get', status: 503, times: 5 });
  expect(await settled()).toMatchObject({ reason: 'question', detail: 'Which?' });
  await call('jules_send_message', { session, prompt: 'That' });

  const done = await settled();
  expect([done.reason, readFileSync(done.patchPath, 'utf8')]).toEqual(['done', jules.sessions[0].patch]);
  expect((await call('job_read', { jobId, part: 'patch' })).text).toContain('+one');
  await call('jules_send_message', { session, prompt: 'More' });
  expect(await settled()).toMatchObject({ status: 'FAILED', reason: 'failed', detail: 'No VM' });
  expect(jules.sessions).toHaveLength(1);
});

test('a session stuck IN_PROGRESS ends the wait at its deadline with the patch, and can be cancelled and resumed', async () => {
  const rounds = [{ files: { a: 'one\n' }, stuck: true }, { files: { a: 'two\n' } }];
  const { jules, call, wait, settled, session, jobId } = await started({ rounds });
  await settled();
  await call('jules_approve_plan', { session });
  await until(() => jules.sessions[0].patch);
  const { jobs, timedOut } = await wait({ timeoutSec: 1 });
  expect([timedOut, jobs[0].status, jobs[0].reason]).toEqual([true, 'IN_PROGRESS', undefined]);
  expect(readFileSync(jobs[0].patchPath, 'utf8')).toContain('+one');

  expect((await call('job_cancel', { jobId })).job.status).toBe('CANCELLED');
  expect(await call('jules_get_session', { session })).toMatchObject({ job: { status: 'CANCELLED' }, phase: 'paused' });
  await call('jules_send_message', { session, prompt: 'Go on' });
  expect(readFileSync((await settled()).patchPath, 'utf8')).toContain('+two');
});
