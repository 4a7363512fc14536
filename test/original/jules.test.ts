import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MAX_ANSWER_CHARS } from '../../src/base/answer.ts';
import { listing } from '../../src/base/tool.ts';
import { julesTools } from '../../src/original/jules/tools.ts';
import { prepareJulesRepo } from '../../src/original/publish/tools.ts';
import { withJules } from '../providers/jules/support.ts';
import { until, writeFiles } from '../support/index.ts';

const SECRET = ['ghp', 'R7kQ2mXv9LpT4nWc8YdF3hJs6BzA1eGu5NiO'].join('_');

test('the nine tools take a session from a prompt to a saved patch, through the server', async () => {
  const { jules, box } = await withJules({ rounds: [{ question: 'Which?', files: { 'a.txt': 'new\n' } }] });
  const repo = box.repo({ 'a.txt': 'old\n' });
  const { source } = jules.host(box, repo);
  const { call } = await box.connect();
  expect(await call('jules_list_sources')).toMatchObject({ sources: [{ name: source }], nextPageToken: null });

  const created = await call('jules_create_session', { prompt: 'Fix it', source: 'acme/app', title: '' });
  const { id, name: session } = created.session;
  expect(created.job).toMatchObject({
    provider: 'jules',
    status: 'QUEUED',
    title: 'Fix it',
    prompt: 'Fix it',
    external: { id, name: session, source },
  });
  const reaches = (state) => until(async () => (await call('jules_get_session', { session })).job.status === state);
  await reaches('AWAITING_PLAN_APPROVAL');
  expect(await call('jules_approve_plan', { session: id })).toEqual({ session, approved: true, response: {} });
  await reaches('AWAITING_USER_FEEDBACK');
  const sent = await call('jules_send_message', { session: created.job.id, prompt: 'That' });
  expect(sent).toEqual({ session, sent: true, response: {} });
  await reaches('COMPLETED');

  const { activities } = await call('jules_list_activities', { session });
  expect(activities.flatMap((activity) => activity.userMessaged?.userMessage ?? [])).toEqual(['That']);
  expect((await call('jules_list_sessions')).sessions).toMatchObject([{ id, prompt: 'Fix it' }]);
  const saved = await call('jules_save_latest_patch', { session });
  expect(saved).toEqual({
    session,
    patchPath: join(box.home, 'patches', `${id}.patch`),
    baseCommitId: box.git(repo, 'rev-parse', 'HEAD'),
    suggestedCommitMessage: 'Make the change',
    activity: activities.at(-2).name,
  });
  const { outputs, patches } = await call('jules_get_outputs', { session, includePatches: true });
  expect(patches).toMatchObject([{ source, unidiffPatch: readFileSync(saved.patchPath, 'utf8') }]);
  expect(outputs[0].changeSet.gitPatch.patchBytes).toBe(patches[0].unidiffPatch.length);
  box.git(repo, 'apply', saved.patchPath);
  expect(box.ledger().jobs).toHaveLength(1);
});

test('a secret stays in the saved patch and reaches no reply, prompt or ledger', async () => {
  const { jules, box, session } = await withJules({ rounds: [{ files: { a: `${SECRET}\n` }, say: `Used ${SECRET}` }] });
  const { id } = await session('COMPLETED', { prompt: `Use ${SECRET}` });
  jules.sessions[0].outputs.push({ pullRequest: { description: `${SECRET} ${jules.apiKey}` } });
  const { call } = await box.connect();
  const told = JSON.stringify([
    await call('jules_get_outputs', { session: id, includePatches: true }),
    await call('jules_list_activities', { session: id }),
    jules.sessions[0].request,
    box.ledger(),
  ]);
  expect([told.includes(SECRET), told.includes(jules.apiKey)]).toEqual([false, false]);
  expect(readFileSync((await call('jules_save_latest_patch', { session: id })).patchPath, 'utf8')).toContain(SECRET);
});

test('the latest patch is found past the first 100 activities, and past a later empty one', async () => {
  const rounds = [{ files: { a: 'one\n' } }, { chatter: 220, files: { a: 'two\n' } }];
  const { call, session } = await withJules({ rounds, noOutputs: true });
  const created = await session();
  await call('send_message', { session: created.id, prompt: 'More' });
  await until(() => created.patch.includes('+two'));
  created.add('agent', { artifacts: [{ changeSet: { gitPatch: {} } }], somethingNew: {} });
  const { patchPath } = await call('save_latest_patch', { session: created.id, fileName: 'my fix' });
  expect([patchPath.endsWith('my fix.patch'), readFileSync(patchPath, 'utf8')]).toEqual([true, created.patch]);
});

