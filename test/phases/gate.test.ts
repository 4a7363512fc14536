import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { LEGACY_PLAN, project, suites } from './support.ts';

const ACTIVE = '## Phase 1: Oven\n**Status**: active\n';
const failedChecks = ({ checks }) => checks.filter(({ passed }) => !passed).map(({ check_type }) => check_type);

describe('advance_phase', () => {
  test('lists every artifact that is missing; files of the plan and of dependencies match none', async () => {
    const { fail, write, call } = project({
      'PHASES.md': `${ACTIVE}### Artifacts\nThese:\n- **/*oven*\n- \`app/[id].tsx\` (the page)\n- docs/\n- ../outside.md\n`,
      'PHASE-oven.md': '# Oven\n',
      'node_modules/oven.js': '',
      '../outside.md': '',
    });
    const missing = async () => (await fail('advance_phase')).missing_items.map(({ item }) => item);
    expect(await missing()).toEqual(['**/*oven*', 'app/[id].tsx', 'docs/', '../outside.md']);
    write({ 'src/oven.ts': '', 'app/[id].tsx': '', 'docs/a.md': '' });
    expect(await missing()).toEqual(['../outside.md']);
    expect((await call('status')).phases[0].status).toBe('active');
  });

  test.each([
    ['in a table', '| Task | Done |\n|-|-|\n| Heat | [ ] |\n| Buy | [x] |\n', 5],
    ['drawn in a table', '| Task | Phase | Status |\n|-|-|-|\n| Heat | 7 | ⬜ |\n', 5],
    ['without a bullet', '\n[ ] Heat\n', 4],
    ['in a subheading', '### [ ] Heat\n', 3],
    ['after the words', '- Heat [ ]\n', 3],
    ['after a ticked one', '- [x] Gas [ ] Coal\n', 3],
    ['drawn in a list', '- ☐ Heat\n', 3],
  ])('an empty checkbox %s is no step, and holds the phase all the same', async (_where, body, line) => {
    const { call, fail } = project({ 'PHASES.md': ACTIVE + body });
    expect((await fail('advance_phase')).missing_items).toMatchObject([
      { type: 'checkbox', reason: expect.stringContaining(`PHASES.md, line ${line} `) },
    ]);
    expect(failedChecks(await call('check_compliance', { phase: 1 }))).toContain('steps');
  });

  test('a box that is quoted, explained, or the status of a phase holds nothing', async () => {
    const body =
      'Use `[ ]` or int[ ]. ~~[ ] Old~~\n\nKey: [ ] open\n\n- [ ]\n\n|Phase|Done|\n|-|-|\n|1|[ ]|\n\n### Legend\n- ⬜ open\n';
    const { call } = project({ 'PHASES.md': `## Phase 1: Oven\nStatus: [ ] active\n\n${body}` });
    expect((await call('advance_phase')).new_status).toBe('completed');
  });

  test('runs the named suites on the working tree, and records them', async () => {
    const files = {
      'PHASES.md': ACTIVE,
      'sentinel.yml': 'validators:\n  oven: [hot]\n',
      ...suites({ default: 'exit 1', hot: 'git cat-file -e HEAD:heat' }),
    };
    const { box, root, call, fail, read, write } = project(files, { git: true });
    expect((await fail('advance_phase')).missing_items).toMatchObject([
      { item: 'hot', output: expect.stringContaining('heat') },
    ]);
    write({ heat: '' });
    const { validated } = await call('advance_phase');
    expect(read()).toBe(
      `## Phase 1: Oven\n**Status**: completed\n**Validated**: hot passed on tree ${validated[0].tree.slice(0, 12)}\n`,
    );
    expect(box.git(root, 'worktree', 'list').split('\n')).toHaveLength(1);
    expect((await call('check_compliance', { strict: true })).compliant).toBe(true);
    const modifications = [{ operation: 'update', phase_id: 1, phase: { name: 'Ungated' } }];
    expect((await fail('update_phases', { modifications })).error).toContain('names validators for Oven');
  });

  test('a suite that does not exist is no pass', async () => {
    const { call, fail } = project({ 'PHASES.md': ACTIVE, 'sentinel.yml': 'validators: {1: hot}' }, { git: true });
    expect((await fail('advance_phase')).missing_items).toMatchObject([{ type: 'validator', item: 'hot' }]);
    expect(failedChecks(await call('check_compliance'))).toEqual(['validators']);
  });

  test('warns of a validator that is meant for no phase', async () => {
    const { call } = project({ 'PHASES.md': '## Phase 1: Oven\n', 'sentinel.yml': 'validators: {ovn: hot}' });
    expect((await call('advance_phase')).warning).toContain('validators.ovn');
  });

  test('a verify.json that git ignores does not open the gate', async () => {
    const { fail, write } = project({ 'PHASES.md': ACTIVE, '.gitignore': '.dev-triangle/\n' }, { git: true });
    write(suites({ default: 'exit 1' }));
    expect(await fail('advance_phase')).toMatchObject({
      code: 'invalid_suite',
      error: expect.stringContaining('ignores'),
    });
  });

  test('a pass does not count for a tree that changed while the suite ran', async () => {
    const { box, root, fail, write } = project({ 'PHASES.md': ACTIVE }, { git: true });
    // The suite stands in for the user's editor, so it has to reach their checkout.
    box.profile({ sandbox: false });
    write(suites({ default: `echo late > "${join(root, 'late.txt')}"` }));
    expect(await fail('advance_phase')).toMatchObject({
      code: 'tree_changed',
      error: expect.stringContaining('late.txt'),
    });
  });

  test.each([
    ['a section', `${ACTIVE}- [ ] heat\n`],
    ['a list item', '- [~] Phase 1: Oven\n  - [ ] heat\n'],
    ['a row', '|Phase|Status|\n|-|-|\n|Oven|active|\n'],
    ['JSON', '{"phases": [{"name": "Oven", "status": "active"}]}'],
  ])('force needs a reason, which %s records', async (_style, text) => {
    const { call, fail, read, modify } = project({ 'PHASES.md': text, 'PHASE-oven.md': '# Oven\n' });
    expect((await fail('advance_phase', { force: true, reason: ' ' })).code).toBe('invalid_arguments');
    await call('advance_phase', { force: true, reason: 'We bought one' });
    expect((await call('status')).phases).toMatchObject([
      { status: 'completed', forced: expect.stringMatching(/^We bought one/) },
    ]);
    expect(read()).not.toContain('[x] heat');
    expect((await call('check_compliance')).compliant).toBe(true);
    expect(failedChecks(await call('check_compliance', { strict: true }))).toContain('evidence');
    expect((await fail('advance_phase', { phase: 'oven' })).code).toBe('phase_completed');
    await modify({ operation: 'update', phase_id: 'oven', phase: { status: 'active' } });
    expect(read()).not.toContain('We bought one');
  });
});

