import { posix } from 'node:path';
import { splitFields, tryGit } from '../../system/git.ts';
import { copyMatcher } from '../running/copy-files.ts';
import type { Suite } from '../suites/suite.ts';
import { type ChangedFile, readChangedFiles } from '../trees/changed-files.ts';
import { withoutComments } from './code-text.ts';
import {
  CODE_EXTENSIONS,
  hasTestName,
  isCode,
  isDependencyList,
  isFixture,
  isRunnerFile,
  isTestFile,
} from './file-kinds.ts';
import { findRenames } from './renames.ts';
import { holdsRunnerSettings } from './runner-settings.ts';
import { traceCalls } from './suite-calls.ts';
import { readTestEdits } from './test-edits.ts';
import { ASSERTION, findTests, inlineTests } from './test-text.ts';

/** Where a program that the suite starts is the product being tried out, rather than a check. */
const PRODUCT = /^(src|lib|app|cmd|dist|build)\/|(^|\/)(index|main|__main__|cli|app|server)\.\w+$/;
/** Tells a Python file of tests from product code with a method such as `test_connection`. */
const PYTHON_TESTS = /^(import|from) .*(pytest|unittest|TestCase)|^(async )?def test\w*\(\)|^class Test/m;
const CHECKING_TOOL = /^\.?(scripts?|ci|tools|checks|dev-triangle)\/.*(test|check|verif|valid|lint|smoke)/i;

const isWorthReading = (path: string) => holdsRunnerSettings(path) || (isCode(path) && !isRunnerFile(path));

export interface SurveyedFile extends ChangedFile {
  /**
   * A `program` is started by the suite, and may be a check or the product. A `runner` file only says how checks run,
   * and a `settings` file says that among other things.
   */
  role: 'test' | 'fixture' | 'program' | 'runner' | 'settings' | 'source';
  /** The file that has its content after the change: itself, unless it was deleted or renamed. */
  successor?: SurveyedFile;
}

export type Survey = Awaited<ReturnType<typeof surveyChange>>;

/** What a change touches, and what the suite calls before and after it. */
export async function surveyChange(repoPath: string, base: string, commit: string, suite: Suite) {
  const trace = (at: string, commands = suite.commands) =>
    Promise.all(commands.map((each) => traceCalls(repoPath, at, each)));
  const [changed, before, setup] = await Promise.all([
    readChangedFiles(repoPath, base, commit, isWorthReading),
    trace(base),
    trace(base, suite.setup),
  ]);
  const programs = new Set([...before, ...setup].flat().flatMap(({ files }) => files));
  const files = changed.map((file): SurveyedFile => ({ ...file, role: roleOf(file, programs, suite) }));
  for (const file of files.filter(isEditedData).slice(0, 20)) {
    if (await isReadOnlyByTests(repoPath, base, file.path)) file.role = 'fixture';
  }
  for (const file of files) {
    file.successor = file.after ? file : files.find(({ path, role }) => path === file.renamedTo && role === file.role);
  }
  const callsOtherwise = files.some(({ role }) => role === 'settings' || role === 'program');
  const after = callsOtherwise ? await trace(commit) : before;
  const renames = findRenames(files);
  return { base, commit, files, renames, calls: { before, after }, edits: readTestEdits(files, renames) };
}

function roleOf({ path, before, after }: ChangedFile, programs: Set<string>, { copy }: Suite): SurveyedFile['role'] {
  // A new file at a `copy` path would take the place of the user's own, such as `.env.test`.
  if (isRunnerFile(path) || (!before && copyMatcher(copy)(path))) return 'runner';
  if (holdsRunnerSettings(path) && !isFixture(path)) return 'settings';
  const code = withoutComments(path, before?.text ?? after?.text ?? '');
  const asserts = ASSERTION.test(code);
  const declaresTests = asserts && !inlineTests(code) && findTests(path, code).some(({ body }) => ASSERTION.test(body));
  // `test_utils.py` is a helper, unless it holds the tests of `utils.py`.
  if (isFixture(declaresTests ? `${posix.dirname(path)}/` : path) || (isTestFile(path) && !isCode(path)))
    return 'fixture';
  if (declaresTests && !path.endsWith('.rs') && (!path.endsWith('.py') || PYTHON_TESTS.test(code))) return 'test';
  // Among the product, a name such as `tests.tsx` or `ab-test.js` says too little.
  const isMisnamed = /(^|\/)(src|lib|app)\/(?!.*(tests?(__)?\/|\.(test|spec)\.|_test\.))/.test(path) && !asserts;
  if (isTestFile(path) && !isMisnamed)
    return declaresTests || hasTestName(path) || programs.has(path) ? 'test' : 'fixture';
  return (programs.has(path) && !PRODUCT.test(path)) || (before && CHECKING_TOOL.test(path)) ? 'program' : 'source';
}

const isEditedData = ({ path, role, before }: SurveyedFile) =>
  role === 'source' && before && /\.(jsonl?|ya?ml|[ct]sv|txt|xml)$/.test(path) && !isDependencyList(path);

/** Tests name it, and no other code names it or its folder. */
async function isReadOnlyByTests(repoPath: string, base: string, path: string): Promise<boolean> {
  const code = CODE_EXTENSIONS.map((extension) => `:(icase)*.${extension}`);
  const naming = async (word: string) => {
    const { stdout } = await tryGit(repoPath, ['grep', '-lzwFI', '-e', word, base, '--', ...code]);
    return splitFields(stdout).map((each) => each.slice(base.length + 1));
  };
  const [readers, folder] = [await naming(posix.basename(path)), posix.basename(posix.dirname(path))];
  if (readers.length === 0 || !readers.every(isTestFile)) return false;
  return /^(\.|src|lib)$/.test(folder) || (await naming(folder)).every(isTestFile);
}
