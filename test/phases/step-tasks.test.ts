import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readRun } from '../../src/jobs/plan-runs.ts';
import { phaseOverview } from '../../src/phases/overview.ts';
import { identify } from '../../src/system/process-table.ts';
import { until } from '../support/index.ts';
import { FORCED } from '../support/records.ts';
import { taskSetup } from '../support/tasks.ts';
import { ROADMAP, TASKS } from './plans.ts';
import { project } from './support.ts';

const PLAN = '## Phase 1: Oven\n- [x] buy\n- [ ] heat\n- [ ] heat\n### Done criteria\n- [ ] A person tasted it\n';

/** Two tasks that wait behind a job which holds the only slot, so that the test decides how each ends. */
async function delegated(plan = PLAN, request = { delegate: true }) {
  const repo = project(
    { 'PHASES.md': plan, 'sentinel.yml': 'coding_standards: {languages: {go: {style_guide: uber}}}' },
    { git: true },
  );
  const { box, root, call } = repo;
  taskSetup(box, { name: 'other', profile: { maxParallel: 1 } });
  const { store } = box.runtime();
  const supervision = { maxParallel: 1, environment: {}, keys: [], owner: await identify(process.pid) };
  await store.create({ id: 'busy', kind: 'handoff', provider: 'x', title: '', status: 'RUNNING', supervision });
  const { jobs_created: ids, warning, pending_tasks: pending } = await call('run_phase', request);
  const end = (id, status) => {
    if (status === 'LANDED') box.git(root, 'commit', '--allow-empty', `--message=Heat\n\nDev-Triangle-Job: ${id}`);
    return store.update(id, () => ({ status, supervision: undefined, ...FORCED }));
  };
  return { ...repo, store, ids, end, warning, pending };
}

test('open steps become tasks in order, once, and a done criterion becomes none', async () => {
  const { call, fail, store, ids, warning, pending } = await delegated();
  expect(pending.map(({ action_taken }) => action_taken)).toEqual(['delegated', 'delegated', 'none']);
  expect(warning).toContain('suite');
  expect(warning).not.toContain('uncommitted');
  const [first, second] = await store.getMany(ids);
  expect([ids.length, first.after, second.after]).toEqual([2, [], [first.id]]);
  expect(first.goal).toMatch(/^heat\n.*step 2 of 4.*A person tasted it.*go: uber/s);
  expect((await call('run_phase', { delegate: true, retry: true })).jobs_created).toEqual([]);
  expect((await fail('update_phases', { modifications: [{ operation: 'remove', phase_id: 1 }] })).code).toBe(
    'phase_busy',
  );
});

test('only a landed task ticks its step, and a box that a person empties stays empty', async () => {
  const { box, root, call, read, write, ids, end } = await delegated();
  await end(ids[1], 'VERIFIED');
  await end(ids[0], 'LANDED');
  const before = read();
  expect((await phaseOverview(box.runtime(), root)).phases[0].steps.slice(1, 3)).toEqual([
    { text: 'heat', ticked: true, task: { id: ids[0], status: 'LANDED' } },
    { text: 'heat', ticked: false, task: { id: ids[1], status: 'VERIFIED' } },
  ]);
  expect(read()).toBe(before);
  await call('status');
  expect(read()).toBe(before.replace('[ ] heat', `[x] heat (${ids[0]})`));

  write({
    'PHASES.md': before.replace('[ ] heat', `[ ] heat (${ids[0]})`).replace('[ ] heat\n', `[x] heat (${ids[1]})\n`),
  });
  expect((await call('status')).changes).toEqual([]);
  expect(JSON.stringify(await call('check_compliance'))).toContain(`${ids[1]}, which is VERIFIED`);
});

test('a landed task ticks only on a branch that holds it, and never a second step in the same words', async () => {
  const { box, root, call, fail, read, write, ids, end } = await delegated();
  await end(ids[0], 'LANDED');
  const before = read();
  box.git(root, 'switch', '--create', 'other', 'HEAD~');
  expect((await call('run_phase')).message).toContain('does not hold that commit');
  expect((await fail('advance_phase')).missing_items[0].reason).toContain('does not hold that commit');
  expect(read()).toBe(before);

  box.git(root, 'cherry-pick', '--allow-empty', '-x', 'main');
  await call('status');
  const ticked = `- [x] heat (${ids[0]})\n`;
  expect(read()).toContain(`${ticked}- [ ] heat\n`);
  for (const steps of ['- [ ] heat\n', `- [ ] heat\n${ticked}`, `- [ ] heat\n${ticked}- [ ] heat\n`]) {
    write({ 'PHASES.md': before.replace('- [ ] heat\n- [ ] heat\n', steps) });
    expect((await call('status')).changes).toEqual([]);
  }
});

test('a step whose task was cancelled gets another only on retry, and so do those behind it', async () => {
  const { call, store, ids, end, write } = await delegated();
  await end(ids[0], 'CANCELLED');
  expect(await call('run_phase', { delegate: true })).toMatchObject({
    jobs_created: [],
    message: expect.stringContaining('retry'),
  });
  write({ 'new/draft.txt': '' });
  const { jobs_created, warning } = await call('run_phase', { retry: true });
  expect(warning).toContain('uncommitted');
  expect((await store.getMany(jobs_created)).map(({ after }) => after)).toEqual([[], [jobs_created[0]]]);
});

