// The files that people and other tools really keep.
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ROADMAP, TASKS } from './plans.ts';
import { project } from './support.ts';

const GSD = '.planning/ROADMAP.md';
const FEATURE = 'specs/001-card/tasks.md';
const plan = (text) => project({ 'PHASES.md': text });

describe("GSD's roadmap", () => {
  test('phases that are only a line or a row count, and a shipped one is held to no box that it never had', async () => {
    const { call, phases } = project({ [GSD]: ROADMAP });
    expect(await phases()).toEqual([
      ...['1|Dough', '2|Oven', '3|Sign', '4|Till'].map((phase) => `${phase}|completed`),
      ...['5|Shelves|pending', '6|Van|pending'],
    ]);
    expect(await call('status')).toMatchObject({ file: GSD, current_phase: '5', problems: [] });
    expect((await call('check_compliance')).compliant).toBe(true);
  });

  test('a name in a row that looks like an id is still the name', async () => {
    expect(await plan('|Phase|Status|\n|-|-|\n|1. S3|done|\n').phases()).toEqual(['1|S3|completed']);
  });

  test('its criteria gate a phase, and its status goes where the file keeps it', async () => {
    const { call, fail, modify, read } = project({ [GSD]: ROADMAP });
    const tick = (...steps) => modify(...steps.map((step) => ({ operation: 'tick', phase_id: 5, step })));
    await call('run_phase');
    expect(read(GSD)).toBe(ROADMAP.replace('0/3 | Not started', '0/3 | In Progress'));
    await tick('05-01', '05-02-PLAN.md', '05-03');
    expect((await fail('advance_phase')).missing_items).toMatchObject([
      { type: 'done_criterion', item: 'Rye is at eye level' },
      { type: 'done_criterion', item: 'Nothing falls' },
    ]);
    await tick(1, 2);
    await call('advance_phase');
    expect(read(GSD)).toMatch(/- \[x\] \*\*Phase 5: Shelves.*0\/3 \| Complete.*SHOP-01 \| Phase 5 \| Pending/s);
  });

  test('removing the last phase of a group leaves the groups, the notes and the requirements, and names the lines', async () => {
    const { modify, read } = project({ [GSD]: ROADMAP });
    const { removed_lines } = await modify({ operation: 'remove', phase_id: 5 });
    const own = /^- \[ \] \*\*Phase 5.*\n|^### Phase 5[\s\S]*?Put them up\n\n|^\| 5\. .*\n/gm;
    expect(read(GSD)).toBe(ROADMAP.replace(own, ''));
    expect(removed_lines).toEqual([{ file: GSD, lines: '14, 31-45, 67' }]);
    await modify({ operation: 'remove', phase_id: 6 });
    expect(read(GSD)).toContain(ROADMAP.slice(ROADMAP.indexOf('## Coverage')));
  });

  test('a new phase joins the list, the sections and the progress table, and nothing else', async () => {
    const { modify, read, files } = project({ [GSD]: ROADMAP });
    await modify({ operation: 'add', phase: { name: 'Cafe', steps: ['Buy cups'] } });
    expect(read(GSD)).toBe(
      ROADMAP.replace('Delivers\n', '$&- [ ] **Phase 7: Cafe**\n')
        .replace('**Plans**: TBD\n', '$&\n### Phase 7: Cafe\n\n- [ ] Buy cups\n')
        .replace('0/TBD | Not started | - |\n', '$&| 7. Cafe |  |  | Not started |  |\n'),
    );
    expect(files()).toEqual(['.planning', join(GSD)]);
  });

  test('new criteria leave the field below the old ones, and new steps go into the section', async () => {
    const { modify, read } = project({ [GSD]: ROADMAP });
    await modify(
      { operation: 'update', phase_id: 5, phase: { done_criteria: ['Rye is at eye level'] } },
      { operation: 'update', phase_id: 6, phase: { steps: ['Buy a van'] } },
    );
    expect(read(GSD)).toBe(
      ROADMAP.replace('  2. Nothing falls\n', '').replace('**Plans**: TBD\n', '$&\n**Tasks**:\n\n- [ ] Buy a van\n'),
    );
  });
});

