import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { julesProvider as provider } from '../../../src/providers/jules/provider.ts';
import { until } from '../../support/index.ts';
import { signal, withJules } from './support.ts';

const work = (remoteUrl, key = 'task-1') => ({
  key,
  title: 'Fix',
  prompt: 'Fix it',
  remote: { url: remoteUrl, branch: 'main' },
});

test('a session is planned, approved, repaired, and its one patch applies at its base', async () => {
  const picture = Buffer.from([0, 1, 2, 255]);
  const rounds = [
    { files: { 'a.txt': 'wrong\n', 'é b.bin': picture }, say: 'Done.' },
    { files: { 'a.txt': 'right\n', 'old.txt': null } },
  ];
  const { jules, box, runtime, settled } = await withJules({ plan: ['Edit', 'Test'], rounds });
  const repo = box.repo({ 'a.txt': 'start\n', 'old.txt': 'old\n' });
  const { id } = await provider.start(work(jules.host(box, repo).url), runtime, signal);
  const plan = '1. Edit\n2. Test';
  expect(await settled(id)).toEqual({ phase: 'plan_approval', text: plan, plan, activities: [`Plan:\n${plan}`] });

  const approved = await provider.reply(id, { key: 'plan', approvePlan: true }, runtime, signal);
  expect(await settled(id, approved)).toMatchObject({ phase: 'done', text: 'Done.' });
  const repaired = await provider.reply(id, { key: 'repair', text: 'Tests fail' }, runtime, signal);
  const { phase, text, patch } = await settled(id, repaired);

  expect([phase, text, patch.baseCommit]).toEqual(['done', undefined, box.git(repo, 'rev-parse', 'HEAD')]);
  writeFileSync(join(box.root, 'p'), patch.diff);
  box.git(repo, 'apply', '--index', '../p');
  expect(box.git(repo, 'ls-files', '-z').split('\0')).toEqual(['a.txt', 'é b.bin', '']);
  expect(readFileSync(join(repo, 'a.txt'), 'utf8')).toBe('right\n');
  expect(readFileSync(join(repo, 'é b.bin'))).toEqual(picture);
});

test('a repeated start or reply does nothing new, even when the two calls overlap', async () => {
  const { jules, box, runtime, settled } = await withJules();
  const { url } = jules.host(box, box.repo({}));
  const [first, second] = await Promise.all([1, 2].map(() => provider.start(work(url), box.runtime(), signal)));
  expect(second).toEqual(first);
  await settled(first.id);
  const reply = () => provider.reply(first.id, { key: 'one', approvePlan: true, text: 'Go' }, runtime, signal);
  expect(await reply()).toBe(await reply());
  expect(jules.sessions).toMatchObject([{ approvals: 1, messages: [expect.stringMatching(/^Go\n/)] }]);
});

test('a repeated approval never approves a later plan', async () => {
  const { session, runtime, settled } = await withJules({ ignoredApprovals: 1 });
  const created = await session('AWAITING_PLAN_APPROVAL');
  const approve = () => provider.reply(created.id, { key: 'one', approvePlan: true }, runtime, signal);
  await approve();
  const cursor = await provider.reply(created.id, { key: 'two', text: 'Plan again' }, runtime, signal);
  expect((await settled(created.id, cursor)).phase).toBe('plan_approval');
  await approve();
  expect(created.approvals).toBe(1);
});

test('the COMPLETED of the round before does not answer a new message', async () => {
  let release;
  const held = new Promise((resolve) => {
    release = resolve;
  });
  const rounds = [{ files: { a: 'one\n' } }, { hold: () => held, files: { a: 'two\n' } }];
  const { session, runtime, settled } = await withJules({ rounds });
  const created = await session();
  const cursor = await provider.reply(created.id, { key: 'k', text: 'More' }, runtime, signal);
  const phase = async (given) => (await provider.observe(created.id, given, runtime, signal)).phase;
  expect([created.state, await phase(cursor), await phase(undefined)]).toEqual(['COMPLETED', 'working', 'working']);
  release();
  expect((await settled(created.id, cursor)).patch.diff).toContain('+two');
});

test('nor does it while the service has yet to list that message', async () => {
  const { session, runtime } = await withJules({ rounds: [{}, { hold: () => new Promise(() => {}) }] });
  const created = await session();
  const cursor = await provider.reply(created.id, { key: 'k', text: 'More' }, runtime, signal);
  created.activities.pop();
  expect((await provider.observe(created.id, cursor, runtime, signal)).phase).toBe('working');
});

test('a reopened session offers its newer patch, not the outputs of the round before', async () => {
  const rounds = [{ files: { a: 'one\n' } }, { files: { a: 'two\n' }, stuck: true }];
  const { session, runtime } = await withJules({ rounds });
  const created = await session();
  await provider.reply(created.id, { key: 'k', text: 'More' }, runtime, signal);
  await until(() => created.patch.includes('+two'));
  const state = await provider.observe(created.id, undefined, runtime, signal);
  expect(state).toMatchObject({ phase: 'working', patch: { diff: created.patch } });
});

