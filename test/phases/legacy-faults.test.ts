// What Overseer MCP 1.0 got wrong, called with its own arguments.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LEGACY_PLAN, project, suites } from './support.ts';

const withoutTimes = (text) => text.replace(/^.*\*\*(Updated|Started|Completed)\*\*.*\n/gm, '');
const tickAll = ({ read, write }) => write({ 'PHASE-02.md': read('PHASE-02.md').replaceAll('[ ]', '[x]') });

test('starting, advancing and updating keep the prose, the ticks and the name of the project', async () => {
  const repo = project({ ...LEGACY_PLAN, 'src/oven.ts': '' });
  tickAll(repo);
  await repo.call('advance_phase', { expected_current_phase: '02' });
  await repo.call('run_phase', { phase_id: '03' });
  await repo.modify({ operation: 'update', phase_id: '03', phase: { description: 'Selling rolls' } });
  const expected = LEGACY_PLAN['PHASES.md']
    .replace('in_progress', 'locked')
    .replace('pending', 'active')
    .replace('Selling', 'Selling rolls');
  expect(withoutTimes(repo.read())).toBe(withoutTimes(expected));
});

test('plan_project without overwrite_existing overwrites nothing', async () => {
  const { call, read } = project(LEGACY_PLAN);
  const phases = [{ id: '01', name: 'dough', description: 'Other' }];
  await call('plan_project', { project_name: 'Other', overwrite_existing: false, phases });
  for (const [file, text] of Object.entries(LEGACY_PLAN)) expect(read(file)).toBe(text);
});

test('run_phase makes no placeholder and ticks nothing, and completing a phase runs its tests', async () => {
  const repo = project({ ...LEGACY_PLAN, ...suites({ default: 'exit 1' }) }, { git: true });
  for (const aggression_level of ['normal', 'bossmode']) {
    const result = await repo.call('run_phase', { phase_id: '02', aggression_level });
    expect(result).toMatchObject({ completed_tasks: [], changed_files: [], status: 'in_progress' });
  }
  tickAll(repo);
  const advance = async () => (await repo.fail('advance_phase', { expected_current_phase: '02' })).missing_items;
  expect(await advance()).toMatchObject([{ type: 'artifact', item: 'src/oven.ts' }]);
  repo.write({ 'src/oven.ts': '' });
  expect(await advance()).toMatchObject([{ type: 'validator', item: 'default' }]);
});

test("run_phase leaves a person's tick", async () => {
  const ticked = LEGACY_PLAN['PHASE-02.md'].replace('[ ] Works', '[x] Works');
  const { call, read } = project({ ...LEGACY_PLAN, 'PHASE-02.md': ticked });
  const { completed_tasks } = await call('run_phase', { phase_id: '02' });
  expect(completed_tasks).toMatchObject([
    { task: 'Works with Node.js', type: 'deliverable', evidence: 'ticked by hand' },
  ]);
  expect(read('PHASE-02.md')).toBe(ticked);
});

test('deliverables become no files, inside the repository or outside', async () => {
  const { box, call, files } = project();
  const deliverables = ['package.json', 'App.tsx', 'Runs on Node.js', '../x.md'];
  await call('plan_project', { phases: [{ id: '01', name: 'ship', deliverables }] });
  expect((await call('run_phase', { phase_id: '01' })).artifacts).toEqual(['package.json', 'App.tsx', '../x.md']);
  expect(files()).toEqual(['PHASE-ship.md', 'PHASES.md']);
  expect(existsSync(join(box.root, 'x.md'))).toBe(false);
});

test.each([
  ['[X] on the first item', '- [X] a\n- [ ] b\n- [ ] c\n'],
  ['a sentence above the list', 'All of these must hold:\n\n- [x] a\n- [ ] b\n- [ ] c\n'],
  ['CRLF', '- [x] a\r\n- [ ] b\r\n- [ ] c\r\n'],
])('%s hides no open item from the gate', async (_what, list) => {
  const { fail } = project({
    ...LEGACY_PLAN,
    'PHASES.md': '### 02. oven\n**Status**: in_progress\n',
    'PHASE-02.md': `## Done Criteria\n\n${list}`,
  });
  expect((await fail('advance_phase', { expected_current_phase: '02' })).missing_items).toMatchObject([
    { type: 'done_criterion', item: 'b' },
    { type: 'done_criterion', item: 'c' },
  ]);
});

