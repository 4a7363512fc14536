import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { handoffFiles } from '../../src/handoffs/agent-run.ts';
import { sandbox, until, writeFiles } from '../support/index.ts';
import { FORCED, taskRecord as task } from '../support/records.ts';
import { handoff, serve } from './support.ts';

const change = { base: 'b', commit: 'c', tree: 't', files: 1, insertions: 1, deletions: 0, paths: ['a.js'] };
const passed = { change, branch: 'main', evidence: { outcome: 'passed', tree: 't', commands: [], risks: [] } };
const worker = { name: 'codex', kind: 'codex', env: [] };

async function withRecords(...records) {
  const box = sandbox();
  const ui = await serve(box);
  for (const record of records) await ui.store.create(record);
  const writeLog = (id, content) => writeFiles('', { [handoffFiles(box.runtime().paths, handoff(id)).log]: content });
  return { ...ui, box, writeLog };
}

test('the list groups jobs by who has to act, and leaves the handoffs of a task to the task', async () => {
  const ui = await withRecords(
    task('verified'),
    task('snapshot', { origin: 'working_tree' }),
    task('working', { status: 'WORKING', repoPath: '/code/site', title: 'Fix the Date parser' }),
    handoff('of-a-task', { status: 'RUNNING', taskId: 'working' }),
    handoff('boasting', { status: 'VERIFIED' }),
    { id: 'planned', kind: 'session', provider: 'jules', title: '', status: 'AWAITING_PLAN_APPROVAL' },
  );
  const ids = async (query) => (await ui.get(`/api/jobs?${query}`)).groups.map(({ jobs }) => jobs.map(({ id }) => id));
  expect(await ids('')).toEqual([['planned', 'verified'], ['working'], ['boasting', 'snapshot']]);
  expect(await ids('search=parser+date')).toEqual([[], ['working'], []]);
  expect(await ids('repoPath=/code/app')).toEqual([['verified'], [], ['snapshot']]);
  expect(await ids('provider=jules')).toEqual([['planned'], [], []]);
  expect(await ids('group=finished&limit=1')).toEqual([[], [], ['boasting']]);
  expect(await ui.get('/api/jobs?limit=0')).toMatchObject({
    total: 5,
    groups: [{ count: 2 }, { count: 1 }, { count: 2 }],
    repositories: ['/code/site', '/code/app'],
  });
});

test('the list follows commits without listing again, across a move to the archive and past a damaged record', async () => {
  const ui = await withRecords(task('old', { goal: 'Mind the zeppelin' }), task('asks', { status: 'NEEDS_INPUT' }));
  const ids = async (query = '') => (await ui.get(`/api/jobs?${query}`)).groups[0].jobs.map(({ id }) => id);
  expect(await ids()).toEqual(['asks', 'old']);
  const list = vi.spyOn(ui.store, 'list');
  await ui.store.create(task('new'));
  await ui.store.update('asks', () => ({ status: 'NEEDS_REVIEW', ...FORCED }));
  expect(await ids()).toEqual(['new', 'old', 'asks']);
  expect(list).not.toHaveBeenCalled();

  await ui.store.update('new', () => ({ status: 'CANCELLED', ...FORCED }));
  for (let count = 0; count < 150; count++) await ui.store.create(handoff(`h${count}`));
  await ui.store.create(task('damaged'));
  const ledger = ui.box.ledger();
  ledger.jobs.find(({ id }) => id === 'damaged').maxRepairs = 'many';
  expect(ledger.jobs).toHaveLength(1);
  writeFiles(ui.box.home, { 'jobs.json': ledger });
  expect(await ids()).toEqual(['damaged', 'old', 'asks']);
  expect(await ids('search=zeppelin')).toEqual(['old']);
});

test('landing many names each tree, and accepts no risk', async () => {
  const evidence = { ...passed.evidence, risks: [{ kind: 'checks_weakened', detail: 'A test was deleted.' }] };
  const ui = await withRecords();
  const repoPath = ui.box.repo({});
  await ui.store.create(task('replaced', { ...passed, repoPath }));
  await ui.store.create(task('risky', { ...passed, repoPath, evidence, status: 'NEEDS_REVIEW' }));
  const tasks = [
    { id: 'replaced', tree: 'older' },
    { id: 'risky', tree: 't' },
  ];
  expect((await ui.post('/api/land', { tasks })).jobs).toMatchObject([
    { status: 'VERIFIED', code: 'stale' },
    { status: 'NEEDS_REVIEW', code: 'risks_not_accepted' },
  ]);
  for (const body of [{ tasks, acceptRisks: ['checks_weakened'] }, { tasks: [{ id: 'replaced' }] }, { tasks: [] }]) {
    expect((await ui.post('/api/land', body)).code).toBe('invalid_arguments');
  }
});