test('a session name cannot change the URL, nor a file name the folder', async () => {
  const { jules, call, session, box } = await withJules({ rounds: [{ files: { a: 'a\n' } }] });
  const { id } = await session();
  jules.requests.length = 0;
  for (const name of [`../sessions/${id}`, `${id}:archive`, `${id}?x#`, '%2e%2e']) {
    await expect(call('get_session', { session: name })).rejects.toMatchObject({ code: 'not_found' });
  }
  expect(jules.requests.map(({ url }) => url.replace('/v1alpha/sessions/', '').replace(id, 'ID'))).toEqual([
    '..%2Fsessions%2FID',
    'ID%3Aarchive',
    'ID%3Fx%23',
    '%252e%252e',
  ]);
  const refused = { code: 'invalid_arguments' };
  for (const name of ['..', 'sessions/'])
    await expect(call('get_session', { session: name })).rejects.toMatchObject(refused);
  for (const fileName of ['../jobs.json', '..\\x', '/x', '..']) {
    await expect(call('save_latest_patch', { session: id, fileName })).rejects.toMatchObject(refused);
  }
  expect(readdirSync(box.home)).not.toContain('patches');
});

test('long lists come in pages that fit an answer and skip nothing', async () => {
  const { jules, call, session } = await withJules({ rounds: [{ chatter: 70 }] });
  const created = await session();
  created.add('agent', { artifacts: [{ media: { data: 'AAAA'.repeat(50_000), mimeType: 'image/png' } }] });
  const branches = Array.from({ length: 515 }, (_, index) => `feature/${index}`);
  for (let index = 0; index < 30; index++) jules.addSource({ fullName: `acme/app${index}`, branches });
  const names = async (list, args = {}) => {
    const page = await call(`list_${list}`, args);
    expect(JSON.stringify(page).length).toBeLessThan(MAX_ANSWER_CHARS);
    const rest = page.nextPageToken ? await names(list, { ...args, pageToken: page.nextPageToken }) : [];
    return [...page[list].map(({ name }) => name), ...rest];
  };
  expect(await names('sources')).toEqual(jules.sources.map(({ name }) => name));
  expect(await names('activities', { session: created.id })).toEqual(created.activities.map(({ name }) => name));
  created.activities.at(-1).createTime = '2099-01-01T00:00:00Z';
  expect(await names('activities', { session: created.id, createTime: '2098-01-01T00:00:00+01:00' })).toHaveLength(1);
});

test('a patch too long for an answer comes as an excerpt with the path of the whole', async () => {
  const { call, session } = await withJules({ rounds: [{ files: { a: 'line\n'.repeat(5000) } }] });
  const created = await session();
  const answer = await call('get_outputs', { session: created.id, includePatches: true });
  expect(JSON.stringify(answer).length).toBeLessThan(MAX_ANSWER_CHARS);
  expect(readFileSync(answer.patches[0].patchPath, 'utf8')).toBe(created.patch);
});

test('automationMode MANUAL is left out, AUTO_CREATE_PR is sent and recorded, and any other is refused', async () => {
  const { jules, call } = await withJules();
  const create = (automationMode) => call('create_session', { prompt: 'x', automationMode });
  await create('MANUAL');
  expect((await create('auto_create_pr')).job.external.automationMode).toBe('AUTO_CREATE_PR');
  await expect(create('AUTO')).rejects.toThrow('automationMode: must be AUTO_CREATE_PR');
  expect(jules.sessions.map(({ request }) => request.automationMode)).toEqual([undefined, 'AUTO_CREATE_PR']);
});

test('every form of source works, and starts from the default branch', async () => {
  const { jules, call } = await withJules();
  const name = jules.addSource({ fullName: 'github/docs', branches: ['trunk'] });
  for (const source of ['github/docs', 'github/github/docs', name, 'https://github.com/github/docs.git']) {
    await call('create_session', { prompt: 'x', source });
    const sourceContext = { source: name, githubRepoContext: { startingBranch: 'trunk' } };
    expect(jules.sessions.at(-1).request.sourceContext).toEqual(sourceContext);
  }
  await expect(call('create_session', { prompt: 'x', source: 'docs' })).rejects.toThrow('Give owner/repo');
  await expect(call('create_session', { prompt: 'x', startingBranch: 'main' })).rejects.toThrow('needs a source');
});