describe('check_compliance', () => {
  test('finds a phase that was marked completed by hand', async () => {
    const { call } = project(
      {
        'PHASES.md': '## Phase 1: Big Oven ✅\n- [ ] heat\n### Artifacts\n- oven.ts\n',
        'sentinel.yml':
          'validators: {1: default}\nconventions: {naming: {phase_names: kebab-case}}\ncoding_standards: {general: {use_tabs: no}}',
        'a.js': '\tx\n',
        ...suites({ default: 'exit 0' }),
      },
      { git: true },
    );
    expect(failedChecks(await call('check_compliance'))).toEqual([
      'naming',
      'steps',
      'artifacts',
      'evidence',
      'coding_standards',
    ]);
  });

  test('holds a phase that is named to what a completed one needs', async () => {
    const { call } = project({ 'PHASES.md': `${ACTIVE}- [ ] heat\n` });
    expect(failedChecks(await call('check_compliance'))).toEqual([]);
    expect(failedChecks(await call('check_compliance', { phase_id: 1 }))).toEqual(['steps']);
  });

  test('a repository without a plan is not compliant', async () => {
    expect(failedChecks(await project().call('check_compliance'))).toEqual(['plan']);
  });
});

describe('sync_docs', () => {
  test('brings the files into agreement, once', async () => {
    const { call, read, write } = project({ ...LEGACY_PLAN, 'README.md': '# Mine\r\n' });
    expect(failedChecks(await call('check_compliance'))).toEqual(['plan', 'phase_files']);
    const { changes } = await call('sync_docs', { options: { dry_run: true } });
    expect(changes).toContainEqual({
      file: 'PHASE-03.md',
      change_type: 'created',
      description: 'The phase had no file.',
    });
    expect(read('README.md')).toBe('# Mine\r\n');
    expect((await call('sync_docs')).changes).toEqual(changes);
    expect(read()).toContain('- [x] It rises');
    expect(read('PHASE-01.md')).toMatch(/Status\*\*: completed.*\[x\] Phase completed/s);
    expect(read('README.md')).toMatch(/^# Mine\r\n.*\| \[03\. shop\]\(PHASE-03.md\) \| pending \| {2}\|\r\n/s);
    expect(failedChecks(await call('check_compliance'))).toEqual([]);
    expect((await call('sync_docs')).changes).toEqual([]);

    const readme = `${read('README.md')}More of mine`;
    write({ 'README.md': readme });
    await call('run_phase', { phase: 'shop' });
    await call('sync_docs');
    expect(read('README.md')).toBe(readme.replace('pending', 'active'));
  });

  test('refuses a README whose section has no end', async () => {
    const { fail } = project({ 'PHASES.md': ACTIVE, 'README.md': 'Hi\n<!-- overseer:phases:start -->\nMine\n' });
    expect(await fail('sync_docs')).toMatchObject({ file: 'README.md', line: 2 });
  });
});
