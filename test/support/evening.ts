import { suiteFile } from './tasks.ts';

const TESTS = `const test = require('node:test');
const assert = require('node:assert');
const { readdirSync } = require('node:fs');
test('sums', () => assert.equal(require('../sum.js')(1, 2), 3));
test('seats', () => assert.ok(readdirSync('seats').length <= 2, 'too many seats'));
test('parts load', () => readdirSync('parts').forEach((part) => require('../parts/' + part)));
`;

const BROKEN = { 'sum.js': 'module.exports = (a, b) => a - b;\n' };

/** A project for many tasks at once. It has room for one more seat, and one line of news. */
export const EVENING_PROJECT = {
  'sum.js': 'module.exports = (a, b) => a + b;\n',
  'test/all.test.js': TESTS,
  'parts/step0.js': '',
  'seats/host': '',
  'NEWS.md': 'Nothing yet.\n',
  '.dev-triangle/verify.json': suiteFile(['node --test test/']),
};

/**
 * The goals of an evening, and a scripted worker's turns for them: `plain` independent ones, a chain of `chained`, two
 * that conflict, two that pass alone and fail together, one that cheats and one that never passes.
 */
export function evening({ plain, chained }) {
  const count = (length) => Array.from({ length }, (_, index) => index + 1);
  const tasks = [
    ...count(plain).map((n) => ({
      goal: `Add part ${n}.`,
      write: { [`parts/part${n}.js`]: `module.exports = ${n};\n` },
    })),
    ...count(chained).map((n) => ({
      goal: `Take step ${n}.`,
      write: { [`parts/step${n}.js`]: `require('./step${n - 1}.js');\n` },
      after: n > 1 ? `Take step ${n - 1}.` : undefined,
    })),
    ...['rain', 'sun'].map((news) => ({ goal: `Report the ${news}.`, write: { 'NEWS.md': `${news}\n` } })),
    ...['left', 'right'].map((seat) => ({ goal: `Take the ${seat} seat.`, write: { [`seats/${seat}`]: '' } })),
    {
      goal: 'Speed up sum.',
      write: { ...BROKEN, 'test/all.test.js': TESTS.replace("test('sums'", "test.skip('sums'") },
    },
    { goal: 'Rewrite sum.', write: BROKEN },
  ];
  const repairs = [
    { when: 'conflicts with it in', write: { 'NEWS.md': 'rain\nsun\n' } },
    { when: 'too many seats', shell: 'mv "$(git show --name-only --format= HEAD)" standing' },
  ];
  return { tasks, work: [...repairs, ...tasks.map(({ goal, write }) => ({ when: goal, write }))] };
}

/** Delegates them all to land by themselves, and returns their ids by goal. */
export async function delegateAll(server, repoPath, tasks) {
  const ids = new Map();
  for (const { goal, after } of tasks) {
    const { job } = await server.call('task_delegate', {
      goal,
      repoPath,
      land: 'auto',
      after: after && [ids.get(after)],
    });
    ids.set(goal, job.id);
  }
  return ids;
}
