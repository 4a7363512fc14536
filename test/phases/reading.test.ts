import { describe, expect, test } from 'vitest';
import { LEGACY_PLAN, project } from './support.ts';

const plan = (text) => project({ 'PHASES.md': text });

describe('the ways people write a plan', () => {
  test.each([
    ['numbered headings', '# Plan\n## Phase 1: Dough\n## Phase 2 — Oven\n', ['1|Dough|unknown', '2|Oven|unknown']],
    ['bold capitals and ornament', '## **PHASE 0 - Dough** 🍞\n', ['0|Dough|unknown']],
    [
      'a status in the heading',
      '## Phase 1 — Dough ✅ COMPLETE\n## 🚧 Phase 2: Oven (60% Complete)\n## Phase 3: Shop [TODO]\n## Phase 4: Van - Done (2025-01-02)\n',
      ['1|Dough|completed', '2|Oven|active', '3|Shop|pending', '4|Van|completed'],
    ],
    [
      'status lines',
      '## Phase 1: A\n**Status**: ⏳ Not Started\n## Phase 2: B\n**Status:** completed\n## Phase 3: C\n- Status: In Progress\n## Phase 4: D\n> **Status: Done**\n## Phase 5: E\n**Owner**: Kim | **Status**: `wip`\n',
      ['1|A|pending', '2|B|completed', '3|C|active', '4|D|completed', '5|E|active'],
    ],
    [
      'a status after the lists, unless it is that of a part',
      '## Phase 1: A\n### Tasks\n- [x] a\n\n**Status**: Done\n## Phase 2: B\n### Door\n#### Steps\n**Status**: Done\n',
      ['1|A|completed', '2|B|unknown'],
    ],
    [
      'words that only look finished',
      '## Phase 1: A\nStatus: Complete (60%)\n## Phase 2: B\nStatus: Completed 3 of 5 tasks\n## Phase 3: C\nStatus: ~~✅ done~~ todo\n## Phase 4: Definition of DONE\n## Phase 5: E\n### Status\n- [x] heat\n- [ ] bake\n## Phase 6: F\nStatus: Done 5 of 5\n',
      ['1|A|active', '2|B|active', '3|C|pending', '4|Definition of DONE|unknown', '5|E|unknown', '6|F|completed'],
    ],
    [
      'a deadline',
      '## Phase 1: A\nStatus: done by Friday\n## Phase 2: B\nStatus: done by the team\n',
      ['1|A|unknown', '2|B|completed'],
    ],
    ['a status section', '# Phase 4: Oven\n\n## Status\n\nThis phase is complete, and in use.\n', ['4|Oven|completed']],
    [
      'prefixes',
      '# Plan\n## Work\n### DONE: Dough\n### TODO: Oven\n### Notes\n',
      ['null|Dough|completed', 'null|Oven|pending'],
    ],
    [
      'a table alone',
      '| Phase | Status | Description |\n|---|---|---|\n| `1` | `done` | Dough |\n| 2 | | Oven |\n',
      ['1|Dough|completed', '2|Oven|unknown'],
    ],
    [
      'bare headings',
      '# Plan\n## Overview\n## Baking\n### Rye\n## Selling\n',
      ['null|Baking|unknown', 'null|Selling|unknown'],
    ],
    ['another language', '## Phase 3：烤箱 🔲\n## 阶段4：商店 ✅\n', ['3|烤箱|pending', '4|商店|completed']],
    [
      'a checkbox for each phase',
      '# Roadmap\n## Now\n- [x] **Phase 0 — Dough**\n- [~] **Phase 1 — Oven**\n- [ ] **Phase 2 — Shop**\n',
      ['0|Dough|completed', '1|Oven|active', '2|Shop|pending'],
    ],
    [
      'bold lines',
      '**Phase 1: Dough** ✅\n\n- [x] Mix\n\n**Phase 2: Oven**\n',
      ['1|Dough|completed', '2|Oven|unknown'],
    ],
    [
      'ids that skip, repeat or are no integers',
      '## Phase 2.5: A\n## Phase A: B\n## Phase 7: C\n## Phase 7: D\n## Phase 8\n',
      ['2.5|A|unknown', 'A|B|unknown', '7|C|unknown', '7|D|unknown', '8|Phase 8|unknown'],
    ],
    [
      'repeats, and headings that are no phases',
      '# Phase 1 to 2\n## 1. House rules\n## Summary\n| Phase | Status |\n|-|-|\n| 1 | Done |\n\n## Phase 1: Dough\n### Phase 1 checks\n## Phase 2: Oven\n### Phase 1 leftovers\n## Phase 2 checks\n',
      ['1|Dough|completed', '2|Oven|unknown'],
    ],
    [
      'words that only look like a status',
      '## Phase 1: Complete the oven\n- ✅ A goal\n## Phase 2: Shop (if not done)\n## Phase 3: Van\n**Status**: Complete the shop first\n### Task\n**Status**: done\n## Phase 4: Mark orders complete\n',
      [
        '1|Complete the oven|unknown',
        '2|Shop (if not done)|unknown',
        '3|Van|unknown',
        '4|Mark orders complete|unknown',
      ],
    ],
    [
      'other words',
      '## Phase 1: A\nStatus: partial\n## Phase 2: B\nStatus: deprecated\n## Phase 3: C\nStatus: ❌ Not complete\n',
      ['1|A|active', '2|B|unknown', '3|C|pending'],
    ],
    [
      'front matter, comments, code and underlines',
      '---\ntitle: Plan\n---\n<!--\n## Phase 9: Old\n-->\n```\n## Phase 8: Example\n```\nPhase 1: Dough\n---\n**Status**: done\n---\n',
      ['1|Dough|completed'],
    ],
    [
      'JSON',
      JSON.stringify({ project_name: 'x', phases: [{ name: 'dough', status: 'active' }, { name: 'oven' }] }),
      ['null|dough|active', 'null|oven|unknown'],
    ],
  ])('%s', async (_style, text, expected) => {
    expect(await plan(text).phases()).toEqual(expected);
  });

  test('the files of Overseer MCP 1.0 are read, and where they disagree the index counts', async () => {
    const { phases, summary, current_phase, project_name, problems } = await project(LEGACY_PLAN).call('status');
    expect(phases).toMatchObject([
      { id: '01', name: 'dough', status: 'completed', steps: { done: 1, total: 1 } },
      { id: '02', name: 'oven', status: 'active', steps: { done: 0, total: 3 } },
      { id: '03', name: 'shop', status: 'pending' },
    ]);
    expect([project_name, current_phase, summary.completed]).toEqual(['Corner Bakery', '02', 1]);
    expect(problems.map(({ file, line }) => `${file}:${line}`)).toEqual(['PHASE-01.md:5', 'PHASE-02.md:5']);
  });

  test.each([
    ['a BOM and CRLF', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
    ['CR alone', (text) => text.replaceAll('\n', '\r')],
    ['UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
    ['Windows-1252', (text) => Buffer.from(text, 'latin1')],
    ['no-break spaces', (text) => text.replaceAll(' ', '\u00a0')],
  ])('a file saved with %s reads like a clean one', async (_how, save) => {
    const { phases } = await plan(save('## Phase 1: Café\n**Status**: In Progress\n- [x] a\n- [ ] b\n')).call('status');
    expect(phases).toMatchObject([{ id: '1', name: 'Café', status: 'active', steps: { done: 1, total: 2 } }]);
  });
});

describe('steps', () => {
  const stepsOf = async (body) => {
    const { steps } = await plan(`## Phase 1: Dough\n${body}`).call('status', { phase: 1 });
    return steps.map(({ task, ticked }) => `${ticked ? 'x' : ' '} ${task}`);
  };

  test('a checkbox counts whatever its bullet', async () => {
    expect(await stepsOf('- [x] a\n1. [ ] b\n+ [ ] c\n')).toEqual(['x a', '  b', '  c']);
  });

  test('a checkbox counts in bold too, and is ticked in place', async () => {
    const body = '- **[ ]** a\n- **[ ] b**\n- _[x]_ c\n- [ ] **d**\n';
    expect(await stepsOf(body)).toEqual(['  a', '  **b**', 'x c', '  **d**']);
    const { modify, read } = plan(`## Phase 1: Dough\n${body}`);
    await modify({ operation: 'tick', phase_id: 1, step: 'a' }, { operation: 'tick', phase_id: 1, step: 2 });
    expect(read()).toContain('- **[x]** a\n- **[x] b**\n');
  });

  test.each([
    ['a criterion in the words of a step', '### Done criteria\n- [ ] a\n', { done: 1, total: 2 }],
    ['two steps that may each be the one that is ticked', '- [ ] a\n- [ ] a\n', { done: 1, total: 3 }],
  ])("a tick in the phase's file does not reach %s", async (_what, body, steps) => {
    const { call } = project({ 'PHASES.md': `## Phase 1: Dough\n${body}`, 'PHASE-dough.md': '- [x] a\n' });
    expect((await call('status')).phases[0].steps).toEqual(steps);
  });

  test('boxes in code, comments and a legend are no steps', async () => {
    const body = '```md\n- [ ] a\n```\n<!-- - [ ] b -->\n- `[x]` is done\n- [x](link)\n- [!] c\n### Legend\n- [~] d\n';
    expect(await stepsOf(body)).toEqual(['  c']);
  });

  test.each([
    ['a legend in words', '**Legend:**\n`[x]` done, `[ ]` open\n\n- [ ] a\n', ['  a']],
    ['a legend in items', '**Key:**\n- [x] done\n- [ ] open\n\n- [ ] a\n- [x] b\n', ['  a', 'x b']],
    ['a legend without boxes', '**Legend:**\n- ✅ done\n\n- [ ] Open the shop\n', ['  Open the shop']],
    ["a list's heading on the phase's level", '## Tasks\n- [ ] a\n## Phase 2: Oven\n', ['  a']],
    ['a heading that repeats the phase', '- [x] a\n## Phase 1 checks\n- [ ] b\n## Notes\n- [ ] c\n', ['x a', '  b']],
  ])('%s hides none', async (_what, body, steps) => {
    expect(await stepsOf(body)).toEqual(steps);
  });

  test("a list after the last phase is that phase's only if the others have one like it", async () => {
    const text =
      '## Phase 1: A\n## Tasks\n- [ ] a\n### Success criteria\n## Phase 2: B\n## Tasks\n- [ ] b\n## Success criteria\n- [ ] c\n';
    expect((await plan(text).call('status', { phase: 2 })).steps).toMatchObject([{ task: 'b' }]);
  });

  test('nesting, wrapping, indenting and HTML hide none', async () => {
    const body = '- [ ] a\n  goes on\n  - [X] b\n\nText\n2. [ ] c\n\n    - [ ] d\n\n<details>\n- [ ] e\n</details>\n';
    expect(await stepsOf(body)).toEqual(['  a goes on', 'x b', '  c', '  d', '  e']);
  });

  test('a deliverable is an artifact only when it is nothing but a path', async () => {
    const list = '- `a.ts` - the oven\n- `b.ts` has tests\n- CI/CD\n- Node.js\n- docs/\n- [Guide](c.md)\n';
    const { artifacts } = await plan(`## Phase 1: A\n**Deliverables:**\n${list}`).call('run_phase');
    expect(artifacts).toEqual(['a.ts', 'docs/', 'c.md']);
  });

  test('a fence that is longer than a piece of the parser still hides its headings', async () => {
    const fenced = `\`\`\`\n${'## Phase 9: No\n- [ ] no\n'.repeat(400)}\`\`\`\n`;
    const { phases, problems } = await plan(`## Phase 1: A\n${fenced}## Phase 2: B ✅\nStatus: todo\n`).call('status');
    expect(phases.map(({ id, steps }) => [id, steps])).toEqual([
      ['1', undefined],
      ['2', undefined],
    ]);
    expect(problems).toMatchObject([{ line: 805 }]);
  });
});

describe('what cannot be trusted is reported with its line', () => {
  test.each([
    ['an unclosed fence', '## Phase 1: A\nStatus: active\n```\n- [ ] hidden\n', 3, /never closed/],
    ['an unclosed comment', '## Phase 1: A\nStatus: active\n\n<!--\n- [ ] hidden\n', 4, /never closed/],
    ['a merge conflict', '## Phase 1: A\nStatus: active\n\n<<<<<<< HEAD\n- [x] a\n', 4, /merge conflict/],
    ['a heading against its body', '## Phase 1: A ✅\n\n**Status**: pending\n', 3, /"✅" on line 1/],
    [
      'a summary against a section',
      '|Phase|Status|\n|-|-|\n|1|done|\n\n## Phase 1: A\nStatus: active\n',
      6,
      /two statuses/,
    ],
  ])('%s', async (_what, text, line, message) => {
    const { call, fail, read } = plan(text);
    expect((await call('status')).problems).toEqual([
      { file: 'PHASES.md', line, message: expect.stringMatching(message) },
    ]);
    expect(await fail('advance_phase', { phase: '1' })).toMatchObject({ code: 'invalid_plan', line });
    expect(read()).toBe(text);
  });

  test('a file without phases is never taken for an empty plan', async () => {
    const text = '\n# Thoughts\n\nBake bread.\n\n## Notes\n';
    const { fail, read } = plan(text);
    for (const tool of ['status', 'plan_project', 'sync_docs']) {
      expect(await fail(tool)).toMatchObject({
        success: false,
        code: 'no_phases',
        line: 2,
        message: expect.stringContaining('line 2'),
      });
    }
    expect(read()).toBe(text);
  });

  test('broken JSON', async () => {
    expect((await plan('{\n"phases": [\n{"name" "a"}]}').fail('status')).error).toMatch(/line 3/);
  });

  test.each([
    ['over 1 MiB', 'x'.repeat(2 ** 20 + 1)],
    ['over 20,000 lines', 'x\n\n'.repeat(10_001)],
    ['one block of 5,000 lines', '> x\n'.repeat(5000)],
    ['nested without end', `${'> '.repeat(5000)}a`],
  ])('a file that is %s is refused unparsed', async (_what, text) => {
    expect((await plan(text).fail('status')).code).toBe('too_large');
  });
});

test('a long plan comes in pages', async () => {
  const { call } = plan(Array.from({ length: 300 }, (_, at) => `## Phase ${at}: Batch number ${at}\n`).join(''));
  const ids = [];
  for (let offset = 0; offset !== undefined; ) {
    const page = await call('status', { offset });
    expect(JSON.stringify(page).length).toBeLessThan(12_000);
    ids.push(...page.phases.map(({ id }) => Number(id)));
    offset = page.next_offset;
  }
  expect(ids).toEqual([...Array(300).keys()]);
});

test.each([
  ['with too few cells below its header', '# Plan\n| Phase | Name | Status |\n|-|-|\n| 1 | A | done |\n'],
  ['straight below a list', '- Owner: me\n| Phase | Status |\n|-|-|\n| A | done |\n'],
])('a table %s, which Markdown does not draw, is pointed out', async (_what, text) => {
  const { error } = await project({ 'PHASES.md': text }).fail('status');
  expect(error).toMatch(/line 3: .*This table is not read/);
});

test('a table in a quote, with an escaped bar and an empty cell, is edited cell by cell', async () => {
  const table = (status) =>
    `---\r\ntags:\r\n- [ ] a\r\n---\r\n> Phase | Status | Goal\r\n> -|-|-\r\n> A \\| B | ${status} | x\r\n`;
  const { call, read, phases } = project({ 'PHASES.md': table('') });
  expect(await phases()).toEqual(['null|A | B|unknown']);
  await call('update_phases', {
    modifications: [{ operation: 'update', phase_id: 'A | B', phase: { status: 'active' } }],
  });
  expect(read()).toBe(table('active'));
});
