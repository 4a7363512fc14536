import { describe, expect, test } from 'vitest';
import { delegateGoals } from '../../src/tasks/list/delegate.ts';
import { looksLikeList, readList } from '../../src/tasks/list/read.ts';

/** Each open goal's first line, and after an arrow the places of those that it waits for. */
const outline = (text) =>
  readList('tasks.md', text)
    .goals.filter(({ isDone }) => !isDone)
    .map(({ goal, after }) => [goal.split('\n')[0], ...after.map(({ place }) => place)].join(' < '));
const goals = (text) => readList('tasks.md', text).goals.map(({ goal }) => goal);

describe('a list reads the same as', () => {
  test.each([
    ['bullets', '- Fix the parser\n- Add export (after 1)'],
    ['numbers', '1. Fix the parser\n2. Add export, after 1.'],
    ['numbers that are all 1', '1) Fix the parser\n1) Add export [after #1]'],
    ['numbers from 5', '5. Fix the parser\n6. After 5: Add export'],
    ['numbers in brackets or without a space', '(1) Fix the parser\n(2) Add export - after task 1'],
    ['check boxes', '# Tasks\n\n- [ ] Fix the parser\n- [ ] Add export (after: parser)'],
    ['bare check boxes', '[ ] Fix the parser\n[] Add export (AFTER: the previous one)'],
    ["a word processor's bullets", '•\tFix the parser\n•\tAdd export after: Fix the parser'],
    ['an indented list', '\n    * Fix the parser\n    * Add export *(depends on 1)*'],
    ['headings with text', '# Tonight\n## Fix the parser\nIt drops rows.\n## Add export\n**After:** parser\n\nAs CSV.'],
    ['numbered headings', '## Task 1: Fix the parser\n- rows\n## Task 2: Add export\n- after 1\n- as CSV'],
    ['groups', '## Core\n- Fix the parser\n\n## Output\nThese are new.\n- Add export\n  - after: parser'],
    ['front matter and comments', '---\ntags: [a]\n---\n<!-- - Old -->\n- Fix the parser\n- Add export (after 1)'],
    ['bullets that are not nested deep enough', '1. Fix the parser\n  - rows\n2. Add export (after 1)\n- as CSV'],
    ['colours from a terminal', '\x1b[1m- Fix the parser\x1b[0m\n- Add export (after 1)'],
    ['plain lines', 'TODO:\nFix the parser\n\nAdd export (after 1)'],
  ])('%s', (_style, text) => {
    expect(outline(text)).toEqual(['Fix the parser', 'Add export < 1']);
  });
});

test('what is done keeps its number, and starts nothing', () => {
  const text = '- [x] A\n- ~~B~~\n- [X] C (after 9)\n- [ ] D (after 1-3)\n- [](x) E\n\n## Done\n- F';
  expect(outline(text)).toEqual(['D < 1 < 2 < 3', '[](x) E']);
});

test('a title reaches each goal, and a correction is not done', () => {
  const text = '# Migrate to ESM\n- ~~Use Redis~~ Use Postgres';
  expect(outline(text)).toEqual(['~~Use Redis~~ Use Postgres']);
  expect(goals(text)[0]).toContain('Migrate to ESM');
  expect(goals('# Tasks\n- A')).toEqual(['A']);
});

test('with pull requests, a wait for an open goal is refused before anything starts', async () => {
  const list = readList('tasks.md', '- [x] A\n- B (after 1)\n- C (after 2)');
  const started = delegateGoals({}, list.goals, { repoPath: '/repo', land: 'pr' }, []);
  await expect(started.next()).rejects.toThrow(/^Line 3: It waits for another goal.*Nothing was started/);
});

test('a goal comes after those that it waits for, and numbers may start again in each group', () => {
  expect(outline('1. A (after 2 and 3)\n2. B\n3. C')).toEqual(['B', 'C', 'A < 2 < 3']);
  expect(outline('## X\n1. A\n2. B\n## Y\n1. C\n2. D (after 1)')).toEqual(['A', 'B', 'C', 'D < 3']);
});

test('no text is lost: detail goes to its goal, and the rest to all', () => {
  const [first, second] = goals(
    'Use pnpm.\n\n1. Fix it\n   - keep `a`\n\n     ```\n     - b\n     ```\n\nSee the log.\n\n2. Ship it\n\n## Notes\n- Be brief',
  );
  const shared = 'This is one task of a list, which also says:\n\nUse pnpm.\n\n- Be brief';
  expect(first).toBe(`Fix it\n- keep \`a\`\n\n  \`\`\`\n  - b\n  \`\`\`\n\nSee the log.\n\n${shared}`);
  expect(second).toBe(`Ship it\n\n${shared}`);
});

test.each([
  'Retry after 3 seconds',
  'Log out (after 30 minutes)',
  'Style `a::after: none` and `(after 7)`',
  'Colour a::after: red',
  'Shorten it\nBefore: 3 lines\nAfter: 1 line',
])('"after" is only a word in %j', (goal) => {
  expect(goals(`- First\n- ${goal.replaceAll('\n', '\n  ')}`)).toEqual(['First', goal]);
  expect(outline(`- First\n- ${goal.replaceAll('\n', '\n  ')}`)[1]).not.toContain('<');
});

test.each([
  ['\n- A\n- B (after 7)', 'line 3: "after 7" names no goal'],
  ['- A\n- B\n  more\n  After: lexer', 'line 4: "after lexer" names no goal'],
  ['- Fix parser\n- Test parser\n- C (after: parser)', 'line 3: "after parser" fits the goals on lines 1, 2'],
  ['1. A (after 3)\n2. B\n3. C after 1', 'line 1: it waits for itself (line 1 after line 3 after line 1)'],
  ['1. A\n2. B (after 2)', 'line 2: it waits for itself'],
  ['\n', 'has no goal'],
])('%j is refused', (text, message) => {
  expect(() => readList('tasks.md', text)).toThrow(message);
});

test.each([
  ['tasks.md', '## A\ntext\n## B\ntext', true],
  ['docs/TODO.txt', 'For tonight:\n- A', true],
  ['TODO-123.md', '# Export\n- [ ] Has a header\n- [ ] Quotes commas', false],
  ['482.md', '# Tasks for deleted users are never cleaned up\n- A\n- B', false],
  ['export.md', '---\r\ntitle: Export\r\n---\r\n- [ ] A\r\n- [ ] B', false],
  ['tonight.md', '- A\n- B', true],
  ['tonight.md', '# Tasks\n- A\n- B', true],
  ['tasks.md', 'Just one thing.', false],
  ['goal.md', '- Just one thing', false],
  ['issue-12.md', '- [ ] A\n- [ ] B', false],
  ['stdin', 'It crashes:\n1. Open\n2. Save', false],
  ['sort-tasks.md', '# Tasks fail to load\n## Steps\n1. Open\n## Expected\nNo crash.', false],
])('%s with %j is a list: %s', (file, text, isList) => {
  expect(looksLikeList(file, text).isList).toBe(isList);
});
