import { extname, posix } from 'node:path';
import { declares, type Named, unlisted } from '../judgement/compare.ts';
import type { Base, Change } from '../judgement/observations.ts';
import { pathMatcher, permission } from '../judgement/permission.ts';
import { failed, settled } from '../judgement/tries.ts';
import type { Survey, SurveyedFile } from '../reading/survey.ts';
import type { OldTest } from '../reading/test-edits.ts';
import { assertionsIn } from '../reading/test-text.ts';
import { sabotage, testSide, undoing } from '../reading/variants.ts';
import { hasList } from '../reports/test-list.ts';
import { commitEdits, type Edit } from '../trees/changed-files.ts';
import { observe, observeOnce, type Trial } from './observe.ts';

/**
 * Runs the base's tests, the way that the base runs them, on the new code. Undefined when the change's own run was
 * that already: it left the checks alone, moved or renamed tests, or added tests that keep to themselves.
 */
export async function tryOldTests(trial: Trial, base: Base, change: Change): Promise<Change['oldTests']> {
  const { survey } = change;
  const isProtected = pathMatcher(change.suite.protect);
  const undo = undoing(survey, hasList(change.list));
  const undone = survey.files
    .filter((file) => !isMeantToChange(file, base, change))
    .map((file) => ({ file, edits: undo(isProtected(file.path) ? { ...file, role: 'runner' } : file) }));
  const isSettled = (file: SurveyedFile) => leavesOldTests(file, survey);
  const open = undone.filter(({ file, edits }) => edits.length > 0 && !isSettled(file)).map(({ file }) => file);
  if (open.length === 0) return undefined;

  const runLeaving = async (isLeft: (file: SurveyedFile) => boolean) => {
    const edits = undone.flatMap(({ file, edits }) => (isLeft(file) ? [] : edits));
    return observe(trial, await commitEdits(trial.repoPath, survey.commit, edits), 'base-tests');
  };
  const tryLeaving = async (isLeft: (file: SurveyedFile) => boolean) => {
    const first = await runLeaving(isLeft);
    const isTold = ['passed', 'could_not_check'].includes(first.run.outcome) || first.list.tests.some(failed);
    if (isTold || !survey.files.some(isSettled)) return first;
    // A suite may fail for the mere lack of the new tests: it has a coverage threshold, or would have none at all.
    const second = await runLeaving((file) => isLeft(file) || isSettled(file));
    return second.run.outcome === 'passed' ? second : first;
  };
  const seen = await tryLeaving(() => false);
  // If a program is the product after all, putting it back has hidden its faults from the other tests.
  const isProgram = ({ role }: SurveyedFile) => role === 'program';
  const mayHide = seen.run.outcome === 'passed' && open.some(isProgram) && !open.every(isProgram);
  return { ...(mayHide ? await tryLeaving(isProgram) : seen), paths: open.map(({ path }) => path) };
}

/** Whether the old tests of a file, other than those that `mayChange`, run in the change as they did on the base. */
function leavesOldTests({ path, role, before }: SurveyedFile, { edits }: Survey, mayChange = (_old: OldTest) => false) {
  const old = edits.oldTests.filter(({ file }) => file === path);
  const holdsTests = old.length > 0 || (role === 'source' && edits.now.some(({ file }) => file === path));
  const isNew = !before && (role === 'test' || role === 'fixture');
  return (
    (holdsTests || isNew) && old.every((test) => test.isIntact || mayChange(test)) && !edits.disturbed.includes(path)
  );
}

/** `mayChangeTests` names the file, or every test that the change affects in it. It never covers how tests are run. */
function isMeantToChange(file: SurveyedFile, base: Base, change: Change): boolean {
  const { survey } = change;
  const { path, role, after } = file;
  const mayChange = permission(change);
  if ((role === 'test' || role === 'fixture') && mayChange({ file: path, name: '' })) return true;
  const below = base.list.tests.filter((test) => test.file.startsWith(`${posix.dirname(path)}/`));
  const isDeleted = (test: Named) => survey.files.some((each) => each.path === test.file && !each.after);
  // A package's settings and helpers go with the last of its tests.
  if (!after && below.length > 0 && below.every((test) => mayChange(test) && isDeleted(test))) return true;
  const isNamed = (old: OldTest) =>
    [{ file: path, name: old.title }, ...base.list.tests.filter((test) => declares(old, test))].some(mayChange);
  return !leavesOldTests(file, survey) && leavesOldTests(file, survey, isNamed);
}

/** Runs the change's tests on the base's code, if it adds any. */
export async function tryNewTests(trial: Trial, { survey, list }: Change, added: number): Promise<Change['newTests']> {
  const { base, files, edits } = survey;
  // Tests inside a new source file cannot be parted from the code that they test.
  const isParted = (path: string) =>
    !files.some((file) => file.path === path && file.role === 'source' && !file.before);
  const grew = edits.oldTests.some(({ body, heir }) => assertionsIn(heir?.body ?? '') > assertionsIn(body));
  if (hasList(list) ? added === 0 : !grew && !edits.added.some(({ file }) => isParted(file))) return undefined;
  return observeOnce(trial, await commitEdits(trial.repoPath, base, files.flatMap(testSide)), 'new-tests');
}

/** Finds out whether anything loads the test files of which no list and no failure has shown a sign. */
export async function trySabotage(trial: Trial, change: Change): Promise<Change['sabotaged']> {
  const { commit, files, edits } = change.survey;
  const { list } = settled(change);
  const isListed = hasList(list);
  if (
    !isListed &&
    change.newTests?.run.outcome === 'checks_failed' &&
    edits.oldTests.every(({ heir, file }) => !heir || heir.file === file)
  )
    return undefined;
  const silent = new Set(unlisted(isListed ? edits.added : edits.now, list.tests).map(({ file }) => file));
  // A compiler fails on a broken file whether or not its tests would run, and the list has said that they do not.
  const isCompiled = (path: string) =>
    /\.(go|rs|java|kt)$/.test(path) && list.tests.some(({ file }) => extname(file) === extname(path));
  const doubtful = files.filter(
    ({ path, role, before }) => silent.has(path) && role === 'test' && (isListed ? !isCompiled(path) : !before),
  );
  const broken: Edit[] = doubtful.flatMap(sabotage);
  if (broken.length === 0) return undefined;
  const seen = await observeOnce(
    { ...trial, isAgain: true },
    await commitEdits(trial.repoPath, commit, broken),
    'sabotage',
  );
  return { ...seen, paths: doubtful.map(({ path }) => path) };
}
