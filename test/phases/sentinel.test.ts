import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../support/index.ts';
import { project } from './support.ts';

const TEMPLATES = `phase_templates:
  wood_oven:
    name: Wood oven
    steps: [Stack bricks, 1.10]
    artifacts: oven/**
`;

test('templates add to ours, and conventions name and place the files', async () => {
  const conventions = `conventions:
  phase_files: {pattern: "{id}-{name}.md", location: docs/plan}
  phases_index: {file: ROADMAP.md, location: docs}
  naming: {phase_names: kebab-case, branch_names: "phase/{name}"}`;
  const { box, root, call, fail, read } = project({ 'config/sentinel.yml': TEMPLATES + conventions }, { git: true });
  const { files_written } = await call('plan_project', { phases: ['wood_oven', 'testing'] });
  expect(files_written).toEqual(['docs/ROADMAP.md', 'docs/plan/1-wood-oven.md', 'docs/plan/2-testing.md']);
  expect(read('docs/plan/1-wood-oven.md')).toMatch(/^# Wood oven.*2\. \[ \] 1\.10\n/s);
  expect(await call('run_phase', { phase: 'wood_oven' })).toMatchObject({
    branch: 'phase/wood-oven',
    artifacts: ['oven/**'],
  });
  expect((await fail('plan_project', { phases: [{ name: 'Big Oven' }] })).error).toContain('Use big-oven');
  expect((await fail('plan_project', { phases: ['gas'] })).error).toMatch(/no template gas.*wood_oven/);
  box.git(root, 'switch', '--create', 'phase/gas');
  expect(JSON.stringify(await call('check_compliance'))).toContain('The branch phase/gas');
});

test("a phase that is only a name in the index is held to the project's template", async () => {
  const { fail } = project({
    'sentinel.yml': TEMPLATES,
    'PHASES.json': { phases: [{ name: 'wood_oven', status: 'active' }] },
  });
  expect((await fail('advance_phase')).missing_items.map(({ item }) => item)).toEqual([
    'Stack bricks',
    '1.10',
    'oven/**',
  ]);
});

test.each([
  ['tabs', TEMPLATES.replaceAll('  ', '\t')],
  ['no-break spaces', TEMPLATES.replaceAll(' ', '\u00a0')],
  ['a fence around it', `\`\`\`yaml\n${TEMPLATES}\`\`\`\n`],
])('a file with %s reads like a clean one', async (_what, text) => {
  const { call, read } = project({ 'sentinel.yml': text });
  await call('plan_project');
  expect(read('PHASE-wood_oven.md')).toContain('1. [ ] Stack bricks');
});

test('the root comes before config/', async () => {
  const { call } = project({ 'sentinel.yml': TEMPLATES, 'config/sentinel.yml': 'not: [valid' });
  expect((await call('plan_project')).phases).toMatchObject([{ name: 'wood_oven' }]);
});

const ENVIRONMENTS = `environments:
  development: {auto_commit: false, verbose_logging: Yes, colour: red}
  production: {Auto-Commit: true, verbose_logging: off}`;

test('development is the default environment, and a key without effect is named', async () => {
  const { box, call } = project({ 'sentinel.yml': ENVIRONMENTS }, { git: true });
  expect((await call('plan_project')).commit).toBeUndefined();
  expect((await call('status')).warnings).toEqual([expect.stringContaining('environments.development.colour')]);
  const log = join(box.home, 'logs/dev-triangle.log');
  await until(() => existsSync(log) && readFileSync(log, 'utf8').includes('Read the plan'));
  expect(readFileSync(log, 'utf8')).toContain('PHASE-planning.md');
});

test("auto_commit commits the plan's files, and nothing else that is staged", async () => {
  const { box, root, call, modify, write } = project(
    { 'sentinel.yml': ENVIRONMENTS },
    { git: true, env: { OVERSEER_ENV: 'production' } },
  );
  box.git(root, 'config', 'user.name', 'Test');
  box.git(root, 'config', 'user.email', 'test@example.com');
  write({ 'mine.txt': 'x' });
  box.git(root, 'add', 'mine.txt');
  await call('plan_project', { phases: ['planning', 'testing'] });
  const { commit } = await modify({ operation: 'remove', phase_id: 'testing' });
  expect(box.git(root, 'show', '--name-status', '--format=', commit)).toBe('D\tPHASE-testing.md\nM\tPHASES.md');
  expect(box.git(root, 'status', '--porcelain')).toBe('A  mine.txt');
  expect(existsSync(join(box.home, 'logs'))).toBe(false);
});

test('an environment that is not defined is refused', async () => {
  const { fail } = project({ 'sentinel.yml': ENVIRONMENTS }, { env: { OVERSEER_ENV: 'prod' } });
  expect((await fail('plan_project')).error).toContain('development, production');
});

test.each([
  ['broken YAML', 'a:\n  b: [\nc: 1\n', /line \d/],
  ['a misspelt gate', 'phase_templates: {a: {validator: x}}', /unknown key validator/],
  ['a flag that is none', 'environments: {development: {auto_commit: maybe}}', /auto_commit/],
  ['one file for every phase', 'conventions: {phase_files: {pattern: PHASE.md}}', /\{name\} or \{id\}/],
])('%s is refused', async (_what, text, message) => {
  const error = await project({ 'sentinel.yml': text }).fail('plan_project');
  expect(error).toMatchObject({ code: 'invalid_config', error: expect.stringMatching(message) });
});

test.each(['', '# nothing\n', '\ufeff---\r\nconventions:\r\nci_cd:\r\n  x: 1\r\nproject_defaults: {a: b}\r\n'])(
  '%j sets nothing',
  async (text) => {
    expect((await project({ 'sentinel.yml': text }).call('plan_project')).phases_created).toBe(5);
  },
);
