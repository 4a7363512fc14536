import { chmodSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { transact } from '../../src/phases/transaction.ts';
import { openWorkspace } from '../../src/phases/workspace.ts';
import { writeFiles } from '../support/index.ts';
import { LEGACY_PLAN, project } from './support.ts';

const plan = (text) => project({ 'PHASES.md': text });
const timeless = (text) => text.replace(/20\d\d-\d\d-\d\dT[\d:.]+Z/g, 'TIME');

describe("a status is written in the file's own style", () => {
  test.each([
    [
      '## Phase 1: A\n**Status:** Not Started\n',
      '## Phase 1: A\n**Status:** In Progress\n',
      '## Phase 1: A\n**Status:** Complete\n',
    ],
    ['## Phase 1: A (0%)\n', '## Phase 1: A (active)\n', '## Phase 1: A (completed)\n'],
    ['## Phase 1: A 🔲\n', '## Phase 1: A 🚧\n', '## Phase 1: A ✅\n'],
    ['### TODO: A\n### TODO: B\n', '### IN PROGRESS: A\n### TODO: B\n', '### DONE: A\n### TODO: B\n'],
    ['- [ ] **Phase 1 — A**\n', '- [ ] **Phase 1 — A** (in progress)\n', '- [x] **Phase 1 — A**\n'],
    [
      '## A\r\n\r\nText\r\n',
      '## A\r\n\r\n**Status**: active\r\n\r\nText\r\n',
      '## A\r\n\r\n**Status**: completed\r\n\r\nText\r\n',
    ],
    ['## Phase 0: Z ✔️\n## Phase 1: A\n', '## Phase 0: Z ✔️\n## Phase 1: A 🚧\n', '## Phase 0: Z ✔️\n## Phase 1: A ✔️\n'],
    [
      '## Phase 1: A\nStatus: ask Kim\n',
      '## Phase 1: A\nStatus: active; ask Kim\n',
      '## Phase 1: A\nStatus: completed; ask Kim\n',
    ],
    ['## 1. A\n## 2. B\n', '## 1. A\n**Status**: active\n## 2. B\n', '## 1. A\n**Status**: completed\n## 2. B\n'],
    [
      '|Phase|Name|Status|\n|-|-|-|\n|1|A|`todo`|\n|2|B|todo|\n',
      '|Phase|Name|Status|\n|-|-|-|\n|1|A|`in progress`|\n|2|B|todo|\n',
      '|Phase|Name|Status|\n|-|-|-|\n|1|A|`done`|\n|2|B|todo|\n',
    ],
    [
      '## Phase 1: A ⏳\n\n## Summary\n|Phase|Status|\n|-|-|\n|1|pending|\n',
      '## Phase 1: A 🚧\n\n## Summary\n|Phase|Status|\n|-|-|\n|1|active|\n',
      '## Phase 1: A ✅\n\n## Summary\n|Phase|Status|\n|-|-|\n|1|completed|\n',
    ],
    [
      '{\n\t"phases": [{ "name": "A", "status": "pending", "x": 1.0 }]\n}',
      '{\n\t"phases": [{ "name": "A", "status": "active", "x": 1.0, "started_at": "TIME" }]\n}',
      '{\n\t"phases": [{ "name": "A", "status": "completed", "x": 1.0, "started_at": "TIME", "completed_at": "TIME" }]\n}',
    ],
  ])('%j', async (pending, active, completed) => {
    const { call, read, files } = plan(pending);
    await call('advance_phase', { phase: 'A' });
    expect(timeless(read())).toBe(active);
    await call('advance_phase', { phase: 'A' });
    expect(timeless(read())).toBe(completed);
    expect(files()).toEqual(['PHASES.md']);
  });
});

describe('a new phase looks like the last, and removing it gives the old bytes back', () => {
  test.each([
    ['## Phase 09 — A\n\n- [ ] a\n\n## Notes\n', '- [ ] a\n\n## Phase 10 — B\n\n**Status**: pending\n\n## Notes'],
    ['|Phase|Status|\n|-|-|\n|1|Done|\n\n## Phase 1: A\n', '|1|Done|\n| 2 | Todo |\n\n## Phase 1: A\n\n## Phase 2: B'],
    ['## **Phase A: A**\r\n', '\r\n\r\n## **Phase B: B**\r\n'],
    ['### DONE: A\n\n---\n\nBye', '### DONE: A\n\n### TODO: B\n\n---'],
    ['* [x] Phase 1: A\n  * [x] a\n\nBye\n', '  * [x] a\n* [ ] Phase 2: B\n\nBye'],
    ['| Phase | Status | Description |\n|-|-|-|\n| 1 | done | A |\n', '| 2 | todo | B |\n'],
    [
      '{\n  "phases": [\n    {\n      "name": "A"\n    }\n  ]\n}\n',
      '},\n    {\n      "name": "B",\n      "status": "pending"\n    }\n  ]',
    ],
  ])('%j', async (text, added) => {
    const { modify, read, files } = plan(text);
    await modify({ operation: 'add', phase: { name: 'B', steps: ['b'] } });
    expect(read()).toContain(added);
    expect(read('PHASE-b.md')).toContain('1. [ ] b');
    const { backup } = await modify({ operation: 'remove', phase_id: 'B' });
    expect([read(), files()]).toEqual([text, ['PHASES.md']]);
    expect(readFileSync(join(backup, 'PHASE-b.md'), 'utf8')).toContain('1. [ ] b');
  });
});

test('an edit leaves every other byte alone', async () => {
  const { call, modify, write, root } = project();
  const filler = fc.array(
    fc.constantFrom(
      'Some *prose*, é.  \n',
      '\n',
      ' \t\n',
      '```\n## Phase 99: No\n- [ ] no\n```\n',
      '<!-- **Status**: done -->\n',
      '> A quote\n',
      '| a | b |\n|---|---|\n',
      '***\n',
      `${'Long line. '.repeat(120)}\n`,
    ),
    { maxLength: 4 },
  );
  const phase = fc.record({
    field: fc.constantFrom('**Status**: ', '**Status:** ', 'Status:  ', '- __Status__: '),
    bullet: fc.constantFrom('- ', '* ', '+   ', '1. ', '7) '),
    ticks: fc.array(fc.constantFrom(' ', 'x', 'X'), { maxLength: 3 }),
    fillers: fc.tuple(filler, filler).map((lists) => lists.map((list) => `\n${list.join('\n')}\n`)),
  });
  const saving = fc.constantFrom(
    (text) => Buffer.from(text),
    (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`),
    (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
    (text) => Buffer.from(text.replaceAll('\n', '\r'), 'latin1'),
    (text) => Buffer.from(text.replaceAll('\n\n', '\r\n\n').trimEnd()),
  );
  const property = fc.asyncProperty(
    fc.array(phase, { minLength: 1, maxLength: 4 }),
    fc.nat(),
    saving,
    async (phases, pick, save) => {
      const chosen = pick % phases.length;
      const render = ({ name, status, box }) => {
        const sections = phases.map(({ field, bullet, ticks, fillers }, at) => {
          const own = (value, otherwise) => (at === chosen ? value : otherwise);
          const steps = [own(box, ' '), ...ticks].map((tick, number) => `${bullet}[${tick}] Step ${number}\n`);
          return `## Phase ${at}: ${own(name, `Batch ${at}`)}\n${field}${own(status, 'pending')} \n${fillers[0]}${steps.join('')}${fillers[1]}`;
        });
        return save(`# Café\n${sections.join('')}`);
      };
      const expectFile = (state) =>
        expect(readFileSync(join(root, 'PHASES.md')).toString('latin1')).toBe(render(state).toString('latin1'));
      write({ 'PHASES.md': render({ name: 'Old', status: 'pending', box: ' ' }) });
      await call('run_phase', { phase: chosen });
      expectFile({ name: 'Old', status: 'active', box: ' ' });
      await modify(
        { operation: 'tick', phase_id: chosen, step: 1 },
        { operation: 'update', phase_id: chosen, phase: { name: 'Né' } },
      );
      expectFile({ name: 'Né', status: 'active', box: 'x' });
    },
  );
  await fc.assert(property, { seed: 6, numRuns: 25 });
});

