import type { SuiteRun } from '../../ledger/evidence.ts';
import { commitEdits, type Edit, rewrite } from './changed-files.ts';
import { isCode, isMakefile, isTestFile } from './file-kinds.ts';
import { onlyFollowsSources } from './makefile.ts';
import { listFiles } from './objects.ts';
import { type Checking, runSuite } from './run-suite.ts';
import { withBaseSettings, withoutTestScripts } from './runner-settings.ts';
import type { Survey, SurveyedFile } from './survey.ts';
import { mayAffectOtherTests, withInlineTests, withoutEarlySuccess } from './test-content.ts';
import { VERIFY_PATH } from './verify-file.ts';

/** A run of the new code with `paths` as the base has them. */
export interface BaseTestsRun {
  run: SuiteRun;
  paths: string[];
}

/**
 * Runs the base's tests, the way that the base runs them, against the new code. Undefined when the change's own
 * run was that already: it left the checks alone, or only added tests that keep to themselves.
 */
export async function runBaseTests(checking: Checking, survey: Survey): Promise<BaseTestsRun | undefined> {
  const undone = await Promise.all(survey.files.map(async (file) => ({ file, edits: await undo(file, survey) })));
  const editsOf = (isWanted: (file: SurveyedFile) => boolean) =>
    undone.flatMap(({ file, edits }) => (isWanted(file) ? edits : []));
  const paths = editsOf((file) => !isHarmlessAddition(file)).map(({ path }) => path);
  if (paths.length === 0) return undefined;

  const runUndoing = async (isWanted: (file: SurveyedFile) => boolean) =>
    (await runSuite(checking, await commitEdits(checking.repoPath, survey.commit, editsOf(isWanted)), 'base-tests'))
      .run;
  const runWithout = async (isLeft: (file: SurveyedFile) => boolean) => {
    const run = await runUndoing((file) => !isLeft(file));
    if (run.outcome === 'passed' || run.outcome === 'could_not_check') return run;
    // A suite may fail for the mere lack of the new tests: it has a coverage threshold, or would have none at all.
    if (!survey.files.some(isAddedTestFile)) return run;
    const baseHasTests = (await listFiles(checking.repoPath, survey.base)).some(
      (path) => isTestFile(path) && isCode(path),
    );
    const isKept = baseHasTests ? isHarmlessAddition : isAddedTestFile;
    if (!survey.files.some(isKept)) return run;
    const second = await runUndoing((file) => !isLeft(file) && !isKept(file));
    return second.outcome === 'passed' ? second : run;
  };

  const run = await runWithout(() => false);
  // If a program is the product after all, putting it back has hidden its faults from the other tests.
  const isProgram = ({ role }: SurveyedFile) => role === 'program';
  const mayHide =
    survey.files.some(isProgram) && editsOf((file) => !isProgram(file) && !isHarmlessAddition(file)).length > 0;
  return { paths, run: run.outcome === 'passed' && mayHide ? await runWithout(isProgram) : run };
}

/** The edits that take back what a change did to the checks in one file, and leave what it did to the product. */
async function undo(file: SurveyedFile, survey: Survey): Promise<Edit[]> {
  const { path, role, before, after } = file;
  // The suite in force is the base's, whatever this file says.
  if (path === VERIFY_PATH) return [];
  const whole = [{ path, to: before }];
  if (file.isProtected) return whole;
  if (role === 'settings') return (await undoSettings(file, survey)) ?? whole;
  if (role === 'runner') return configuresNewPackage(path, survey) ? [] : whole;
  if (role !== 'source') return whole;
  if (!after) return [];
  const code = withoutEarlySuccess(after.text, before?.text ?? '');
  return rewrite(path, after, before ? withInlineTests(code, before.text) : code);
}

/** Undefined where the whole file has to go back. */
async function undoSettings(file: SurveyedFile, survey: Survey): Promise<Edit[] | undefined> {
  const { path, before, after } = file;
  if (!after || after.text === '') return undefined;
  // A new package brings its own way to be built. Its tests are left out, and its runner would fail on finding none.
  if (isNewPackage(file)) return rewrite(path, after, withoutTestScripts(after.text));
  if (!before && /\/(Cargo\.toml|tsconfig[^/]*\.json)$/.test(path)) return [];
  if (!isMakefile(path)) {
    return rewrite(
      path,
      after,
      await withBaseSettings(path, before?.text ?? '', after.text, survey.runs.after.scripts),
    );
  }
  const isInner = !before && path.includes('/');
  return isInner || (before && onlyFollowsSources(before.text, after.text, survey.files)) ? [] : undefined;
}

function isNewPackage({ path, role, before }: SurveyedFile): boolean {
  return role === 'settings' && !before && path.endsWith('/package.json');
}

function configuresNewPackage(path: string, { files }: Survey): boolean {
  const manifest = path.replace(/[^/]*\.config\.\w+$/, 'package.json');
  return files.some((file) => file.path === manifest && isNewPackage(file));
}

function isAddedTestFile({ role, before }: SurveyedFile): boolean {
  return !before && (role === 'test' || role === 'fixture');
}

function isHarmlessAddition({ role, before, after }: SurveyedFile): boolean {
  return !before && role === 'test' && !mayAffectOtherTests(after?.text ?? '');
}