test('one requestKey is one session and one job, however the calls overlap', async () => {
  const { jules, call } = await withJules();
  const create = () => call('create_session', { prompt: 'x', requestKey: 'k' });
  const answers = [...(await Promise.all([create(), create()])), await create()];
  expect([new Set(answers.map(({ job }) => job.id)).size, jules.sessions.length]).toEqual([1, 1]);
});

test('a requestKey that made another session is refused, and starts nothing', async () => {
  const { jules, call } = await withJules();
  const create = (args) => call('create_session', { prompt: 'x', requestKey: 'k', ...args }).catch(({ code }) => code);
  expect(await Promise.all([create(), create({ prompt: 'y' })])).toContain('request_key_reused');
  expect(await create({ prompt: 'z' })).toBe('request_key_reused');
  expect(await create({ source: 'acme/other' })).toBe('request_key_reused');
  expect(jules.sessions).toHaveLength(1);

  await create({ requestKey: 'planned' });
  expect(await create({ requestKey: 'planned', requirePlanApproval: false })).toBe('request_key_reused');
});

test('a requestKey whose first answer was lost does not give its session to another request', async () => {
  const { jules, call } = await withJules();
  const create = (prompt) => call('create_session', { prompt, requestKey: 'k' }).catch(({ code }) => code);
  jules.fault({ on: 'create', when: 'after', drop: true });
  jules.fault({ on: 'list', status: 403 });
  expect(await create('x')).toEqual(expect.any(String));
  expect(await create('y')).toBe('request_key_reused');
  expect([(await create('x')).job.requestKey, jules.sessions.length]).toEqual(['k', 1]);
});

test('the excerpt of a long patch does not end in half a secret', async () => {
  const { call, session } = await withJules({ rounds: [{ files: { a: `${SECRET}\n`.repeat(1000) } }] });
  const { patches } = await call('get_outputs', { session: (await session()).id, includePatches: true });
  expect(patches[0].truncated).toBe(true);
  expect(patches[0].unidiffPatch).not.toContain('ghp');
});

test("a job from the Python program's ledger is updated, not doubled", async () => {
  const { session, box } = await withJules();
  const { id } = await session();
  const other = await withJules({}, { JULES_BASE_URL: box.env.JULES_BASE_URL });
  const job = { id: 'jules-1a2b', provider: 'jules', status: 'QUEUED', external: { name: `sessions/${id}`, mine: 1 } };
  writeFiles(other.box.home, { 'jobs.json': { schemaVersion: 1, jobs: [job], handoffs: [] } });
  await other.call('get_session', { session: id });
  expect(other.box.ledger().jobs).toMatchObject([{ ...job, status: 'COMPLETED' }]);
});

test('approving with no plan pending, and saving with no patch, are errors', async () => {
  const { call, session } = await withJules();
  const { id } = await session();
  await expect(call('approve_plan', { session: id })).rejects.toMatchObject({ code: 'wrong_state' });
  await expect(call('save_latest_patch', { session: id })).rejects.toMatchObject({ code: 'no_patch' });
});

test('inside a worker, nothing is started, steered or published', async () => {
  const { jules, call, runtime, box } = await withJules({}, { DEV_TRIANGLE_HANDOFF: 'handoff-1' });
  const refused = { code: 'inside_worker' };
  await expect(call('create_session', { prompt: 'x' })).rejects.toMatchObject(refused);
  await expect(call('send_message', { session: '1', prompt: 'x' })).rejects.toMatchObject(refused);
  await expect(call('approve_plan', { session: '1' })).rejects.toMatchObject(refused);
  await expect(prepareJulesRepo.call({ repoPath: box.bin, publish: true }, runtime)).rejects.toMatchObject(refused);
  expect(jules.requests).toEqual([]);
});

test('the ten tools take at most 5,000 bytes of the tool list', () => {
  expect(Buffer.byteLength(JSON.stringify([...julesTools, prepareJulesRepo].map(listing)))).toBeLessThanOrEqual(5000);
});