describe("spec-kit's tasks", () => {
  test('a phase whose steps are all ticked is completed, and a step goes by its id', async () => {
    const { call, modify, read } = project({ [FEATURE]: TASKS });
    expect(await call('status')).toMatchObject({ message: '2 of 4 phases completed.', file: FEATURE });
    expect((await call('sync_docs')).changes).toEqual([]);
    await modify({ operation: 'tick', phase_id: 3, step: 't004' });
    expect(read(FEATURE)).toBe(TASKS.replace('[ ] T004', '[x] T004'));
    expect((await call('run_phase')).phase_id).toBe('3');
  });

  test('ticks alone do not complete a phase that has been started, or that has validators', async () => {
    const { phases } = project({
      'PHASES.md': '## Phase 1: A\n- [x] a\n## Phase 2: B 🚧\n- [x] b\n## Phase 3: C\n- [x] c\n',
      'sentinel.yml': 'validators: {3: default}',
    });
    expect(await phases()).toEqual(['1|A|completed', '2|B|active', '3|C|unknown']);
  });

  test("of several features, the branch's is taken, or the one that is named", async () => {
    const other = 'specs/002-app/tasks.md';
    const { box, root, call, fail } = project({ [FEATURE]: TASKS, [other]: TASKS }, { git: true });
    expect(await fail('status')).toMatchObject({ code: 'ambiguous_plan', error: expect.stringContaining(other) });
    box.git(root, 'switch', '--create', '002-app');
    expect((await call('status')).file).toBe(other);
    expect((await call('status', { repo: join(root, FEATURE) })).file).toBe(FEATURE);
  });
});

test('a plan that was only found is never overwritten', async () => {
  const { call, read } = project({ 'ROADMAP.md': '## Phase 1: A\n', 'PHASE-a.md': 'Mine' });
  expect((await call('status')).file).toBe('ROADMAP.md');
  await call('plan_project', { phases: ['testing'], overwrite_existing: true });
  expect([read('ROADMAP.md'), read('PHASE-a.md')]).toEqual(['## Phase 1: A\n', 'Mine']);
});

test("a count of phases does not make a person's plan ours", async () => {
  const text = '# Plan\n**Total Phases:** 1 (so far)\n**Updated:** in May\n\n## Phase 1: A\n- [ ] a\n';
  const { call, modify, read } = plan(text);
  expect((await call('check_compliance')).compliant).toBe(true);
  await modify({ operation: 'add', phase: { name: 'B' } });
  expect(read()).toBe(`${text.replace('1 (so', '2 (so')}\n## Phase 2: B\n\n**Status**: pending\n`);
});

test.each([
  [
    'headings that count under any word, among prose',
    '# Plan\n## Idea\n## Calendario\n### Día 1: Masa\n### Día 2: Horno ✅\n## Costes\n### Option 1: Gas\n### Option 2: Coal\n',
    ['1|Masa|unknown', '2|Horno|completed'],
  ],
  ['a list in a file of notes', '# My notes\n- [x] Phase 1: Dough\n', ['1|Dough|completed']],
  [
    'a status after a date',
    '## Phase 3: Sync (2026-03-01) - ACTIVE\n## Phase 4: Ship (v2) DONE\n## Phase 5: Sell - ACTIVE (since March)\n',
    ['3|Sync (2026-03-01)|active', '4|Ship (v2)|completed', '5|Sell|active'],
  ],
  [
    'milestones, ranges and tables of other things',
    '- [x] Milestone 1: Stall\n- [x] **Phase 1-3**: old\n\n|ID|Name|Status|\n|-|-|-|\n|4|Gas|done|\n\n|Phase|Task|Status|\n|-|-|-|\n|4|a|done|\n|4|b|todo|\n\n## Phase 4: Oven\n',
    ['4|Oven|unknown'],
  ],
])('%s', async (_what, text, expected) => {
  expect(await plan(text).phases()).toEqual(expected);
});

