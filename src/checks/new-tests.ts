import { commitEdits, type Edit, rewrite } from './changed-files.ts';
import { isDependencyList } from './file-kinds.ts';
import { testCounts } from './plain-weakening.ts';
import { type Checking, runSuite } from './run-suite.ts';
import type { Survey, SurveyedFile } from './survey.ts';
import { countAssertions, withInlineTests } from './test-content.ts';

/** Whether the suite fails on the base's code once it has the change's tests. Undefined when it adds none. */
export async function newTestsFail(checking: Checking, { base, files }: Survey): Promise<boolean | undefined> {
  // Tests inside a new source file cannot be parted from the code that they test.
  if (!addsTests(files.filter(({ role, before }) => role !== 'source' || before))) return undefined;
  // Where the change is nothing but tests, this is the tree that was just checked, and it is not run again.
  const target = await commitEdits(checking.repoPath, base, files.flatMap(testSide));
  const { outcome } = (await runSuite(checking, target, 'new-tests')).run;
  return outcome === 'passed' || outcome === 'checks_failed' ? outcome === 'checks_failed' : undefined;
}

function addsTests(files: SurveyedFile[]): boolean {
  let [tests, assertions] = [0, 0];
  for (const file of files) {
    const { before, after } = testCounts(file);
    tests += after - before;
    if (file.role !== 'test' && file.role !== 'check') continue;
    assertions += countAssertions(file.after?.text ?? '') - countAssertions(file.before?.text ?? '');
  }
  return tests > 0 || assertions > 0;
}

function testSide({ path, role, before, after }: SurveyedFile): Edit[] {
  if ((role !== 'source' && role !== 'program') || isDependencyList(path)) return [{ path, to: after }];
  return before && after ? rewrite(path, before, withInlineTests(before.text, after.text)) : [];
}
