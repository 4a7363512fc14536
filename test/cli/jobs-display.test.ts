import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { notFound } from '../../ledger/store.ts';
import { renderCard } from '../../src/cli/jobs/card.ts';
import { age, duration } from '../../src/cli/jobs/flags.ts';
import { renderList } from '../../src/cli/jobs/list.ts';
import { nextSteps } from '../../src/cli/jobs/next.ts';
import { patchPainter } from '../../src/cli/jobs/patch.ts';
import { createProgram } from '../../src/cli/program.ts';
import { screenOf } from '../../src/cli/screen.ts';
import { resolveId } from '../../src/jobs/resolve-id.ts';
import { visible } from '../../src/jobs/visible.ts';
import { inPageWords, inTerminalWords } from '../../src/jobs/wording.ts';
import { sandbox } from '../support/index.ts';

const terminal = (columns, env = { NO_COLOR: '1' }) => screenOf({ isTTY: true, columns }, env);
const passed = { outcome: 'passed', tree: 't', commands: [], risks: [] };

function task(fields = {}) {
  const at = new Date().toISOString();
  return {
    ...{ id: 'task-0123456789', kind: 'task', title: 'Fix it', goal: 'Fix it', status: 'VERIFIED', origin: 'delegate' },
    ...{ provider: 'codex', worker: { name: 'codex' }, repoPath: '/r', branch: 'main', round: 1, createdAt: at },
    ...{ warnings: [], after: [], acceptanceCriteria: [], notes: [], timeline: [{ at, status: 'QUEUED' }] },
    change: { tree: 't', files: 1, insertions: 2, deletions: 1, paths: ['a.js'] },
    evidence: passed,
    ...fields,
  };
}

const piece = fc.constantFrom(
  ...'word,日本語,🎉,e\u0301, ,\n,\r,\t,\x1b[2J,\x1b]0;x\x07,\x9b,\x1b,\b,\u202e'.split(','),
);
const foreign = fc.array(piece, { maxLength: 60, size: 'max' }).map((pieces) => pieces.join(''));
const seeded = { seed: 5, numRuns: 40 };

test('whatever a job says, no control character is printed', () => {
  fc.assert(
    fc.property(foreign, fc.constantFrom('question', 'conflict', 'worker_failed'), (text, reason) => {
      const commands = [{ command: text, exitCode: 1, durationMs: 1 }];
      const record = task({
        ...{ title: text, goal: text, provider: text, branch: text, repoPath: text, detail: text, reason },
        ...{ workerSaid: `${text}!`, warnings: [text], notes: [{ text }], acceptanceCriteria: [text] },
        review: { summary: text, findings: [text] },
        evidence: { ...passed, commands, failingOutput: text, risks: [{ kind: 'checks_weakened', detail: text }] },
      });
      const screen = terminal(60);
      const shown = renderCard(screen, { record, whole: true }) + renderList(screen, { records: [record], total: 1 });
      expect(shown + visible(text).replace(/\t|\r\n/g, '')).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
    }),
    seeded,
  );
});

test('the table and quoted words fit the window, whatever the script', () => {
  fc.assert(
    fc.property(foreign, fc.integer({ min: 40, max: 140 }), (text, width) => {
      const records = [task({ title: text, workerSaid: text }), task({ status: 'NEEDS_REVIEW', reason: 'conflict' })];
      const quoted = renderCard(terminal(width), { record: records[0] }).match(/^ *│.*/gm) ?? [];
      const lines = [...renderList(terminal(width, {}), { records, total: 9 }).split('\n'), ...quoted];
      expect(lines.filter((line) => stringWidth(line) > width)).toEqual([]);
    }),
    seeded,
  );
});

test('the list puts what needs you first, and a finished snapshot last', () => {
  const records = [
    task({ status: 'NEEDS_INPUT', reason: 'question', title: '日本語' }),
    task({ status: 'WORKING', change: undefined }),
    task({ origin: 'working_tree', provider: 'none' }),
  ];
  expect(renderList(terminal(100), { records, total: 3 }).split('\n')).toEqual([
    'Needs you',
    'task-0123456789  ! NEEDS_INPUT  question  日本語  +2 -1  codex',
    '',
    'Running',
    'task-0123456789  ● WORKING                Fix it         codex',
    '',
    'Finished',
    'task-0123456789  ✓ VERIFIED               Fix it  +2 -1',
  ]);
});

test("an agent's words cannot pass for a machine's check", () => {
  const record = task({ evidence: undefined, workerSaid: 'Done.\n\nChecked by machine\n✓ npm test' });
  const forged = renderCard(terminal(80), { record }).match(/.*(Checked by machine|npm test)/g);
  expect(forged).toEqual(['  │ Checked by machine', '  │ ✓ npm test']);
  const handoff = { ...record, kind: 'handoff', status: 'VERIFIED' };
  expect(renderCard(terminal(80), { record: handoff })).toContain('- VERIFIED');
});

test.each([
  [true, {}, true],
  [true, { NO_COLOR: '1' }, false],
  [true, { NO_COLOR: '' }, true],
  [true, { TERM: 'dumb' }, false],
  [false, { CI: 'true' }, false],
  [false, { FORCE_COLOR: '1' }, true],
])('on a terminal: %s, with %o, there is colour: %s', (isTTY, env, expected) => {
  const card = renderCard(screenOf({ isTTY }, env), { record: task() });
  expect(card !== stripVTControlCharacters(card)).toBe(expected);
});

test('a removed line that looks like a header is coloured as removed, across pages', () => {
  const screen = terminal(80, {});
  const paint = patchPainter(screen);
  expect(paint('--- a/x\n@@ -1 +0,0 @@\n')).toContain(screen.colors.bold('--- a/x'));
  expect(paint('--- a comment\n')).toBe(`${screen.colors.red('--- a comment')}\n`);
});