test.each([
  ["spec-kit's marks", TASKS, [[], [], [0, 1], [0, 1], [0, 1, 2], [2, 3, 4]]],
  ["GSD's waves", ROADMAP, [[], [], [0, 1]]],
])('%s let tasks run side by side', async (_what, plan, awaited) => {
  const { store, ids } = await delegated(plan, { all: true, land: true });
  const tasks = await store.getMany(ids);
  expect(tasks.map(({ after }) => after.map((id) => ids.indexOf(id)))).toEqual(awaited);
  expect(tasks.every(({ land }) => land === 'auto')).toBe(true);
});

test('an undo takes the tick away, a run does not bring the step back, and undoing the undo does', async () => {
  const { call, read, store, ids, end } = await delegated();
  const before = read();
  const undo = async (id, undone) => {
    await store.create({ ...(await store.get(ids[1])), id, requestKey: `undo:${undone}` });
    await end(id, 'LANDED');
  };
  await end(ids[0], 'LANDED');
  await call('status');
  const ticked = read();
  await undo('task-0000000001', ids[0]);
  expect(await call('run_phase', { all: true })).toMatchObject({
    jobs_created: [],
    run: { state: 'needs_you', message: expect.stringContaining('was undone by task-0000000001') },
  });
  expect(read()).toBe(before);
  await call('run_phase', { stop: true });
  await undo('task-0000000002', 'task-0000000001');
  await call('status');
  expect(read()).toBe(ticked);
});

const THREE = '## Phase 1: Oven\n- [ ] buy\n- [ ] heet\n- [ ] bake\n';
const RUN = { all: true, land: true };
const outline = async (store) => {
  const tasks = await store.getMany((await store.list({ kinds: ['task'] })).map(({ id }) => id).reverse());
  const place = (id) => tasks.findIndex((task) => task.id === id);
  return tasks.map(({ title, status, supervision }) =>
    [title, status, ...(supervision?.after ?? []).map(place)].join(' '),
  );
};

test('in a run, a tick by hand cancels the task of that step alone, and an empty box brings one back', async () => {
  const { call, modify, read, write, store, ids } = await delegated(THREE, RUN);
  const before = read();
  await modify({ operation: 'tick', phase_id: 1, step: 'heet' });
  await until(async () => (await store.get(ids[1])).status === 'CANCELLED');
  expect(await outline(store)).toEqual(['buy QUEUED', 'heet CANCELLED', 'bake QUEUED 0']);
  expect(await store.getMany(ids.slice(1))).toMatchObject([
    { detail: 'Its step was ticked by hand.' },
    { after: [ids[0]] },
  ]);
  expect((await call('status')).run.state).toBe('working');

  write({ 'PHASES.md': before });
  await call('status');
  await until(async () => (await outline(store))[3] === 'heet QUEUED 0');
});

test('a tick by hand leaves a verified task to the person, and the run waits for them', async () => {
  const { call, read, write, ids, end } = await delegated(THREE, { all: true });
  await end(ids[0], 'VERIFIED');
  write({ 'PHASES.md': read().replace('[ ] buy', '[x] buy') });
  expect(await call('run_phase', { all: true })).toMatchObject({
    run: { state: 'needs_you', message: expect.stringContaining(`${ids[0]} is ticked, but that has not landed`) },
  });
  await end(ids[0], 'LANDED');
  expect((await call('status')).run.state).toBe('working');
});

test('in a run, the old words of a step are not carried out, nor what waits for them', async () => {
  const { box, root, call, read, write, store } = await delegated(THREE, RUN);
  write({ 'PHASES.md': read().replace('heet', 'heat') });
  await call('status');
  await until(async () => (await readRun(box.runtime().paths, root)).needs);
  expect((await call('status')).run.message).toContain('Step 2 of 1 (Oven) is new or reworded');
  const withdrawn = ['buy QUEUED', 'heet CANCELLED', 'bake CANCELLED'];
  expect(await outline(store)).toEqual(withdrawn);
  await call('run_phase', RUN);
  expect(await outline(store)).toEqual([...withdrawn, 'heat QUEUED 0', 'bake QUEUED 3']);
});

test('delegating again replaces the task of a reworded step, but not from another branch or plan', async () => {
  const { box, root, call, read, write, store, ids } = await delegated(THREE);
  write({ 'other.md': '## Phase 1: Oven 🚧\n- [x] buy\n' });
  await call('run_phase', { repo: join(root, 'other.md'), delegate: true });
  const reworded = read().replace('bake', 'bake rye');
  box.git(root, 'switch', '--create', 'other');
  write({ 'PHASES.md': reworded.replace('- [ ] bake rye\n', '') });
  await call('run_phase', { delegate: true });
  expect(await outline(store)).toEqual(['buy QUEUED', 'heet QUEUED 0', 'bake QUEUED 1']);

  box.git(root, 'switch', 'main');
  write({ 'PHASES.md': reworded });
  expect((await call('run_phase', { delegate: true })).warning).toContain(`cancelled: ${ids[2]}.`);
  expect((await outline(store)).slice(2)).toEqual(['bake CANCELLED', 'bake rye QUEUED 1']);
});

test('a repository without a plan has no overview', async () => {
  const { box, root } = project();
  expect(await phaseOverview(box.runtime(), root)).toBeUndefined();
});
