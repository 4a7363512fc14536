import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROJECT, sandbox, until } from '../support/index.ts';
import { released, taskSetup } from '../support/tasks.ts';
import { suites } from './support.ts';

const PLAN = `## Phase 1: Dough
- [ ] Add flour

## Phase 2: Oven
- [ ] Light it

**Done criteria** (by hand):
- [ ] It is hot

## Phase 3: Shop
- [ ] Open up
`;

/** A suite that writes one file, and passes once another is there. */
const HOLD = `fs.writeFileSync(process.argv[1], ''); setInterval(() => fs.existsSync(process.argv[2]) && process.exit(), 20)`;

test('a plan runs to its failing step, and after one reply to its end, through a killed supervisor', async () => {
  const box = sandbox();
  // The gate of phase 1 holds until it is let go, and so keeps the supervisor that has landed the step.
  const [entered, go] = [join(box.root, 'entered'), join(box.root, 'go')];
  const cold = { write: { 'fire.txt': 'cold' } };
  const { repo } = taskSetup(box, {
    work: [
      { write: { 'flour.txt': 'rye' } },
      { write: { 'salt.txt': 'fine' } },
      cold,
      cold,
      cold,
      { write: { 'fire.txt': 'lit' } },
      { write: { 'shop.txt': 'open' } },
    ],
    files: {
      'PHASES.md': PLAN.replace('[ ] It is hot', '[x] It is hot'),
      'sentinel.yml': 'validators: {1: slow}',
      ...suites({
        default: [
          process.execPath,
          '-e',
          `process.exit(+(fs.existsSync('fire.txt') && fs.readFileSync('fire.txt') == 'cold'))`,
        ],
        slow: [process.execPath, '-e', HOLD, entered, go],
      }),
    },
  });
  const { store } = box.runtime();
  const cli = async (...args) => JSON.parse((await box.cli([...args, '--json'], { cwd: repo })).stdout);
  const read = () => readFileSync(join(repo, 'PHASES.md'), 'utf8');
  // Only the ledger and the plan are watched: a call of ours would wake the scheduler.
  const taskWith = (status) => until(async () => (await store.list({ kinds: ['task'], statuses: [status] }))[0]);

  const { jobs_created, run } = await cli('phases', 'run', '--all', '--land');
  expect([jobs_created.length, run]).toMatchObject([1, { state: 'working', lands: true }]);
  await until(() => existsSync(entered));
  const aside = (await box.cli(['delegate', 'Add salt', '--land'], { cwd: repo })).stdout;
  await until(async () => (await store.get(aside)).status === 'LANDED');
  process.kill((await store.get(jobs_created[0])).supervision.owner.pid, 'SIGKILL');
  writeFileSync(go, '');

  const failing = await taskWith('NEEDS_REVIEW');
  expect(failing).toMatchObject({ title: 'Light it', reason: 'checks_failed' });
  const stopped = await cli('phases', 'status');
  expect(stopped.phases.map(({ status }) => status)).toEqual(['completed', 'active', 'unknown']);
  expect(stopped.run).toMatchObject({ state: 'needs_you', message: expect.stringContaining(failing.id) });

  await cli('reply', failing.id, 'Use a match');
  await until(() => /Shop\n\*\*Status\*\*: completed/.test(read()));
  const tasks = (await store.list({ kinds: ['task'] })).reverse();
  expect(tasks.map(({ title, status }) => `${title} ${status}`)).toEqual([
    'Add flour LANDED',
    'Add salt LANDED',
    'Light it LANDED',
    'Open up LANDED',
  ]);
  tasks.splice(1, 1);
  for (const { id, title } of tasks) expect(read()).toContain(`- [x] ${title} (${id})\n`);
  expect(read().match(/\*\*Validated\*\*: \w+/g)).toHaveLength(3);
  await released(box, tasks[2].id);
  expect((await cli('phases', 'status')).run.state).toBe('finished');

  await cli('undo', tasks[2].id);
  await until(() => read().endsWith('Shop\n**Status**: active\n- [ ] Open up\n'));
  expect(existsSync(join(repo, 'shop.txt'))).toBe(false);
}, 400_000);