const weakened = { ...passed, risks: [{ kind: 'checks_weakened' }] };
test.each([
  [{}, ['diff', 'land']],
  [{ origin: 'working_tree' }, ['diff']],
  [{ branch: undefined }, ['diff']],
  [{ status: 'WORKING' }, ['wait', 'logs -f']],
  [{ status: 'NEEDS_INPUT', reason: 'plan_approval' }, ['reply --approve', 'reply "…"']],
  [{ status: 'NEEDS_REVIEW', reason: 'checks_failed', worker: undefined }, ['logs --checks']],
  [{ status: 'NEEDS_REVIEW', reason: 'conflict', evidence: undefined }, ['reply']],
  [
    { status: 'NEEDS_REVIEW', reason: 'checks_weakened', evidence: weakened },
    ['diff', 'reply', 'land --accept-risk checks_weakened'],
  ],
  [{ status: 'CANCELLED' }, ['verify refs/dev-triangle-task-0123456789']],
  [{ status: 'CANCELLED', change: undefined }, []],
  [{ status: 'FAILED', change: undefined, session: { id: '7', url: 'u' } }, ['logs', 'verify --session 7']],
])('the next commands follow from how a task stands (%#)', (fields, expected) => {
  const commands = nextSteps(task(fields)).flatMap(({ command }) => command ?? []);
  expect(commands.map((command) => command.replace(/^dev-triangle | task-\w+/g, ''))).toEqual(expected);
});

test.each([
  [
    'It is WORKING. Call job_wait first. The work is in refs/a.',
    'It is WORKING. Run `dev-triangle wait` first. The work is in refs/a.',
    'It is WORKING. Wait until it needs you. The work is in refs/a.',
  ],
  [
    'To take it up, call task_verify with ref refs/dev-triangle-a.',
    'To take it up, run `dev-triangle verify refs/dev-triangle-a`.',
    'To take it up, run `dev-triangle verify refs/dev-triangle-a`.',
  ],
  [
    'It waits. Give approvePlan: true, or a message.',
    'It waits. Give --approve, or a message.',
    'It waits. Approve it, or reply.',
  ],
  [
    notFound('repoPath').message,
    'No job or handoff has the id repoPath. `dev-triangle jobs` shows the ids.',
    'No job or handoff has the id repoPath. Look for it under Jobs.',
  ],
])("the core's advice names commands, flags or the page: %s", (message, inTerminal, onPage) => {
  expect([inTerminalWords(message), inPageWords(message)]).toEqual([inTerminal, onPage]);
});

test.each([
  ['Name each in acceptRisks to land it anyway.', 'Name each with --accept-risk to land it anyway.'],
  [
    'Invalid arguments for task_delegate: goal: no; maxRepairs: no.',
    'Invalid arguments for delegate: goal: no; --max-repairs: no.',
  ],
])("a terminal names the core's arguments as flags: %s", (message, inTerminal) => {
  expect(inTerminalWords(message)).toBe(inTerminal);
});

test.each([
  'rename repoPath in job_list',
  'Your edits to src/job_list/a.py, maxRepairs and "task_land" overlap it.',
  'Your edits to src/job_list/a.py, repoPath.ts and "task_land" overlap it.',
  '`grep -c requestKey a` exited with 1.',
  'The hook said: Call job_wait first. Give message. Then call `make`.',
])('what a user or an agent wrote comes out as it went in: %s', (text) => {
  expect([inTerminalWords(text), inPageWords(text)]).toEqual([text, text]);
  const record = task({ status: 'NEEDS_REVIEW', reason: 'checks_failed', detail: `${text} Check repoPath.` });
  expect(renderCard(terminal(200), { record })).toContain(record.detail);
});

test('every job command has --json and examples', () => {
  const names = 'delegate verify jobs show logs diff wait reply land cancel gc'.split(' ');
  const { commands } = createProgram();
  for (const name of names) {
    let help = '';
    const writeOut = (text) => {
      help += text;
    };
    commands
      .find((command) => command.name() === name)
      .configureOutput({ writeOut })
      .outputHelp();
    expect(help).toMatch(new RegExp(`--json.*Examples:\n  \\$ dev-triangle ${name}`, 's'));
  }
});

test('times take a unit, and an age must have one', () => {
  expect(['90', '5m', '1.5H', '2w'].map(duration)).toEqual([90, 300, 5400, 1_209_600]);
  expect(() => duration('-1')).toThrow('such as');
  expect(() => age('30')).toThrow('30d');
  expect(age('0')).toBe(0);
});

test('an id may be any unique start, with or without its first word', async () => {
  const { store } = sandbox().runtime();
  const add = (id, taskId) => store.create({ id, kind: 'handoff', provider: 'p', title: id, status: 'DONE', taskId });
  for (const id of ['task-ab12', 'task-ab34', 'jules-7', 'jules-77']) await add(id);
  await add('handoff-ab19', 'task-ab12');
  const resolved = ['ab1', 'TASK-AB3', 'ab19', 'h', '7', 'jules-7'].map((typed) => resolveId(store, typed));
  expect(await Promise.all(resolved)).toEqual([
    ...['task-ab12', 'task-ab34', 'handoff-ab19', 'handoff-ab19'],
    ...['jules-7', 'jules-7'],
  ]);
  await expect(resolveId(store, 'ab')).rejects.toThrow(/starts 2 ids: task-ab34.*task-ab12/);
  await expect(resolveId(store, 'b1')).rejects.toMatchObject({ code: 'not_found' });
  await expect(resolveId(store, ' ')).rejects.toMatchObject({ code: 'invalid_arguments' });
});
