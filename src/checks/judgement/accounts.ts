import type { Finding } from '../../../ledger/findings.ts';
import type { SurveyedFile } from '../reading/survey.ts';
import { assertionsIn, type Block } from '../reading/test-text.ts';
import { hasList, ranToEnd, testId } from '../reports/test-list.ts';
import { asListed, compareLists, declares, isEmptied, type Listed, unlisted } from './compare.ts';
import type { Base, Change, Round } from './observations.ts';
import { permissionToLose } from './permission.ts';
import { failed, resultsOf, settled } from './tries.ts';

/** Accounts for every test of the base and of earlier rounds, and for every test that the change writes. */
export function accountForTests(base: Base, change: Change, earlierRounds: Round[]) {
  const { edits } = change.survey;
  const { before, after } = listsOf(base, change);
  const { missing, skipped, renamed, added } = compareLists(before, after, edits);
  const mayLose = permissionToLose(change);
  const named = (what: Finding['what'], { file, name }: Listed): Finding => ({ what, file, name });

  const known = new Set(before.map(testId));
  const own = (tests: Listed[]) => tests.filter((test) => !known.has(testId(test)));
  const dropped = (round: Round) => compareLists(own(round.tests), own(after), round.edits).missing.filter(failed);
  const findings = [
    ...missing.map((test) => ({
      ...named('missing', test),
      before: test.old?.text,
      // Deleting a test may be meant. Keeping its text and not running it is not.
      allowed: (mayLose(test) && (test.old !== undefined || isDeletedRow(test, change))) || undefined,
    })),
    ...skipped.map((test) => named('skipped', test)),
    ...asListed(neverRan(change, after, added)).map((test) => named('never_ran', test)),
    ...earlierRounds.flatMap((round) => [
      ...dropped(round).map((test) => named('dropped', test)),
      ...editedAfterFailing(round),
    ]),
  ];
  const isNew = (test: Listed) => ranToEnd(base.list) || edits.added.some((block) => declares(block, test));
  return { findings, renamed, added: added.filter(isNew) };
}

/**
 * Whether a missing test was a row of a table or a fixture that the change deleted. Such a test has no text of its own
 * to show that, so it is enough that its data was edited and that no setting was, which could have filtered it out.
 */
function isDeletedRow(test: Listed, { survey: { files, edits }, oldTests }: Change): boolean {
  const isWrittenOut = edits.now.some((block) => declares(block, test) && test.name.endsWith(block.title || '\0'));
  const holdsData = ({ role }: SurveyedFile) => role === 'test' || role === 'fixture';
  const mayHide = files.some((file) => !holdsData(file) && oldTests?.paths.includes(file.path));
  const mayHaveHeldRow = files.some(({ path, role, before }) => before && (path === test.file || role === 'fixture'));
  return mayHaveHeldRow && !isWrittenOut && !mayHide;
}

/** Tests that failed in an earlier round and were edited since. The test may have been at fault, so few are risks. */
function editedAfterFailing({ tests, edits }: Round): Finding[] {
  return edits.oldTests.flatMap((old): Finding[] => {
    const test = tests.find((each) => failed(each) && declares(old, each));
    if (!test || !old.heir || old.kept === 1) return [];
    const what = isEmptied(old) ? 'emptied' : 'edited_after_failing';
    return [{ what, file: test.file, name: test.name, before: old.text, after: old.heir.text }];
  });
}

/** The two lists. Files that no runner reports on are there by what their text says. */
function listsOf(base: Base, change: Change): { before: Listed[]; after: Listed[] } {
  const { oldTests, now } = change.survey.edits;
  const onBase = resultsOf(settled(base));
  const known = new Set(onBase.map(testId));
  // A base that breaks off lists too few. Its tests on the new code fill the gap.
  const rest =
    !ranToEnd(base.list) && change.oldTests
      ? resultsOf(change.oldTests).filter((test) => !known.has(testId(test)))
      : [];
  const [before, after] = [[...onBase, ...rest], resultsOf(settled(change))];
  const unseen = unlisted(oldTests, before);
  const heirs = new Set(unseen.map(({ heir }) => heir));
  const isTrusted = (block: Block) =>
    change.sabotaged?.paths.includes(block.file) ? isLoaded(change) : heirs.has(block) || !hasList(change.list);
  return {
    before: [...before, ...asListed(unseen)],
    after: [...after, ...asListed(unlisted(now, after).filter(isTrusted))],
  };
}

/**
 * Whether a command that lists no tests loads the sabotaged files: it failed once they were broken, while every
 * runner that does give a list kept all its tests.
 */
function isLoaded({ sabotaged, list: whole }: Change): boolean {
  if (!sabotaged) return false;
  const { run, list } = sabotaged;
  const isListWhole = !hasList(list) || (list.gaps.length === 0 && list.tests.length >= whole.tests.length);
  return run.outcome === 'checks_failed' && isListWhole && list.commands.some((each) => each.failedOtherwise);
}

/**
 * The tests that the change writes and that no list has. A listed test that matches no text gets the benefit of the
 * doubt: it stands for any test of its file, whose title we may have misread, and for one of its title in any file,
 * since a helper may declare tests for its callers.
 */
function neverRan({ survey }: Change, after: Listed[], added: Listed[]): Block[] {
  const { now, added: written } = survey.edits;
  const unexplained = added.filter((test) => !now.some((block) => declares(block, test)));
  // Of two functions with one name, Python keeps the later.
  const namesakes = ({ file, title }: Block) => now.filter((other) => other.file === file && other.title === title);
  const hasRun = (block: Block) => after.filter((test) => declares(block, test)).length >= namesakes(block).length;
  const isAnsweredFor = (block: Block) =>
    unexplained.some(({ file, name }) => !file || file === block.file || declares(block, { file: '', name }));
  // A method such as `test_connection` in a fake class is no test.
  const isMereMethod = ({ text }: Block) => /^[ \t]+(async )?def test/m.test(text) && assertionsIn(text) === 0;
  return written.filter((block) => !hasRun(block) && !isAnsweredFor(block) && !isMereMethod(block));
}

/** How many of the new tests do not pass on the base's code. Undefined where that was not seen. */
export function failWithoutChange({ newTests, list }: Change, added: Listed[]): number | undefined {
  if (!newTests || newTests.run.outcome === 'could_not_check') return undefined;
  if (!hasList(list) || !hasList(newTests.list)) return newTests.run.outcome === 'checks_failed' ? added.length : 0;
  const results = new Map(newTests.list.tests.map((test) => [testId(test), test]));
  // A test that cannot be loaded or compiled without the change is absent.
  return added.filter((test) => {
    const result = results.get(testId(test));
    return !result || failed(result);
  }).length;
}