test('after an advance, status and the phase file show the phase as completed', async () => {
  const repo = project({ ...LEGACY_PLAN, 'src/oven.ts': '' });
  tickAll(repo);
  expect((await repo.call('advance_phase', { expected_current_phase: '02' })).next_phase).toMatchObject({ id: '03' });
  const { current_phase, phases, problems } = await repo.call('status');
  expect([current_phase, phases[1].status]).toEqual(['03', 'completed']);
  expect(problems.map(({ file }) => file)).not.toContain('PHASE-02.md');
});

test('a phase cannot finish before an earlier one starts, and an id that is no number is kept', async () => {
  const { call, fail, phases } = project();
  await call('plan_project', { phases: [{ id: '01', name: 'a' }, { id: 'beta', name: 'b' }, { name: 'c' }] });
  await call('run_phase', { phase_id: 'beta' });
  expect((await fail('advance_phase', { expected_current_phase: 'beta' })).missing_items).toMatchObject([
    { type: 'phase', item: '01 (a)' },
  ]);
  expect(await phases()).toEqual(['01|a|pending', 'beta|b|active', '2|c|pending']);
});

test('"In Progress" and "**Status:** completed" are read for what they say', async () => {
  const { phases } = project({ 'PHASES.md': '### 01. a\n**Status:** completed\n### 02. b\n**Status**: In Progress\n' });
  expect(await phases()).toEqual(['01|a|completed', '02|b|active']);
});

test('update_phases keeps the phase files current, and sync_docs keeps the title', async () => {
  const { call, modify, read, files } = project(LEGACY_PLAN);
  await modify(
    { operation: 'add', phase: { id: '04', name: 'van', done_criteria: ['It starts'] } },
    { operation: 'update', phase_id: '02', phase: { description: 'Hot', done_criteria: ['It is hot'] } },
    { operation: 'remove', phase_id: '01' },
  );
  expect(files()).toEqual(['PHASE-02.md', 'PHASE-04.md', 'PHASES.md']);
  expect(read('PHASE-02.md')).toMatch(/Description\n\nHot\n.*Done Criteria\n\n- \[ \] It is hot\n\n+## Progress/s);
  expect(read()).not.toContain('are green');
  await call('sync_docs');
  expect(read()).toMatch(/^# Project Phases: Corner Bakery\n/);
  expect(files().map(read).join()).not.toMatch(/\{\w+\}/);
});

test('template names and the JSON index work', async () => {
  const { call, read, write, phases } = project();
  await call('plan_project', { phases: ['planning'] });
  expect(read('PHASE-planning.md')).toMatch(/^# Planning\n.*## Steps\n\n1\. \[ \] .*\*Template: planning\*\n$/s);
  write({ 'PHASES.md': { project_name: 'x', phases: [{ name: 'planning', status: 'active' }] } });
  expect(await phases()).toEqual(['null|planning|active']);
});

test('the other tools do their work, and the summary is kept', async () => {
  const code = `process.env.API_TOKEN; // ${'long '.repeat(30)}\n`;
  const { call, read, write } = project({ 'a.js': code, ...suites({ default: 'node a.js' }) });
  await call('plan_project', { project_summary: 'Bread for all', phases: [{ name: 'a', steps: ['b'] }] });
  expect(read()).toContain('Bread for all');
  expect((await call('env_map')).env_map).toMatchObject([{ name: 'API_TOKEN' }]);
  expect(read((await call('generate_ci', { ci_type: 'jenkins' })).files_created[0])).toContain('node a.js');
  expect(read((await call('secrets_template')).files_created[0])).toContain('API_TOKEN=\n');
  expect((await call('lint_repo')).issues).toMatchObject([{ file: 'a.js', line: 1 }]);
  write({ 'PHASES.md': read().replace('pending', 'completed') });
  expect((await call('check_compliance', { strict: false })).compliant).toBe(false);
});
