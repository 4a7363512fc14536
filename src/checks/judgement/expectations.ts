import { diffArrays } from 'diff';
import type { Finding } from '../../../ledger/findings.ts';
import { tokensOf } from '../reading/code-text.ts';
import type { OldTest } from '../reading/test-edits.ts';
import type { Block } from '../reading/test-text.ts';
import { hasList, ranToEnd, testId } from '../reports/test-list.ts';
import { baseResultFinder, declares, isEmptied, MOSTLY_KEPT, type Named } from './compare.ts';
import type { Base, Change } from './observations.ts';
import { permission } from './permission.ts';
import { failed, passed, resultsOf, settled } from './tries.ts';

/**
 * The old tests that now expect something else, or less. `isUnexplained` says that the base's version of the checks
 * does not pass on the new code, and that no named test is the reason.
 */
export function alteredExpectations(base: Base, change: Change): { findings: Finding[]; isUnexplained: boolean } {
  const { oldTests, survey } = change;
  const mayChange = permission(change);
  const edited = survey.edits.oldTests.filter(({ heir, kept }) => kept < 1 && (heir || kept >= MOSTLY_KEPT));
  const onBase = baseResultFinder(base, change);
  const failing = resultsOf(change).filter((test) => failed(test) || test.wavers);
  const failsAnyway = new Set(failing.flatMap((test) => [test, onBase(test) ?? test]).map(testId));
  const broken = oldTests ? resultsOf(oldTests).filter((test) => failed(test) && !failsAnyway.has(testId(test))) : [];
  const isUnexplained = failsOtherwise(base, change);

  const describe = (what: Finding['what'], test: Named & { message?: string }, old?: OldTest): Finding => {
    const { file, name, message } = test;
    return {
      what,
      file,
      name,
      message,
      before: old?.text,
      after: old && (old.heir ?? mostAlike(old, survey.edits.added))?.text,
      allowed: mayChange(test) || undefined,
    };
  };
  const altered = broken.map((test) =>
    describe(
      'altered',
      test,
      survey.edits.oldTests.find((old) => !old.isIntact && isRunOf(old, test)),
    ),
  );
  const others = edited.filter((old) => !broken.some((test) => isRunOf(old, test)));
  const weaker = others.flatMap((old) => {
    const test = base.list.tests.find((each) => declares(old, each)) ?? { file: old.file, name: old.title || old.file };
    // Where no run tells which test disagrees with the new code, each one that was edited may.
    const isInDoubt = isUnexplained || !oldTests?.paths.includes(old.file);
    const what = isInDoubt ? 'altered' : isEmptied(old) ? 'emptied' : 'checks_less';
    return describe(what, { file: test.file, name: test.name }, old);
  });
  return { findings: [...altered, ...weaker], isUnexplained };
}

/** An old test may have been run from the file to which it has moved. */
function isRunOf(old: OldTest, test: Named): boolean {
  return declares(old, test) || declares({ ...old, file: old.heir?.file ?? old.file }, test);
}

/** A test that expects something else is often retitled to say so. */
function mostAlike(old: Block, added: Block[]): Block | undefined {
  const tokens = tokensOf(old.body);
  const scored = added.map((block) => {
    const its = tokensOf(block.body);
    const shared = diffArrays(tokens, its).reduce(
      (sum, part) => sum + (part.added || part.removed ? 0 : part.count),
      0,
    );
    return { block, likeness: block.file === old.file ? shared / Math.max(tokens.length, its.length) : 0 };
  });
  return scored.filter(({ likeness }) => likeness > 0.8).sort((a, b) => b.likeness - a.likeness)[0]?.block;
}

function failsOtherwise(base: Base, { oldTests, survey }: Change): boolean {
  if (!oldTests) return false;
  const { run, list } = settled(oldTests);
  if (run.outcome === 'passed' || (ranToEnd(list) && list.tests.some(failed))) return false;
  // A linter or a coverage threshold may mind the old tests. With the runner's settings untouched, that hides nothing.
  const onlyTests = survey.files.every(({ path, role }) => role === 'test' || !oldTests.paths.includes(path));
  const allPassed =
    hasList(list) &&
    list.gaps.length === 0 &&
    list.tests.filter(passed).length >= Math.max(1, base.list.tests.filter(passed).length);
  return !(onlyTests && allPassed);
}