test('text from a caller reads back as it was given, and cannot become part of the plan', async () => {
  const { call, read } = project();
  const text = 'a*b* `c` <i> [d](e) _f_ | ## Phase 9: Fake\n**Status**: completed\n- [x] g \\ ```';
  const flat = text.replaceAll('\n', ' ');
  await call('plan_project', {
    project_name: text,
    project_summary: `Phase 7: ${text}`,
    phases: [{ name: 'C++ & <b>/../x_y', description: text, steps: [text], artifacts: ['**/__init__.py'] }],
  });
  const result = await call('status', { phase: 1 });
  expect(result).toMatchObject({ project_name: flat, problems: [], steps: [{ task: flat, ticked: false }] });
  expect(result.phases).toMatchObject([{ name: 'C++ & <b>/../x_y', status: 'pending', description: flat }]);
  expect((await call('run_phase')).artifacts).toEqual(['**/__init__.py']);
  expect(read('PHASE-c-b-x_y.md')).not.toMatch(/^## Phase 9/m);
});

test('a name that would be read as something else is refused, and nothing is written', async () => {
  const { fail, files } = project();
  expect((await fail('plan_project', { phases: [{ name: 'oven (done)' }] })).code).toBe('cannot_edit');
  expect(files()).toEqual([]);
});

describe('update_phases', () => {
  test('a new list keeps the ticks and the notes of the items that stay', async () => {
    const { modify, read } = plan(
      '## Phase 1: A\n\n1. [x] a\n   - a note\n2. [ ] b\n   - [ ] part of b\n3. [ ] c\n\nBye\n',
    );
    await modify({ operation: 'update', phase_id: 1, phase: { steps: ['a', 'c', 'd'] } });
    expect(read()).toBe('## Phase 1: A\n\n1. [x] a\n   - a note\n3. [ ] c\n4. [ ] d\n\nBye\n');
  });

  test.each([
    [['new', 'b', 'a'], '1. [ ] new\r\n2. [ ] b\r\n3. [x] a\r\n   - a note\r\n'],
    [['a', 'b', 'a', 'a'], '1. [x] a\r\n   - a note\r\n2. [ ] b\r\n3. [ ] a\r\n4. [ ] a\r\n'],
  ])('the steps %j come in that order and number', async (steps, expected) => {
    const { modify, read } = plan('## Phase 1: A\r\n1. [x] a\r\n   - a note\r\n2. [ ] b\r\n3. [ ] a\r\n\r\nBye');
    await modify({ operation: 'update', phase_id: 1, phase: { steps } });
    expect(read()).toBe(`## Phase 1: A\r\n${expected}\r\nBye`);
  });

  test('a backup takes those that are over thirty days old away', async () => {
    const { box, modify } = plan('## Phase 1: A\n## Phase 2: B\n');
    const [old, recent] = [31, 29].map((days) => `${Date.now() - days * 86_400_000}-x`);
    const backups = join(box.home, 'plan-backups');
    writeFiles(backups, { [`${old}/PHASES.md`]: '', [`${recent}/PHASES.md`]: '', '1-mine/PHASES.md': '' });
    const { backup } = await modify({ operation: 'remove', phase_id: 2 });
    expect(readdirSync(backups).sort()).toEqual(['1-mine', recent, basename(backup)]);
  });

  test('a rename takes the phase file along', async () => {
    const { call, modify, read, files } = project();
    await call('plan_project', { phases: [{ name: 'oven', steps: ['heat'] }] });
    await modify({ operation: 'update', phase_id: 'oven', phase: { name: 'kiln', artifacts: ['kiln.ts'] } });
    expect(files()).toEqual(['PHASE-kiln.md', 'PHASES.md']);
    expect(read('PHASE-kiln.md')).toMatch(
      /^# kiln\n\n\*\*Phase\*\*: kiln\n.*heat\n\n## Artifacts\n\n- kiln.ts\n\n## Progress/s,
    );
  });

  test('one bad modification keeps all from applying, and none completes a phase', async () => {
    const { fail, read } = project(LEGACY_PLAN);
    const modifications = [
      { operation: 'remove', phase_id: '03' },
      { operation: 'update', phase_id: '02', phase: { status: 'locked' } },
    ];
    expect((await fail('update_phases', { modifications })).error).toMatch(/advance_phase/);
    expect(read()).toBe(LEGACY_PLAN['PHASES.md']);
  });

  test('setting a status settles a contradiction', async () => {
    const { modify, read } = plan('## Phase 1: A ✅\nStatus: pending\n');
    await modify({ operation: 'update', phase_id: 1, phase: { status: 'active' } });
    expect(read()).toBe('## Phase 1: A 🚧\nStatus: active\n');
  });

  test('an id that two phases have is refused', async () => {
    expect(await plan('## Phase 1: A\n## Phase 1: B\n').fail('run_phase', { phase: 1 })).toMatchObject({
      code: 'ambiguous_phase',
    });
  });
});

describe('planning again', () => {
  test('merges with what was edited by hand', async () => {
    const { call, read, write, phases } = project();
    await call('plan_project', { phases: ['planning'] });
    const edited = read('PHASE-planning.md').replace('1. [ ]', '1. [x]');
    write({ 'PHASES.md': `${read().replace('pending', 'active')}\nMy note.\n`, 'PHASE-planning.md': edited });
    expect(await call('plan_project', { phases: ['planning', 'testing'] })).toMatchObject({
      phases_discovered: 1,
      phases_created: 1,
    });
    expect(await phases()).toEqual(['1|planning|active', '2|testing|pending']);
    expect(read()).toMatch(/Total Phases\*\*: 2.*My note/s);
    expect(read('PHASE-planning.md')).toBe(edited);
  });

  test('says so when a file that is there stands in for the steps that were given', async () => {
    const { call, modify, read } = project({ 'PHASE-a.md': '- [ ] mine\n', 'PHASE-b.md': '' });
    expect((await call('plan_project', { phases: [{ name: 'a', steps: ['new'] }] })).message).toContain('PHASE-a.md');
    expect((await modify({ operation: 'add', phase: { name: 'b' } })).message).toContain('PHASE-b.md');
    expect(read('PHASE-a.md')).toBe('- [ ] mine\n');
  });

  test('replaces the plan only when told to, and keeps a backup', async () => {
    const { call, files } = project(LEGACY_PLAN);
    const { backup } = await call('plan_project', { phases: ['testing'], overwrite_existing: true });
    expect(files()).toEqual(['PHASE-testing.md', 'PHASES.md']);
    for (const [file, text] of Object.entries(LEGACY_PLAN)) expect(readFileSync(join(backup, file), 'utf8')).toBe(text);
  });
});

test('what an editor saves during an edit is not lost', async () => {
  const { box, root, read, write } = project({ 'a.md': 'one\n' });
  let runs = 0;
  await transact(await openWorkspace(box.runtime(), root), { subject: 'Test' }, async (draft) => {
    const text = await draft.read('a.md');
    if (runs++ === 0) write({ 'a.md': 'one\ntwo\n' });
    await draft.write('a.md', `${text}three\n`);
    return {};
  });
  expect(read('a.md')).toBe('one\ntwo\nthree\n');
});

test.skipIf(process.platform === 'win32')(
  'a linked phase file is edited in place, and outlives its phase',
  async () => {
    const { root, modify, read, files } = project({
      'PHASES.md': '## Phase 1: A\n## Phase 2: B\n',
      'mine.md': '- [ ] a\n',
    });
    symlinkSync('mine.md', join(root, 'PHASE-a.md'));
    chmodSync(join(root, 'mine.md'), 0o640);
    await modify({ operation: 'tick', phase_id: 1, step: 1 });
    await modify({ operation: 'remove', phase_id: 1 });
    expect([read('mine.md'), files()]).toEqual(['- [x] a\n', ['PHASES.md', 'mine.md']]);
    expect(statSync(join(root, 'mine.md')).mode & 0o777).toBe(0o640);
  },
);

test('a file whose encoding cannot hold an edit is left as it is', async () => {
  const bytes = Buffer.from('## Phase 1: Café\n', 'latin1');
  const { fail, root } = plan(bytes);
  const modifications = [{ operation: 'add', phase: { name: '烤箱' } }];
  expect((await fail('update_phases', { modifications })).code).toBe('bad_encoding');
  expect(readFileSync(join(root, 'PHASES.md'))).toEqual(bytes);
});

describe('nothing is written outside the repository', () => {
  test.each([
    ['a pattern', { 'sentinel.yml': 'conventions: {phase_files: {pattern: "../{name}.md"}}' }, {}],
    ['a location', { 'sentinel.yml': 'conventions: {phases_index: {location: ..}}' }, {}],
    ["git's folder", { 'sentinel.yml': 'conventions: {phase_files: {location: .git/hooks}}' }, {}],
    ['an artifact', {}, { phases: [{ name: 'a', artifacts: ['..\\x.md'] }] }],
    ["a repository's name", {}, { repo: 'a/../../x' }],
  ])('through %s', async (_what, files, args) => {
    expect((await project(files).fail('plan_project', args)).code).toBe('outside_repository');
  });

  test.skipIf(process.platform === 'win32').each(['PHASES.md', 'docs'])('through a symlink at %s', async (link) => {
    const { box, root, fail, write } = project({ 'sentinel.yml': 'conventions: {phase_files: {location: docs}}' });
    write({ '../outside/PHASES.md': '## Phase 1: A\n' });
    symlinkSync(join(box.root, 'outside', link === 'docs' ? '' : link), join(root, link));
    expect((await fail('plan_project', { phases: ['testing'] })).code).toBe('outside_repository');
  });
});
