import { scriptedAgent, settled, suiteFile } from '../../support/tasks.ts';

const PARSER = `const MONTHS = 12;

module.exports = function parseDate(text) {
  const [year, month, day] = text.split('-').map(Number);
  if (month > MONTHS) throw new RangeError('no such month');
  return new Date(Date.UTC(year, month - 1, day));
};
`;
const withYearRule = (rule) =>
  PARSER.replace('  if (month', `  if (${rule}) throw new RangeError('write the year with four digits');\n  if (month`);
const TEST = `const assert = require('node:assert');
const { test } = require('node:test');
const parseDate = require('../src/parse-date.js');

test('reads an ISO date', () => assert.equal(parseDate('2024-02-29').getUTCDate(), 29));
test('refuses month 13', () => assert.throws(() => parseDate('2024-13-01')));
`;
const YEAR_TEST = "test('refuses a two-digit year', () => assert.throws(() => parseDate('24-02-29')));\n";

const PROJECT = {
  'src/parse-date.js': PARSER,
  'test/parse-date.test.js': TEST,
  'model/calendar.sysml': 'package Calendar {\n  part def Clock;\n  part def Scheduler { part clock : Clock; }\n}\n',
  '.dev-triangle/verify.json': suiteFile(['node --check src/parse-date.js', 'node --test']),
  'PHASES.md':
    '# Plan\n\n## Phase 1: Parsing\n\nStatus: completed\n\n- [x] Read ISO dates\n- [x] Refuse month 13\n\n' +
    '## Phase 2: Documents\n\nStatus: pending\n\n- [ ] Write the README\n\n' +
    '## Phase 3: Time zones\n\nStatus: pending\n\n- [ ] Read offsets\n- [ ] Read zone names\n',
};

const report = (verdict, summary, ...findings) =>
  `verdict: ${verdict}\n\n## Summary\n${summary}\n\n## Findings\n${findings.map((each) => `- ${each}`).join('\n')}`;

const WORK = [
  {
    when: 'write the year with four digits',
    write: { 'src/parse-date.js': withYearRule('year < 1000') },
    report: '## Summary\nI had the comparison the wrong way round. Years below 1000 are now refused.',
  },
  {
    when: 'two-digit years',
    write: { 'src/parse-date.js': withYearRule('year > 1000'), 'test/parse-date.test.js': TEST + YEAR_TEST },
  },
  { when: 'Write the README', write: { 'README.md': '# Calendar\n' } },
  {
    when: 'Rename the clock',
    write: { 'model/calendar.sysml': PROJECT['model/calendar.sysml'].replace('def Clock', 'def Timer') },
  },
  { when: 'month names', write: { 'src/parse-date.js': PARSER.replace('MONTHS = 12', 'MONTHS = 13') } },
  { when: 'List the holidays', write: { 'holidays.md': '# Holidays\n' } },
  { when: 'List the seasons', write: { 'seasons.md': '# Seasons\n' } },
  {
    when: 'Cache',
    print: 'Reading src/parse-date.js\nAdding a cache of 500 entries\nRunning the tests',
    hold: 'never',
  },
];

const REVIEW = [
  { when: 'Rename the clock', report: report('fail', 'Scheduler still refers to Clock.', 'Rename the reference too.') },
  { when: 'Write the README', report: report('pass', 'It is a start.') },
  {
    report: report(
      'pass',
      'Two-digit years are refused with a clear message, and a test covers it.',
      'A three-digit year is refused too, which the goal does not mention.',
    ),
  },
];

/** A day's work, done by scripted agents and the Jules emulator: a job in each state that the page can show. */
export async function showcase(box, jules) {
  const providers = {
    builder: scriptedAgent(box, 'builder', WORK).provider,
    rival: scriptedAgent(box, 'rival', [{ write: { 'src/parse-date.js': withYearRule('year < 100') } }]).provider,
    reviewer: scriptedAgent(box, 'reviewer', REVIEW).provider,
  };
  box.profile({ worker: 'builder', verifier: 'reviewer', providers });
  const repoPath = box.repo(PROJECT, 'calendar');
  jules.script = {
    plan: ['Parse the offset', 'Apply it to the date', 'Add tests for half-hour zones'],
    rounds: [{ question: 'Is a date with no offset in UTC, or in the local zone?' }],
  };
  jules.host(box, repoPath);
  const [server, overseer] = await Promise.all([box.connect(), box.connect('overseer')]);
  const start = async (goal, args) => (await server.call('task_delegate', { goal, repoPath, ...args })).job.id;
  const finish = async (goal, args) => (await settled(server, await start(goal, args))).id;

  const plan = await finish('Read time zone offsets', { worker: 'jules' });
  await overseer.call('run_phase', { repo: repoPath, phase: 'Documents', delegate: true });
  box.commit(repoPath, {}, 'Start the second phase');
  const landed = (await settled(server, (await server.call('job_list', { limit: 1 })).jobs[0].id)).id;
  await server.call('task_land', { jobId: landed });
  const [rejected, failing] = await Promise.all([
    finish('Rename the clock in the model', { maxRepairs: 0 }),
    finish('Accept month names', { maxRepairs: 0 }),
  ]);
  const verified = await finish('Refuse two-digit years in the date parser', {
    acceptanceCriteria: ['The error says how to write the year', 'Four-digit years parse as before'],
  });
  const running = await start('Cache parsed dates');
  const session = (
    await server.call('jules_create_session', {
      prompt: 'Survey the date libraries',
      source: 'acme/app',
      requirePlanApproval: true,
    })
  ).job.id;
  await settled(server, session);
  return { server, repoPath, jobs: { plan, landed, rejected, failing, verified, running, session } };
}

/** What follows the showcase: a question, a best of two, and a merge queue that never moves. */
export async function evening(box, { server, repoPath, jobs }) {
  const finish = async (goal, args) =>
    (await settled(server, (await server.call('task_delegate', { goal, repoPath, ...args })).job.id)).id;
  // The suite waits for good on the first tree that has both changes, which is the landing's.
  const wait = "if (['holidays.md', 'seasons.md'].every(require('node:fs').existsSync)) setInterval(() => {}, 1000);";
  const almanac = box.repo({ 'wait.js': wait, '.dev-triangle/verify.json': suiteFile(['node wait.js']) }, 'almanac');
  await server.call('task_reply', { jobId: jobs.plan, approvePlan: true });
  const [attempts] = await Promise.all([
    finish('Refuse two-digit years, best of two', { workers: ['builder', 'rival'], maxRepairs: 0 }),
    ...['holidays', 'seasons'].map((name) => finish(`List the ${name}`, { repoPath: almanac, verifier: 'none' })),
  ]);
  return { ...jobs, attempts };
}
