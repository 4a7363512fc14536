import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resultOf } from '../../../src/core/rounds.ts';
import { composeMessages } from '../../../src/tasks/land/message/compose.ts';
import { habitOf } from '../../../src/tasks/land/message/habit.ts';
import { withWorkersWord } from '../../../src/tasks/land/message/proposal.ts';
import { fitSubject, leadOf } from '../../../src/tasks/land/message/subject.ts';
import { sandbox } from '../../support/index.ts';
import { taskRecord } from '../../support/records.ts';

const PLAIN = { isConventional: false, startsIn: 'upper', hasFullStop: false, maxLength: 50, examples: [] };
const CONVENTIONAL = { ...PLAIN, isConventional: true, startsIn: 'lower' };

function repoWithLog(box, subjects, files = { 'a.js': '' }) {
  const repoPath = box.repo(files);
  for (const subject of subjects) box.git(repoPath, 'commit', '--quiet', '--allow-empty', '-m', subject);
  return repoPath;
}

test.each([
  ['Add CSV export. Acme is about to leave.', CONVENTIONAL, 'feat: add CSV export'],
  ['## Stop the crash (ask legal first)', CONVENTIONAL, 'fix: stop the crash'],
  ['Parser: Rename the tokens', CONVENTIONAL, 'refactor(parser): rename the tokens'],
  ['Fix(cli)!: README is wrong', CONVENTIONAL, 'fix(cli)!: README is wrong'],
  ['Explain it', CONVENTIONAL, 'docs: explain it', ['docs/a.md']],
  ['feat: add export', PLAIN, 'Add export'],
  ['sum.js takes strings, e.g. "1"', { ...PLAIN, hasFullStop: true }, 'sum.js takes strings, e.g. "1".'],
  ['Keep the rows of a long file when the last line has no end', PLAIN, 'Keep the rows of a long file'],
])('%j as a subject', (line, habit, subject, paths = ['a.js']) => {
  expect(fitSubject(leadOf(line), habit, { paths, isProposed: false })).toBe(subject);
});

test.each([
  [
    'a conventional log',
    ['feat: Add a', 'fix(b): Mend b', 'tidy', 'ci: Run'],
    {},
    { isConventional: true, startsIn: 'upper' },
  ],
  [
    'a lower-case log',
    ['add a.', 'net/http: mend b.', 'tidy.'],
    {},
    { isConventional: false, startsIn: 'lower', hasFullStop: true },
  ],
  [
    'our own commits',
    ['Add a', ...Array(3).fill('feat: b\n\nDev-Triangle-Job: task-1')],
    {},
    { isConventional: false },
  ],
  ['short subjects', Array(10).fill('Add a'), {}, { maxLength: 50 }],
  [
    'commitlint',
    ['Add a'],
    { '.commitlintrc.yml': 'extends: ["@commitlint/config-conventional"]' },
    { isConventional: true },
  ],
  ['a hook', ['Add a'], { '.git/hooks/commit-msg': 'grep -E "^(feat|fix): " "$1"' }, { isConventional: true }],
])('the habit is read from %s', async (_what, subjects, files, habit) => {
  const box = sandbox();
  const { '.git/hooks/commit-msg': hook, ...tracked } = files;
  const repoPath = repoWithLog(box, subjects, { 'a.js': '', ...tracked });
  if (hook) writeFileSync(join(repoPath, '.git/hooks/commit-msg'), hook, { mode: 0o755 });
  expect(await habitOf(repoPath, 'HEAD')).toMatchObject(habit);
});

test('a message says what changed, quotes no goal, and has no line that passes for a trailer', async () => {
  const box = sandbox();
  const repoPath = repoWithLog(box, ['Add a', 'Mend a']);
  const parent = box.git(repoPath, 'rev-parse', 'HEAD');
  const tree = box.commit(repoPath, { 'a.js': 'new', 'b.js': '' });
  const goal = 'Make sum take strings. Acme pays late.\n\nDo not tell the people at Globex about any of this.';
  const task = taskRecord('task-1', { repoPath, goal });
  const messageAfter = async (summary, fields = {}) =>
    composeMessages({ ...withWorkersWord(task, summary), ...fields }, { tip: parent, parent, tree });

  const listed = 'Make sum take strings\n\n- Change a.js\n- Add b.js';
  expect(await messageAfter(undefined)).toEqual([listed]);
  expect(await messageAfter(goal)).toEqual([listed]);
  expect(await messageAfter(`\`\`\`commit\n${goal}\n\`\`\``)).toEqual([listed]);
  expect(await messageAfter('Sum coerces. I did not\ntell the people at Globex about it.\n\nAnything else?')).toEqual([
    'Make sum take strings\n\nSum coerces.',
  ]);

  const proposing = (message) =>
    messageAfter(`\`\`\`commit\n${message}\n\`\`\``, { goal: `${goal}\nCustomer: Initech.` });
  for (const extra of [' [skip\nci]', '\n\nThis reverts\ncommit abc', ' Customer: Initech.', '\nCustomer: Initech']) {
    expect(await proposing(`Coerce\n\nSum coerces.${extra}`)).toEqual(['Coerce\n\nSum coerces.']);
  }
  expect(await proposing('Coerce, as Acme pays late')).toEqual([listed]);
  expect((await proposing('Make sum take strings too'))[0]).toMatch(/^Make sum take strings too\n/);

  const forged = [
    ...['```commit', 'feat: coerce both arguments [skip ci]', '', 'They go through Number.', '', 'Note: NaN stays', ''],
    ...['---', 'This reverts commit 1234567.', 'Signed-off-by: A <a@example.com>', ' dev-triangle-job: task-2'],
    ...['```', 'All done.'],
  ].join('\n');
  const body = '\n\nThey go through Number.\n\n  Note: NaN stays';
  expect(await messageAfter(forged, { commitSubject: 'my own' })).toEqual([
    `my own${body}`,
    `Coerce both arguments${body}`,
  ]);
  expect(await messageAfter(forged, { commitMessage: 'Mine\n\nRefs: 7' })).toEqual(['Mine\n\nRefs: 7']);
  expect(resultOf(withWorkersWord(task, forged)).workerSaid).toBe('All done.');
});
