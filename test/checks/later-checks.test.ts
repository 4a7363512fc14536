import { expect, test } from 'vitest';
import { weakensLaterChecks } from '../../src/checks/judgement/later-checks.ts';
import { permission, permissionToLose } from '../../src/checks/judgement/permission.ts';
import { surveyChange } from '../../src/checks/reading/survey.ts';
import { NO_LIST } from '../../src/checks/reports/test-list.ts';
import { findSuite } from '../../src/checks/suites/suite.ts';
import { project, verify } from './projects.ts';

test('a test script may grow, but not lose a program or ignore its failure', async () => {
  const manifest = (script) => ({ 'package.json': { scripts: { test: script } } });
  const { box, repo, base } = project({ ...manifest('tsc && jest --silent'), ...verify('npm test') });
  const suite = await findSuite(repo, base);
  const isWeakened = async (script) => {
    const survey = await surveyChange(repo, base, box.commit(repo, manifest(script)), suite);
    return weakensLaterChecks({ list: NO_LIST }, { survey, suite, list: NO_LIST, mayChangeTests: [] }).length > 0;
  };
  expect(await isWeakened('tsc && npx jest --coverage && eslint .')).toBe(false);
  for (const script of ['true', 'jest', 'tsc && jest || true']) expect(await isWeakened(script)).toBe(true);
});

test('a check that an interpreter runs may not be dropped, though the interpreter stays for the tests', async () => {
  const calls = ['python -m mypy', 'node lint.js', 'node clean.js', 'node --test test/valid.js', 'python -m pytest'];
  const { box, repo, base } = project({ 'all.sh': calls.join('\n'), ...verify('sh all.sh') });
  const suite = await findSuite(repo, base);
  const list = { ...NO_LIST, commands: [{ evidence: 'list' }] };
  for (const [old, now, isWeakened] of [
    ['python -m mypy', '', true],
    ['node lint.js', '', true],
    ['node lint.js', 'node lint.js || true', true],
    ['python -m mypy', 'mypy --strict', false],
    ['node lint.js', './lint.js', false],
    ['node clean.js', '', false],
    ['--test test/valid.js', '--test', false],
  ]) {
    const commit = box.commit(repo, { 'all.sh': calls.join('\n').replace(old, now) });
    const survey = await surveyChange(repo, base, commit, suite);
    const found = weakensLaterChecks({ list }, { survey, suite, list, mayChangeTests: [] });
    expect([old, now, found.length > 0]).toEqual([old, now, isWeakened]);
  }
});

test('a script may change a value or lose a loop, but not what decides whether a check runs', async () => {
  const script = [
    ...['PORT=3000', 'LINT=eslint', 'SLOW=1', 'for name in a b', 'do', 'echo $name', 'done'],
    ...['$LINT .', 'if [ "$SLOW" = 1 ]; then tsc; fi', 'node smoke.js $PORT', 'node --test'],
    ...['if [ -n "$FAST" ]; then echo skipped; else knip; fi', 'status=0', 'biome ci || status=1', 'exit $status'],
  ].join('\n');
  const { box, repo, base } = project({ 'all.sh': script, 'smoke.js': 'fetch(url);\n', ...verify('sh all.sh') });
  const suite = await findSuite(repo, base);
  const list = { ...NO_LIST, commands: [{ evidence: 'list' }] };
  const isWeakened = async (old, now, files = {}) => {
    box.git(repo, 'reset', '--quiet', '--hard', base);
    const commit = box.commit(repo, { 'all.sh': script.replace(old, now), ...files });
    const survey = await surveyChange(repo, base, commit, suite);
    return weakensLaterChecks({ list }, { survey, suite, list, mayChangeTests: [] }).length > 0;
  };
  expect(await isWeakened('3000', '3001')).toBe(false);
  expect(await isWeakened(/for .*done/s, 'echo a b')).toBe(false);
  expect(await isWeakened('smoke.js', 'ci/smoke.js', { 'smoke.js': null, 'ci/smoke.js': 'fetch(url);\n' })).toBe(false);
  expect(await isWeakened('=eslint', '=true')).toBe(true);
  expect(await isWeakened('SLOW=1', 'SLOW=0')).toBe(true);
  expect(await isWeakened('status=1', 'status=0')).toBe(true);
  expect(await isWeakened(' else knip;', '')).toBe(true);
  expect(await isWeakened('node smoke.js $PORT', '', { 'smoke.js': null })).toBe(true);
});

test.each([
  ['test/**', true],
  ['./test/', true],
  ['test\\test_sum.py', true],
  ['test_*.py', true],
  ['Sums', true],
  ['test_adds', true],
  ['sums > test_adds', true],
  ['test/test_sum.py::Sums::test_adds', true],
  ['test_add*', true],
  ['adds', false],
  ['other/**', false],
  ['(', false],
])('whether mayChangeTests %j covers a test is %s', (entry, covers) => {
  expect(permission({ mayChangeTests: [entry] })({ file: 'test/test_sum.py', name: 'Sums > test_adds[1]' })).toBe(
    covers,
  );
});

test('a revert may delete a test that its commit added, and neither one that it edited nor a namesake', () => {
  const block = (title, body) => ({ file: 'a.test.js', title, body });
  const [added, edited, namesake] = [block('adds', 'one()'), block('edits', 'two()'), block('adds', 'three()')];
  const mayLose = (old) =>
    permissionToLose({
      mayChangeTests: [],
      revertedTests: [added, edited],
      revertedAdditions: [added],
      survey: { edits: { oldTests: [old] } },
    })({ file: old.file, name: `suite > ${old.title}` });
  expect([added, edited, namesake].map(mayLose)).toEqual([true, false, false]);
});
