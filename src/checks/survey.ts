import picomatch from 'picomatch';
import { type ChangedFile, readChangedFiles } from './changed-files.ts';
import { copyMatcher } from './copy-files.ts';
import { isCode, isMakefile, isNamedAsTest, isRunnerFile, isTestFile } from './file-kinds.ts';
import { type Invocations, traceInvocations } from './invocations.ts';
import { holdsRunnerSettings } from './runner-settings.ts';
import type { Suite } from './suite.ts';
import { declaresTests } from './test-content.ts';
import { VERIFY_PATH } from './verify-file.ts';

/** A program that the suite starts here is the product, being tried out. */
const PRODUCT = /^(src|lib|app|cmd|dist|build)\/|(^|\/)(index|main|__main__|cli|app|server)\.\w+$/;
/** Folders whose name, deep in the source, may as well mean a specification or end-to-end encryption. */
const DOUBTFUL_FOLDER = /((?:^|\/)(?:src|lib|app|pkg|internal|cmd)\/(?:.*\/)?)(?:specs?|e2e|goldens?)\//i;
const SUBCOMMAND = /((?:^|\/)(?:commands?|cmd)\/)test(?=\.\w+$|\/)/i;
const TOOL_FOLDER = /^\.?(scripts?|ci|tools|checks|dev-triangle)\//;
const NAMED_AS_CHECK = /test|check|verif|valid|lint|smoke|\bci\b/i;

type Role =
  /** Holds tests. */
  | 'test'
  /** Anything else that only tests use. */
  | 'fixture'
  /** A script that does checking of its own. */
  | 'check'
  /** May be a check or the product. */
  | 'program'
  /** Says how checks run. */
  | 'runner'
  /** Says how checks run, among other things. */
  | 'settings'
  | 'source';

export interface SurveyedFile extends ChangedFile {
  role: Role;
  isProtected: boolean;
}

/** What a change touches, and what the suite runs before and after it. */
export interface Survey {
  base: string;
  commit: string;
  files: SurveyedFile[];
  runs: { before: Invocations; after: Invocations };
}

export async function surveyChange(repoPath: string, base: string, commit: string, suite: Suite): Promise<Survey> {
  const isWorthReading = (path: string) =>
    holdsRunnerSettings(path) || (!isRunnerFile(path) && (isCode(path) || /pom\.xml$|\.gradle(\.kts)?$/.test(path)));
  const [changed, before, setup] = await Promise.all([
    readChangedFiles(repoPath, base, commit, isWorthReading),
    traceInvocations(repoPath, base, suite.commands),
    traceInvocations(repoPath, base, suite.setup),
  ]);
  const mayRunOtherwise = changed.some(({ path }) => path === 'package.json' || isMakefile(path));
  const after = mayRunOtherwise ? await traceInvocations(repoPath, commit, suite.commands) : before;

  const programs = new Set([...before.programs, ...setup.programs]);
  const matchesProtect = picomatch(
    suite.protect.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true, nocase: true },
  );
  const files = changed.map((file) => ({
    ...file,
    role: roleOf(file, programs, suite),
    isProtected:
      file.path.toLowerCase() === VERIFY_PATH || suite.protect.includes(file.path) || matchesProtect(file.path),
  }));
  return { base, commit, files, runs: { before, after } };
}

function roleOf({ path, before, after }: ChangedFile, programs: Set<string>, { copy }: Suite): Role {
  // A committed file would take the place of the user's copy, and a new module hides its folder from `./...`.
  const displaces = copyMatcher(copy)(path) || path.endsWith('/go.mod');
  if (isRunnerFile(path) || (displaces && !before)) return 'runner';
  const texts = `${before?.text}\n${after?.text}`;
  if (isTestFile(path) && !isMisnamedProduct(path, texts)) {
    const holdsTests = isNamedAsTest(path) || programs.has(path) || declaresTests(texts);
    // A package that holds tests has dependencies like any other.
    if (holdsRunnerSettings(path) && before && after) return 'settings';
    return holdsTests ? 'test' : 'fixture';
  }
  if (holdsRunnerSettings(path)) return 'settings';
  // A check's own helpers are loaded in ways that cannot be traced, so there the name has to do.
  const isRun = programs.has(path) || (TOOL_FOLDER.test(path) && isCode(path) && before !== undefined);
  if (isRun && NAMED_AS_CHECK.test(path) && !/^(src|lib)\//.test(path)) return programs.has(path) ? 'check' : 'program';
  return programs.has(path) && !PRODUCT.test(path) ? 'program' : 'source';
}

/** Putting product code back along with the tests would hide its faults from them. */
function isMisnamedProduct(path: string, text: string): boolean {
  const plain = path.replace(DOUBTFUL_FOLDER, '$1').replace(SUBCOMMAND, '$1command');
  return isCode(path) && !isTestFile(plain) && !declaresTests(text) && !/\b(assert|expect)\w*[ .(!]/.test(text);
}
