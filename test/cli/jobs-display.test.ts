import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { notFound } from '../../ledger/store.ts';
import { age, duration } from '../../src/cli/jobs/flags.ts';
import { renderList } from '../../src/cli/jobs/list.ts';
import { patchPainter } from '../../src/cli/jobs/patch.ts';
import { renderCard } from '../../src/cli/jobs/render-job.ts';
import { suggestionsFor } from '../../src/cli/jobs/suggestions.ts';
import { TERMINAL_TERMS } from '../../src/cli/jobs/terms.ts';
import { createProgram } from '../../src/cli/program.ts';
import { screenOf } from '../../src/cli/screen.ts';
import { requireAccepted, requireAction } from '../../src/core/guards.ts';
import { PAGE_TERMS } from '../../src/dashboard/terms.ts';
import { resolveId } from '../../src/jobs/resolve-id.ts';
import { visible } from '../../src/jobs/visible.ts';
import { delegateTask } from '../../src/tasks/delegate.ts';
import { sandbox } from '../support/index.ts';
import { taskRecord } from '../support/records.ts';

const terminal = (columns, env = { NO_COLOR: '1' }) => screenOf({ isTTY: true, columns }, env);
const passed = { outcome: 'passed', tree: 't', commands: [], risks: [] };

function task(fields = {}) {
  const at = new Date().toISOString();
  return taskRecord('task-0123456789', {
    ...{ title: 'Fix it', goal: 'Fix it', worker: { name: 'codex' }, repoPath: '/r', branch: 'main' },
    ...{ createdAt: at, notes: [], timeline: [{ at, status: 'QUEUED' }] },
    change: { tree: 't', files: 1, insertions: 2, deletions: 1, paths: ['a.js'] },
    evidence: passed,
    ...fields,
  });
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

const failed = { ...passed, outcome: 'checks_failed', commands: [{}] };
const weakened = { ...passed, risks: [{ kind: 'checks_weakened' }] };
test.each([
  [{}, ['diff', 'land --tree t']],
  [{ origin: 'working_tree' }, ['diff']],
  [{ branch: undefined }, ['diff']],
  [{ status: 'WORKING' }, ['wait', 'logs -f']],
  [{ status: 'NEEDS_INPUT', reason: 'plan_approval' }, ['reply --approve', 'reply "…"']],
  [{ status: 'NEEDS_REVIEW', reason: 'checks_failed', worker: undefined, evidence: failed }, ['logs --checks', 'open']],
  [{ status: 'NEEDS_REVIEW', reason: 'conflict', evidence: undefined }, ['retry', 'open']],
  [
    { status: 'NEEDS_REVIEW', reason: 'checks_weakened', detail: 'Skips one', evidence: weakened },
    ['diff', 'retry', 'land --accept-risk checks_weakened --tree t'],
  ],
  [{ status: 'CANCELLED' }, ['retry']],
  [{ status: 'CANCELLED', change: undefined }, ['retry']],
  [{ status: 'CANCELLED', change: undefined, worker: undefined }, []],
  [{ status: 'FAILED', change: undefined, session: { id: '7', url: 'u' } }, ['logs', 'retry', 'verify --session 7']],
])('the next commands follow from how a task stands (%#)', (fields, expected) => {
  const commands = suggestionsFor(task(fields)).flatMap(({ command }) => command ?? []);
  expect(commands.map((command) => command.replace(/^dev-triangle | task-\w+/g, ''))).toEqual(expected);
});

async function refusalOf(act) {
  const error = await (async () => act())().then(expect.unreachable, (thrown) => thrown);
  return [error.message, error.messageIn(TERMINAL_TERMS), error.messageIn(PAGE_TERMS)];
}

test.each([
  [{ status: 'WORKING' }, ['job_wait says', '`dev-triangle wait` says', 'This page says']],
  [
    { status: 'FAILED', reason: 'service_closed', change: undefined, session: { id: '7', url: 'u' } },
    ['task_verify with session 7', '`dev-triangle verify --session 7', '`dev-triangle verify --session 7'],
  ],
  [
    { status: 'NEEDS_INPUT', reason: 'plan_approval' },
    ['task_reply with approvePlan: true to', '`dev-triangle reply ID --approve` to', 'Approve plan to'],
  ],
])("a refusal's advice names tools, commands or the page's buttons (%#)", async (fields, words) => {
  expect(await refusalOf(() => requireAction(task(fields), 'retry'))).toEqual(
    words.map((each) => expect.stringContaining(each)),
  );
});

test("a terminal names the core's arguments as flags", async () => {
  const [, risks] = await refusalOf(() => requireAccepted(task({ evidence: weakened }), []));
  expect(risks).toContain('accept each with --accept-risk');
  const [, invalid] = await refusalOf(() => delegateTask({ env: {} }, { goal: ' ', repoPath: '.', maxRepairs: 99 }));
  expect(invalid).toMatch(/^Invalid arguments for delegate: goal: .*; --max-repairs: /);
});

test('what a user or an agent wrote comes out as it went in', () => {
  const text = 'Call job_wait first. Check repoPath.';
  expect(notFound(text).messageIn(TERMINAL_TERMS)).toBe(
    `No job or handoff has the id ${text}. \`dev-triangle jobs\` shows the ids.`,
  );
  const record = task({ status: 'NEEDS_REVIEW', reason: 'checks_failed', detail: text });
  expect(renderCard(terminal(200), { record })).toContain(text);
});

test('every job command has --json and examples', () => {
  const names = 'delegate verify jobs show logs diff wait reply retry open undo land cancel gc'.split(' ');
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
