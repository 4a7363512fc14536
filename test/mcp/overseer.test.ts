import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { identify, isAlive } from '../../src/system/process-table.ts';
import { suites } from '../phases/support.ts';
import { sandbox, until, writeFiles } from '../support/index.ts';
import { settled, taskSetup } from '../support/tasks.ts';

test('a phase is delegated, landed, ticked and completed; the next is refused while its suite fails', async () => {
  const box = sandbox();
  const { repo } = taskSetup(box, {
    work: [{ write: { 'flour.txt': 'rye' } }, { write: { 'water.txt': 'warm', 'tap.js': 'process.env.TAP' } }],
    files: {
      ...suites({ default: 'git cat-file -e HEAD:flour.txt', hot: 'git cat-file -e HEAD:fire.txt' }),
      'sentinel.yml': 'phase_templates:\n  oven:\n    validators: [hot]\n',
    },
  });
  const [overseer, control] = await Promise.all([box.connect('overseer'), box.connect()]);
  const read = (file) => readFileSync(join(repo, file), 'utf8');
  const dough = { name: 'dough', steps: ['Add flour', 'Add water'], artifacts: ['water.txt'] };
  await overseer.call('plan_project', { repo, phases: [dough, 'oven', 'documentation'] });

  const run = () => overseer.call('run_phase', { repo, phase: 'dough', delegate: true });
  const [{ pending_tasks }] = await Promise.all([run(), run()]);
  const ids = pending_tasks.map(({ job_id }) => job_id);
  expect(await box.runtime().store.list({ kinds: ['task'] })).toHaveLength(2);
  expect((await overseer.fail('advance_phase', { repo, phase: 'dough' })).missing_items).toHaveLength(3);
  const untouched = read('PHASE-dough.md');
  for (const jobId of ids) {
    expect((await settled(control, jobId)).status).toBe('VERIFIED');
    expect((await control.call('task_land', { jobId })).job.status).toBe('LANDED');
  }
  expect(read('PHASE-dough.md')).toBe(untouched);

  expect((await overseer.call('overseer.status', { repo_root: repo })).phases[0].steps).toEqual({ done: 2, total: 2 });
  expect(read('PHASE-dough.md')).toContain(`1. [x] Add flour (${ids[0]})\n2. [x] Add water (${ids[1]})\n`);
  expect((await overseer.call('env_map', { repo })).env_map).toMatchObject([{ name: 'TAP', phases: ['dough'] }]);
  expect(await overseer.call('advance_phase', { repo, phase: 'dough' })).toMatchObject({
    success: true,
    new_status: 'completed',
    validated: [{ suite: 'default' }],
  });

  expect((await overseer.call('advance_phase', { repo, phase: 'oven' })).new_status).toBe('active');
  expect(await overseer.fail('advance_phase', { repo, phase: 'oven' })).toMatchObject({
    success: false,
    error: expect.stringContaining('validator "hot"'),
    missing_items: [{ type: 'validator', item: 'hot' }],
  });
  writeFiles(repo, { 'fire.txt': 'lit' });
  await overseer.call('advance_phase', { repo, phase: 'oven' });
  expect((await overseer.call('status', { repo })).phases).toMatchObject([
    { id: '1', name: 'dough', status: 'completed' },
    { id: '2', name: 'oven', status: 'completed' },
    { id: '3', name: 'documentation', status: 'pending' },
  ]);
});

test('the twelve tools are listed without a prefix, and a repository is found by ~ and by base_path', async () => {
  const box = sandbox();
  writeFiles(box.root, { 'config/sentinel.yml': 'environments: {development: {base_path: ~/code}}' });
  const { client, call, fail } = await box.connect('overseer');
  expect(
    (await client.listTools()).tools
      .map(({ name }) => name)
      .sort()
      .join(' '),
  ).toBe(
    'advance_phase check_compliance env_map generate_ci infer_phases lint_repo plan_project run_phase secrets_template status sync_docs update_phases',
  );
  await call('overseer.plan_project', { repo_root: '~/code/bakery', phases: ['planning'] });
  expect(readdirSync(join(box.userHome, 'code/bakery')).sort()).toEqual(['PHASE-planning.md', 'PHASES.md']);
  expect((await call('status', { repo: 'bakery' })).summary.total).toBe(1);
  expect(await fail('status', { repo: 'none' })).toMatchObject({ success: false, code: 'invalid_path' });
});

test.each([
  ['cancels the call', ({ abort }) => abort.abort()],
  ['kills the server', ({ pid }) => process.kill(pid, 'SIGKILL')],
])('a validator leaves nothing behind when the client %s', async (_how, leave) => {
  const box = sandbox();
  // So that the validator can leave its pid here, and that is the pid which this process sees.
  box.profile({ sandbox: false });
  const pidFile = join(box.root, 'pid');
  const script = 'fs.writeFileSync(process.argv[1], String(process.pid)); setInterval(() => {}, 1000)';
  const plan = '## Phase 1: Oven\nStatus: active\n';
  const repo = box.repo({ 'PHASES.md': plan, ...suites({ default: [process.execPath, '-e', script, pidFile] }) });
  const { raw, pid } = await box.connect('overseer');
  const abort = new AbortController();
  const advancing = raw('advance_phase', { repo }, { signal: abort.signal }).catch(() => {});
  const validator = await identify(await until(() => existsSync(pidFile) && Number(readFileSync(pidFile, 'utf8'))));
  leave({ abort, pid });
  await advancing;
  await until(() => readdirSync(join(box.home, 'worktrees')).length === 0);
  expect(await isAlive(validator)).toBe(false);
  expect(box.git(repo, 'worktree', 'list').split('\n')).toHaveLength(1);
  expect(readFileSync(join(repo, 'PHASES.md'), 'utf8')).toBe(plan);
});