test('headings that are taken for phases for want of any sign are named', async () => {
  expect((await plan('# Plan\n## Baking\n## Selling\n').call('status')).warnings).toEqual([
    expect.stringContaining('lines 2, 3'),
  ]);
});

test.each([
  ['a fence that the next one closes', '```\nbake\n## Phase 2: B\n```\n## Phase 3: C\n', 4, /fence from line 2/],
  ['a fence that another opens in', '```sh\nbake\n## Phase 5: B\n```sh\nsell\n```\n', 4, /fence from line 2/],
  ['a comment that the next one closes', '<!-- old\n## Phase 2: B\n<!-- new -->\n', 3, /comment from line 2/],
  ['a heading that comes twice', '## Phase 2: B\n## Phase 1: A\n', 3, /second time, after line 1/],
])('%s is reported with its line, and nothing is removed', async (_what, rest, line, message) => {
  const { call, fail } = plan(`## Phase 1: A\n${rest}`);
  expect((await call('status')).problems).toEqual([
    { file: 'PHASES.md', line, message: expect.stringMatching(message) },
  ]);
  await fail('update_phases', { modifications: [{ operation: 'remove', phase_id: 1 }] });
});

describe('what stands where a phase would', () => {
  const between = (line, last = 3) =>
    `## Phase 1: Dough\n- [ ] Mix\n\n${line}\n- [ ] Light\n\n## Phase ${last}: Shop\n`;
  const doubts = async (text) => {
    const { problems, warnings = [] } = await plan(text).call('status');
    return [...problems.map(({ line }) => line), ...warnings];
  };

  test.each([
    ...['## Pahse 2', '## Phse 2: Oven', '## Phasee 2 Oven', '## Phaze 7: Oven', '### Pahse 2: Oven'],
    ...['## Step 2: Oven', '## Stage 2: Oven', '## 2. Oven', '## 2 Oven', '### Phase 2 Oven'],
    ...['####### Phase 2: Oven', 'Phase 2: Oven', '**Pahse 2: Oven**'],
  ])('%j is a problem, and no run passes over it', async (line) => {
    expect(await doubts(between(line))).toEqual([4]);
    expect((await plan(between(line)).fail('run_phase')).code).toBe('invalid_plan');
  });

  test.each([
    ['the first', '## Pahse 1: A\n## Phase 2: B\n', 1],
    ['the last', '## Phase 1: A\n## Pahse 2: B\n', 2],
    ['one that a summary lists', '- [ ] Phase 1: A\n- [ ] Phase 2: B\n\n## Phase 1: A\n## Pahse 2: B\n', 5],
    ['one in a list', '- [x] Phase 1: A\n- [ ] Pahse 2: B\n- [ ] Phase 3: C\n', 2],
    ['one under another word', '## Week 1: A\n## Week 2: B\n## Weke 3: C\n## Week 4: D\n', 3],
  ])('a misspelt phase is a problem if it is %s', async (_what, text, line) => {
    expect(await doubts(text)).toEqual([line]);
  });

  test.each([
    ['a gap', '## Phase 1: A\n## Phase 3: C\n', /no phase between 1 \(line 1\) and 3 \(line 2\)/],
    ['a misspelt phase with a letter', '## Phase A: Dough\n## Pahse B: Oven\n- [ ] Light\n', /line 2: "Pahse B/],
    ['the next number with steps', '## Phase 1: Dough\n## 2. Oven\n- [ ] Light\n', /line 2: "Oven/],
    ['steps between phases', between('## Oven', 2), /line 4: "Oven" is not read as a phase/],
    ['a last phase with no number', '## Phase 1: A\n## Final Phase: Polish\n- [ ] Sweep\n', /line 2: "Final Phase/],
  ])('%s gets a warning, also from run, and stops nothing', async (_what, text, warning) => {
    expect(await doubts(text)).toEqual([expect.stringMatching(warning)]);
    const { call } = plan(text);
    expect([(await call('run_phase')).warning]).toEqual((await call('status')).warnings);
  });

  test.each([
    ...['## Notes', '## Open questions', '## Backlog', '### Step 7: Knead', '**Phase 1.1: Rest**'].map((line) =>
      between(line, 2),
    ),
    '## 1. Goals\n## Phase 1: A\n## Why this order\nText\n## Phase 2: B\n## 3. Budget\n## Launch list\n- [ ] Call\n',
    '## Phase 1: A\n### Phase 2 preview\nPhase 2: not yet planned\n## Phases 2-4: later\n## Phase dependencies\n',
    '## Phase 10: A\n## Phase 20: B\n## Phase 20.1: C\n## Phase 21: D\n## Phase 999: E\n',
    '## Day 1: A\n## Day 2: B\n## May 3: launch\n',
  ])('%j raises no doubt', async (text) => {
    expect(await doubts(text)).toEqual([]);
  });

  test("nor do spec-kit's and GSD's files", async () => {
    expect([await doubts(TASKS), await doubts(ROADMAP)]).toEqual([[], []]);
  });
});

// Each style gives the lines that are a phase's own, in the places where the style has them.
const steps = (id, indent = '') => [`${indent}- [ ] Mix ${id}`, `${indent}- [x] Bake ${id}`];
const STYLES = {
  sections: { body: (id) => [`## Phase ${id}: Batch ${id}`, `**Status**: pending`, '', ...steps(id)] },
  'spec-kit': { file: FEATURE, gap: ['', '---'], body: (id) => [`## Phase ${id}: Batch ${id}`, '', ...steps(id)] },
  GSD: {
    file: GSD,
    list: (id) => [`- [ ] **Phase ${id}: Batch ${id}** - Loaves`],
    row: (id) => `| ${id}. Batch ${id} | 0/2 | Not started |`,
    body: (id) => [
      `### Phase ${id}: Batch ${id}`,
      `**Success Criteria** (must hold):`,
      `  1. Warm ${id}`,
      `**Plans**: ${id}`,
      ...steps(id),
    ],
  },
  days: { body: (id) => [`### Tag ${id}: Batch ${id}`, ...steps(id)] },
  prefixes: { body: (id) => [`### TODO: Batch ${id}`, ...steps(id)] },
  'bold lines': { body: (id) => [`**Phase ${id}: Batch ${id}**`, '', ...steps(id)] },
  list: { list: (id) => [`- [ ] Phase ${id}: Batch ${id}`, ...steps(id, '  ')] },
  table: { row: (id) => `| ${id}. Batch ${id} | 0/2 | todo |` },
};
const BETWEEN = [
  [],
  ['', '</details>', '', '<details>', '<summary>Next season</summary>', '', '**Goal:** More bread'],
  ['', '<a id="next"></a>'],
  ['', '<!-- ask Kim -->'],
  ['', '[mill]: https://example.com/mill'],
];
const OTHER_TABLES = [
  [
    '| Requirement | Phase | Status |',
    '|-|-|-|',
    '| Crust | Phase 1 | Done |',
    '| Crumb | Phase 2 | Todo |',
    '| Salt | Phase 3 | Todo |',
  ],
  ['| ID | Phase | Status |', '|-|-|-|', '| REQ-1 | 2 | Done |', '| REQ-2 | 3 | Done |'],
  ['| Phase | Owner | Status |', '|-|-|-|', '| 2 | Kim | Done |', '| 2 | Sam | Todo |', '| 3 | Sam | Todo |'],
];

test.each(Object.entries(STYLES))(
  'in a plan of %s, adding, ticking and removing leave every line outside the phase',
  async (_name, { file = 'PHASES.md', gap = [], list, row, body }) => {
    const { modify, read, write, phases } = project();
    const shape = fc.record({
      between: fc.array(fc.constantFrom(...BETWEEN), { minLength: 3, maxLength: 4 }),
      table: fc.constantFrom(...OTHER_TABLES),
      pick: fc.nat(),
      lineEnd: fc.constantFrom('\n', '\r\n'),
    });
    const property = fc.asyncProperty(shape, async ({ between, table, pick, lineEnd }) => {
      const ids = between.map((_, at) => at + 1);
      const chosen = (pick % ids.length) + 1;
      const render = (kept) =>
        [
          ...['# Bakery', '', ...(list ? kept.flatMap(list) : []), '', '<details>', '<summary>Now</summary>'],
          ...(body ? ids : []).flatMap((id) => [
            ...(kept.includes(id) ? [...gap, '', ...body(id)] : []),
            ...between[id - 1],
          ]),
          ...[
            '',
            '</details>',
            '',
            '## Notes',
            '',
            `- Phase ${chosen}: ask the miller`,
            '',
            ...table,
            '',
            '## Progress',
            '',
          ],
          ...(row ? ['| Phase | Plans | Status |', '|-|-|-|', ...kept.map(row)] : []),
          ...['', '---', '*Last updated: in May*', ''],
        ].join(lineEnd);
      const text = render(ids);
      const said = (each) => each.split(lineEnd).filter((line) => line !== '' && line !== '---');
      write({ [file]: text });
      const before = await phases();
      expect(before).toHaveLength(ids.length);

      await modify({ operation: 'add', phase: { name: 'Rolls', steps: ['Roll'] } });
      expect(read(file)).toContain(`${table.join(lineEnd)}${lineEnd}${lineEnd}`);
      await modify({ operation: 'remove', phase_id: 'Rolls' });
      expect(read(file)).toBe(text);
      if (list || body) {
        await modify({ operation: 'tick', phase_id: `Batch ${chosen}`, step: `Mix ${chosen}` });
        expect(read(file)).toBe(text.replace(`[ ] Mix ${chosen}`, `[x] Mix ${chosen}`));
      }
      await modify({ operation: 'remove', phase_id: `Batch ${chosen}` });
      expect(said(read(file))).toEqual(said(render(ids.filter((id) => id !== chosen))));
      expect(await phases()).toEqual(before.toSpliced(chosen - 1, 1));
    });
    await fc.assert(property, { seed: 20, numRuns: 8 });
  },
);

describe('what only looks like part of a phase', () => {
  const saved = (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`;

  test.each([
    '\x1b[1m## Phase 2: Oven\x1b[0m',
    '\u200b## Phase 2: Oven',
    '\x1b[31m- [ ] Knead\x1b[0m',
    '<h2>Phase 2: Oven</h2>',
    '<font color="red">## Phase 2: Oven</font>',
    '**Phase 2: Oven**',
  ])('%j is reported, and not removed with the phase above', async (line) => {
    const text = saved(`## Phase 1: Dough\n- [ ] Mix\n\n${line}\n\n- [ ] Light\n\n## Phase 3: Shop\n- [ ] Open\n`);
    const { call, fail, read } = plan(text);
    expect((await call('status')).problems).toMatchObject([{ line: 4 }]);
    await fail('update_phases', { modifications: [{ operation: 'remove', phase_id: 1 }] });
    expect(read()).toBe(text);
  });

  test.each(['\x1b[32m', '\u200b', '<font color="red">'])('%j inside a heading hides nothing', async (mark) => {
    const { phases } = plan(`## Phase 1: Dough\n\n## ${mark}Phase 2: Oven\n`);
    expect(await phases()).toEqual(['1|Dough|unknown', '2|Oven|unknown']);
  });

  test.each([
    ['## Phase 1: Dough', '## Phase 2: Oven', '**Backlog (not planned)**\n\n- [ ] Cakes'],
    ['## Phase 1: Dough', '## Phase 2: Oven', '### Ideas\n\n- [ ] Cakes'],
    ['**Phase 1: Dough**', '**Phase 2: Oven**', '**Notes**\n\nKeep it cheap.'],
  ])('what follows the last phase is no step of it, and outlives it: %s, %s, %j', async (first, last, rest) => {
    const { call, modify, read } = plan(saved(`${first}\n- [ ] Mix\n\n${last}\n- [ ] Light\n\n${rest}\n`));
    expect((await call('status')).phases[1].steps.total).toBe(1);
    await modify({ operation: 'remove', phase_id: 2 });
    expect(read()).toBe(saved(`${first}\n- [ ] Mix\n\n${rest}\n`));
  });
});