test('a task is delegated only to the top of a repository that the ledger names', async () => {
  const ui = await withRecords();
  const [known, unknown] = [ui.box.repo({ 'web/a.js': '' }), ui.box.repo({ 'web/a.js': '' }, 'unknown')];
  await ui.store.create(task('a', { repoPath: known }));
  await ui.store.create(handoff('b', { repoPath: join(unknown, 'web') }));
  expect((await ui.get('/api/tasks/new')).repositories).toEqual([known]);
  for (const repoPath of [unknown, join(unknown, 'web'), `${known}/../unknown`]) {
    expect((await ui.post('/api/tasks', { goal: 'Do it', repoPath })).code).toBe('not_found');
  }
  expect(await ui.store.list()).toHaveLength(2);
});

test('marking the digest as seen leaves what ended after it was read', async () => {
  const ui = await withRecords(task('read', { status: 'LANDED' }));
  const { upTo } = await ui.get('/api/digest');
  await until(() => Date.now() > upTo);
  await ui.store.create(task('later', { status: 'LANDED' }));
  await ui.post('/api/digest', { upTo });
  expect((await ui.get('/api/digest')).landed.jobs).toMatchObject([{ id: 'later' }]);
  expect((await ui.get('/api/digest?hours=1')).landed.count).toBe(2);
});

test('a task is offered only what can be done with it', async () => {
  const ui = await withRecords();
  for (const [id, fields, offered] of [
    ['a verified task', { ...passed, worker }, ['reply', 'recheck', 'land', 'cancel']],
    ['evidence for another tree', { ...passed, change: { ...change, tree: 'u' } }, ['recheck', 'cancel']],
    ['a snapshot', { ...passed, origin: 'working_tree' }, ['recheck', 'cancel']],
    ['a snapshot with no checks', { status: 'NEEDS_REVIEW', reason: 'no_checks', origin: 'working_tree' }, ['cancel']],
    ['a ref that is on the branch', { ...passed, origin: 'ref', isOnBranch: true }, ['recheck', 'cancel']],
    [
      'failed checks',
      { status: 'NEEDS_REVIEW', reason: 'checks_failed', detail: 'Red', worker },
      ['retry', 'reply', 'cancel'],
    ],
    ['a plan', { status: 'NEEDS_INPUT', reason: 'plan_approval', worker }, ['approve', 'reply', 'cancel']],
    ['a task under review', { ...passed, status: 'REVIEWING', worker }, ['cancel']],
    ['a landed task', { ...passed, status: 'LANDED', worker }, ['undo']],
  ]) {
    await ui.store.create(task(id, fields));
    const { actions } = (await ui.get(`/api/jobs/${encodeURIComponent(id)}`)).job;
    expect(
      Object.keys(actions).filter((name) => actions[name]),
      id,
    ).toEqual(offered);
  }
});

test('landing is refused for a change other than the one that was seen, and for a risk that was not accepted', async () => {
  const evidence = { ...passed.evidence, risks: [{ kind: 'checks_weakened', detail: 'A test was deleted.' }] };
  const ui = await withRecords();
  const repoPath = ui.box.repo({});
  await ui.store.create(task('a', { ...passed, repoPath, evidence, status: 'NEEDS_REVIEW' }));
  expect(await ui.post('/api/jobs/a/land', { tree: 'older', acceptRisks: ['checks_weakened'] })).toMatchObject({
    code: 'stale',
  });
  expect(await ui.post('/api/jobs/a/land', { tree: 't' })).toMatchObject({ code: 'risks_not_accepted' });
  expect((await ui.store.get('a')).status).toBe('NEEDS_REVIEW');
});

test('a refusal names what a person can do, and no tool', async () => {
  const ui = await withRecords();
  const repoPath = ui.box.repo({});
  const landing = { mode: 'merge', acceptedRisks: [], commit: 'c' };
  for (const [id, fields, action, body] of [
    ['a', { status: 'WORKING' }, 'reply'],
    ['b', { status: 'WORKING' }, 'land'],
    ['c', { status: 'NEEDS_REVIEW', reason: 'checks_failed' }, 'land'],
    ['d', { ...passed, status: 'CANCELLED' }, 'land'],
    ['e', { status: 'LANDING', landing }, 'cancel'],
    ['f', { status: 'NEEDS_INPUT', reason: 'plan_approval' }, 'reply'],
    ['g', passed, 'reply', { approvePlan: true }],
    ['h', passed, 'land', { mode: 'pr' }],
    ['unknown', undefined, 'cancel'],
  ]) {
    if (fields) await ui.store.create(task(id, { ...fields, repoPath }));
    const { error, code } = await ui.post(`/api/jobs/${id}/${action}`, body);
    expect.soft(code, id).not.toBe('internal_error');
    expect.soft(error, id).not.toMatch(/\b(task|job)_[a-z]+|approvePlan|mode merge/);
  }
});

