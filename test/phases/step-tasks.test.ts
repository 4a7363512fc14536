import { expect, test } from 'vitest';
import { phaseOverview } from '../../src/phases/overview.ts';
import { identify } from '../../src/system/process-table.ts';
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

test('a repository without a plan has no overview', async () => {
  const { box, root } = project();
  expect(await phaseOverview(box.runtime(), root)).toBeUndefined();
});
