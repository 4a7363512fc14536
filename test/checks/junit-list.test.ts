import { expect, test } from 'vitest';
import { hasList } from '../../src/checks/reports/test-list.ts';
import { observe } from './observe.ts';
import { verify } from './projects.ts';

const report = (...cases) =>
  `<?xml version="1.0"?>\n<testsuites><testsuite name="all">${cases.join('')}</testsuite></testsuites>`;
const passing = (name) => report(`<testcase name="${name}"/>`);

test('reads the reports that verify.json names, in the dialects that runners write', async () => {
  const { lines, list, run } = await observe({
    ...verify(['mkdir out; cp made/* out; touch out/notes.xml', 'true'], { reports: 'out' }),
    'spec/sum_spec.rb': '',
    'made/ctest.xml':
      '\ufeff<testsuite name="(empty)">\r\n<testcase name="007" classname="007" status="notrun"/></testsuite>',
    'made/rspec.xml': report(
      '<testcase classname="spec.sum_spec" file="./spec/sum_spec.rb" line="4" name="1 &lt; 2 &#233;"/>',
      '<testcase name="flaky"><flakyFailure message="once"/><system-out><![CDATA[<testcase name="printed"/>]]></system-out></testcase>',
      '<testsuite name="inner"><testcase name="wrong"><failure message="two"><![CDATA[is <not> three]]></failure></testcase></testsuite>',
      '<testcase name="throws"><error/></testcase><testcase name="later"><skipped/></testcase>',
    ),
  });
  expect(lines).toEqual([
    'skipped  (empty) > 007',
    'passed  all > flaky',
    'failed  all > throws',
    'skipped  all > later',
    'failed  all > inner > wrong',
    'passed spec/sum_spec.rb sum_spec > 1 < 2 é',
  ]);
  expect(list.tests[4].message).toBe('two\nis <not> three');
  expect(list.commands.map(({ evidence }) => evidence)).toEqual(['list', 'exit_code']);
  expect(run.outcome).toBe('checks_failed');
});

test("reads Gradle's folder unasked, and finds each class in the module of its report", async () => {
  const xml = report('<testcase classname="a.SumTest$Inner" name="adds()"/>');
  const copyTo = (folder) =>
    `mkdir -p ${folder}/build/test-results/test; cp made.xml ${folder}/build/test-results/test/TEST-a.xml`;
  const { lines } = await observe({
    ...verify([copyTo('core'), copyTo('web'), copyTo('web/src/test/fixture')]),
    'settings.gradle.kts': '',
    'made.xml': xml,
    'core/src/test/kotlin/a/SumTest.kt': '',
    'web/src/test/kotlin/a/SumTest.kt': '',
  });
  expect(lines).toEqual(
    ['core', 'web'].map((name) => `passed ${name}/src/test/kotlin/a/SumTest.kt SumTest > Inner > adds()`),
  );
});

test.each([
  [
    'was committed',
    'touch out/a.xml; test -s pom.xml',
    { 'out/a.xml': passing('old'), 'pom.xml': '<project/>' },
    /wrote no/,
  ],
  ['is a symlink', 'mkdir out; ln -s ../made out/a.xml', { made: passing('linked') }, /wrote no/],
  ['is behind a symlink', 'cp made .git/a.xml; ln -s .git out', { made: passing('linked') }, /wrote no/],
  ['is cut short', 'head -c 80 made > a.xml', { made: passing('cut') }, /a.xml is not JUnit XML/],
  [
    'declares entities',
    'cp made a.xml',
    { made: '<!DOCTYPE a [<!ENTITY b "c">]><testsuite><testcase name="&b;"/></testsuite>' },
    /document type/,
  ],
  ['is too large', 'dd if=/dev/null of=a.xml bs=1 seek=70000000', {}, /over the limit of 64 MiB/],
])('a report that %s is no evidence', async (_title, command, files, message) => {
  const { list, run } = await observe({ ...verify(command, { reports: ['**/*.xml'] }), ...files });
  expect([run.outcome, hasList(list), list.tests]).toEqual(['passed', false, []]);
  expect(list.gaps).toMatchObject([{ kind: 'no_report', message: expect.stringMatching(message) }]);
});

test('tells turbo, nx and Gradle to replay no result', async () => {
  const { log } = await observe(verify('echo $TURBO_FORCE $NX_SKIP_NX_CACHE $GRADLE_OPTS'));
  expect(log).toBe('true true -Dorg.gradle.caching=false\n');
});