test('COMPLETED with one unapproved plan needs approval, and a revised plan that ran does not', async () => {
  const { session, runtime, settled, call } = await withJules({ idles: true, rounds: [{ plan: ['Revised'] }] });
  const { id } = await session('COMPLETED', { requirePlanApproval: true });
  expect((await settled(id)).phase).toBe('plan_approval');
  expect(await call('get_session', { session: id })).toMatchObject({
    job: { status: 'COMPLETED' },
    phase: 'plan_approval',
  });
  const cursor = await provider.reply(id, { key: 'k', approvePlan: true }, runtime, signal);
  expect((await settled(id, cursor)).phase).toBe('done');
});

test('a plan whose approval was ignored is offered again after a quarter of an hour', async () => {
  const { session, runtime } = await withJules({ idles: true, ignoredApprovals: 1 });
  const { id } = await session('COMPLETED', { requirePlanApproval: true });
  const cursor = await provider.reply(id, { key: 'k', approvePlan: true }, runtime, signal);
  expect((await provider.observe(id, cursor, runtime, signal)).phase).toBe('working');
  vi.setSystemTime(Date.now() + 16 * 60_000);
  onTestFinished(() => vi.useRealTimers());
  expect((await provider.observe(id, cursor, runtime, signal)).phase).toBe('plan_approval');
});

test('a question and a failure come with their words', async () => {
  const { session, runtime, settled } = await withJules({ rounds: [{ question: 'Which?', fail: 'No VM' }] });
  const { id } = await session('AWAITING_USER_FEEDBACK');
  expect(await settled(id)).toMatchObject({ phase: 'question', text: 'Which?' });
  const cursor = await provider.reply(id, { key: 'k', text: 'That' }, runtime, signal);
  expect(await settled(id, cursor)).toMatchObject({ phase: 'failed', text: 'No VM' });
  await expect(provider.reply(id, { key: 'l', text: 'Again' }, runtime, signal)).rejects.toMatchObject({
    code: 'wrong_state',
  });
});

test('stop pauses a session, a reply resumes it, and a missing one is already stopped', async () => {
  const { session, runtime, settled } = await withJules();
  const { id } = await session('AWAITING_PLAN_APPROVAL');
  await provider.stop(id, runtime, signal);
  expect((await settled(id)).phase).toBe('paused');
  const cursor = await provider.reply(id, { key: 'k', approvePlan: true }, runtime, signal);
  expect((await settled(id, cursor)).phase).toBe('done');
  await expect(provider.stop('404', runtime, signal)).resolves.toBeUndefined();
});

test('follow updates a record only when something changed, and never a cancelled one', async () => {
  const { session, runtime } = await withJules();
  const created = await session();
  created.state = 'A_NEW_STATE';
  const { record, state } = await provider.follow(await runtime.store.get(`jules-${created.id}`), runtime, signal);
  expect([record.status, state.phase]).toEqual(['A_NEW_STATE', 'working']);
  expect((await provider.follow(record, runtime, signal)).record.revision).toBe(record.revision);
  await runtime.store.update(record.id, () => ({ status: 'CANCELLED' }));
  created.state = 'COMPLETED';
  expect((await provider.follow(record, runtime, signal)).record.status).toBe('CANCELLED');
});

test('a poll does not fetch old activities again', async () => {
  const { jules, session, settled } = await withJules({ rounds: [{ chatter: 150, files: { a: 'a\n' } }] });
  const created = await session();
  for (const activity of created.activities.slice(0, -1)) activity.createTime = '2020-01-01T00:00:00Z';
  await settled(created.id);
  const before = jules.count('activities');
  expect((await settled(created.id)).patch.diff).toBe(created.patch);
  expect(jules.count('activities') - before).toBe(2);
});

test.each([
  'git@github.com:acme/app.git',
  'ssh://git@ssh.github.com:443/acme/app',
  'https://user@github.com/ACME/App/',
  'git@github.com-work:acme/app',
])('the remote %s finds its source under the name that Jules gives it', async (remote) => {
  const { jules, runtime } = await withJules();
  jules.addSource({ fullName: 'acme/app', name: 'sources/github-acme-app' });
  await provider.start(work(remote), runtime, signal);
  expect(jules.sessions[0].request).toMatchObject({
    requirePlanApproval: true,
    sourceContext: { source: 'sources/github-acme-app', githubRepoContext: { startingBranch: 'main' } },
  });
});

test.each([
  ['https://hidden@example.com/github.com/acme/app', /only on GitHub.* https:\/\/example\.com/],
  ['/srv/app.git', /only on GitHub/],
  ['https://github.com/acme/other', /Install the Jules GitHub app/],
])('the remote %s is unsupported', async (remote, message) => {
  const { jules, runtime } = await withJules();
  await expect(provider.start(work(remote), runtime, signal)).rejects.toMatchObject({
    code: 'unsupported_remote',
    message: expect.stringMatching(message),
  });
  expect(jules.count('create')).toBe(0);
});

test('detect tells a good key from a bad one, a missing one and an outage', async () => {
  const { jules, runtime } = await withJules();
  const detect = (env = {}) => provider.detect({}, { ...runtime, env: { ...runtime.env, ...env } });
  expect(await detect()).toEqual({ ready: true, signedIn: true });
  expect(await detect({ JULES_API_KEY: 'another-key' })).toMatchObject({ ready: false, signedIn: false });
  expect((await detect({ JULES_API_KEY: ' ' })).problem).toBe(
    await provider.missing({}, { JULES_BASE_URL: jules.url }),
  );
  jules.fault({ on: 'sources', status: 503 });
  expect(await detect()).toMatchObject({ ready: false, signedIn: undefined });
});