test('a wait for changes ends on a commit, and not before', async () => {
  const ui = await withRecords(handoff('a'));
  const { version } = await ui.get('/api/changes');
  expect(await ui.get(`/api/changes?since=${version}&timeoutSec=0`)).toEqual({ version });
  const waiting = ui.get(`/api/changes?since=${version}&timeoutSec=60`);
  await ui.store.update('a', () => ({ title: 'Renamed' }));
  expect((await waiting).version).not.toBe(version);
});

test.each([
  ['lines', Array.from({ length: 9000 }, (_, index) => `línea ${index} 日本\n`).join('')],
  ['one endless word', '語'.repeat(50_000)],
])('a log of %s reads the same forwards and backwards, in bounded pages', async (_name, log) => {
  const ui = await withRecords(handoff('a'));
  ui.writeLog('a', log);
  const read = (query) => ui.get(`/api/jobs/a/log?${query}`);
  const [forwards, backwards] = [[await read('offset=0')], [await read('')]];
  while (forwards.at(-1).endOffset < Buffer.byteLength(log))
    forwards.push(await read(`offset=${forwards.at(-1).endOffset}`));
  while (backwards[0].offset > 0) backwards.unshift(await read(`before=${backwards[0].offset}`));
  for (const pages of [forwards, backwards]) {
    expect(pages.map(({ text }) => text).join('')).toBe(log);
    expect(Math.max(...pages.map(({ text }) => Buffer.byteLength(text)))).toBeLessThanOrEqual(48 * 1024);
  }
  const { text } = await read('bytes=1024');
  expect([log.endsWith(text), text.length > 0, Buffer.byteLength(text) <= 1024]).toEqual([true, true, true]);
});

test('no secret leaves in a record, a patch, a log or an error, even where the size of a page falls inside one', async () => {
  const body = 'a1B2'.repeat(9);
  const secret = `gh${'p_'}${body}`;
  const ui = await withRecords(handoff('h', { title: secret }), task('t', { ...passed, goal: secret }));
  writeFiles(ui.box.home, { 'patches/t.patch': `+${secret}\n` });
  ui.writeLog('h', `key ${secret}\n`.repeat(2000));
  for (const path of ['jobs', 'jobs/t', 'jobs/t/patch', 'jobs/h/log', 'jobs/h/log?offset=0', `jobs/${secret}`]) {
    const { raw } = await ui.send('GET', `/api/${path}`);
    expect(raw).toContain('[REDACTED]');
    expect(raw, path).not.toContain(body.slice(0, 4));
  }
});

test("each check has its own log, and those with the base's tests come last", async () => {
  const ui = await withRecords();
  writeFiles(join(ui.box.home, 'logs/a'), { 'own.log': '\u001b[32mown\u001b[0m\n', 'base.log': 'base\n' });
  const run = (name) => ({
    ...passed.evidence,
    commands: [
      {
        command: name,
        phase: 'check',
        exitCode: 0,
        durationMs: 1,
        logPath: join(ui.box.home, 'logs/a', `${name}.log`),
      },
    ],
  });
  await ui.store.create(task('a', { evidence: { ...run('own'), baseTestsRun: run('base') } }));
  const logs = await Promise.all([0, 1, 2].map((index) => ui.get(`/api/jobs/a/checks/${index}/log`)));
  expect(logs).toMatchObject([{ text: 'own\n' }, { text: 'base\n' }, { code: 'not_found' }]);
});

test("phases are read in the dashboard's own repository and those of its jobs, and nowhere else", async () => {
  const box = sandbox();
  const plan = { 'PHASES.md': '## Phase 1: Parse\n\n- [x] Read dates\n' };
  const [own, other, broken] = [
    box.repo(plan),
    box.repo(plan, 'other'),
    box.repo({ 'PHASES.md': 'Some day.\n' }, 'broken'),
  ];
  const ui = await serve(box, own);
  await ui.store.create(task('a', { repoPath: broken }));
  const phases = (path) => ui.get(`/api/phases?repoPath=${encodeURIComponent(path)}`);
  expect(await ui.get('/api/phases')).toMatchObject({
    repositories: [own, broken],
    plan: { phases: [{ name: 'Parse', steps: [{ text: 'Read dates', ticked: true }] }] },
  });
  expect((await phases(broken)).problem).toContain('PHASES.md');
  expect((await phases(other)).code).toBe('not_found');
});