test('a run waits for a criterion, goes on at its tick, and takes no step that it was not shown', async () => {
  const box = sandbox();
  const heard = join(box.root, 'heard');
  const { repo } = taskSetup(box, {
    files: { 'PHASES.md': PLAN.replace(/\[ \] (Add|Light)/g, '[x] $1') },
    profile: { notify: [process.execPath, join(PROJECT, 'test/fakes/listener.mjs'), heard, 'listens'] },
  });
  const digest = async () => (await box.cli(['digest'])).stdout;
  const { call, fail } = await box.connect('overseer');
  const runOf = async () => (await call('status', { repo })).run;
  await fail('run_phase', { repo, phase: 3, land: true, worker: 'nobody' });
  expect(await runOf()).toBeUndefined();
  expect((await call('run_phase', { repo, all: true })).run).toMatchObject({
    state: 'needs_you',
    message: expect.stringContaining('done criterion "It is hot"'),
  });
  expect(await digest()).toMatch(
    /A plan needs you {2}dev-triangle phases --repo .*PHASES.md.*\n.*2 \(Oven\) cannot be/,
  );
  const plan = join(repo, 'PHASES.md');
  writeFileSync(plan, `${readFileSync(plan, 'utf8')}- [ ] Empty the till\n`);
  await call('update_phases', { repo, modifications: [{ operation: 'tick', phase_id: 2, step: 'It is hot' }] });
  await until(() => /Oven\n\*\*Status\*\*: completed/.test(readFileSync(plan, 'utf8')));
  await until(async () => (await runOf()).message.includes('Step 2 of 3 (Shop) is new'));
  expect(await box.runtime().store.list()).toEqual([]);
  // The first stop was in the answer, so only this one is sent.
  expect(JSON.parse(await until(() => existsSync(heard) && readFileSync(heard, 'utf8')))).toMatchObject({
    event: 'needs_you',
    plan: { path: plan, needs: expect.stringContaining('is new') },
  });
  await call('run_phase', { repo, stop: true });
  expect(await runOf()).toBeUndefined();
  expect(await digest()).toContain('Nothing needs you');
});

test.skipIf(process.platform === 'win32')(
  'a planner that a tick has woken is killed in the gate, and the run finishes with no further call',
  async () => {
    const box = sandbox();
    const [entered, go] = [join(box.root, 'entered'), join(box.root, 'go')];
    const { repo } = taskSetup(box, {
      files: {
        'PHASES.md': '## Phase 1: Oven\n- [x] Light it\n\n**Done criteria**:\n- [ ] It is hot\n',
        ...suites({ default: [process.execPath, '-e', HOLD, entered, go] }),
      },
    });
    await box.cli(['phases', 'run', '--all'], { cwd: repo });
    await box.cli(['phases', 'tick', '1', '2'], { cwd: repo });
    await until(() => existsSync(entered));
    const planners = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,args='], { encoding: 'utf8' })
      .split('\n')
      .filter((line) => line.includes(`planner.cjs ${repo} `));
    expect(planners).toHaveLength(1);
    process.kill(Number.parseInt(planners[0], 10), 'SIGKILL');
    writeFileSync(go, '');
    await until(() => readFileSync(join(repo, 'PHASES.md'), 'utf8').includes('**Status**: completed'));
  },
  200_000,
);

test("a worker's tick of a criterion stops the run, until a person runs it again", async () => {
  const box = sandbox();
  const text = '## Phase 1: Oven\n**Status**: active\n- [ ] Light it\n\n**Done criteria**:\n- [ ] It is hot\n';
  const { repo } = taskSetup(box, {
    work: [{ write: { 'fire.txt': 'lit', 'PHASES.md': text.replaceAll('[ ]', '[x]') } }],
    files: { 'PHASES.md': text, ...suites({ default: [process.execPath, '-e', ''] }) },
  });
  const cli = async (...args) => JSON.parse((await box.cli([...args, '--json'], { cwd: repo })).stdout);
  const [id] = (await cli('phases', 'run', '--land')).jobs_created;
  await until(async () => (await box.runtime().store.get(id)).status === 'LANDED');
  await released(box, id);
  expect(await cli('phases', '--repo', join(repo, 'PHASES.md'))).toMatchObject({
    phases: [{ status: 'active' }],
    run: { state: 'needs_you', message: expect.stringContaining('not its step: "It is hot"') },
  });
  expect((await cli('phases', 'run', '--land')).run.state).toBe('finished');
}, 200_000);

test('a run advances a phase that shares its id with one phase and its name with another', async () => {
  const box = sandbox();
  const phase = (title) => `## Phase ${title}\n**Status**: pending\n- [x] Do it\n\n`;
  const text = ['1: Dough', '2: Oven', '1: Oven', '2: Shop'].map(phase).join('');
  const { repo } = taskSetup(box, { files: { 'PHASES.md': text, 'sentinel.yml': 'validators: {1: [], 2: []}' } });
  const { stdout } = await box.cli(['phases', 'run', '--all', '--json'], { cwd: repo });
  expect(JSON.parse(stdout)).toMatchObject({ run: { state: 'finished' } });
  expect(readFileSync(join(repo, 'PHASES.md'), 'utf8')).toBe(text.replaceAll('pending', 'completed'));
});

test('a run starts a phase whose template has a status in its name', async () => {
  const box = sandbox();
  const sentinel = 'phase_templates: {billing: {name: "Billing (planned)", steps: [Add invoices]}}';
  const { repo } = taskSetup(box, {
    work: [{ write: { 'invoices.txt': 'due' } }],
    files: { 'PHASES.md': '## Phase 1: Billing\n', 'sentinel.yml': sentinel },
  });
  const { stdout } = await box.cli(['phases', 'run', '--all', '--json'], { cwd: repo });
  expect(JSON.parse(stdout).jobs_created).toHaveLength(1);
});
