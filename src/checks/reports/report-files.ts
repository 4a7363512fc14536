import { lstat, readdir, rm } from 'node:fs/promises';
import { join, posix, relative, sep } from 'node:path';
import picomatch from 'picomatch';
import { messageOf } from '../../base/errors.ts';
import { hasFileNamed } from '../../workspaces/workspace.ts';
import type { Findings } from './findings.ts';
import { isJunit, type Locate, parseJunit } from './junit.ts';
import { ReportReader } from './report-reader.ts';

const NEVER_ENTERED = new Set(['.git', 'node_modules', '.venv', '.gradle', '__pycache__']);
/** How far below the top a Maven or Gradle build is looked for. Its modules may lie at any depth. */
const BUILD_DEPTH = 3;
const BUILD_NAME = /pom\.xml|(build|settings)\.gradle(\.kts)?/;
const BUILD_FILE = new RegExp(`(^|/)(${BUILD_NAME.source})$`);
const MAVEN_REPORT = /(^|\/)target\/(surefire|failsafe)-reports\/TEST-[^/]*\.xml$/;
const GRADLE_REPORT = /(^|\/)build\/test-results\/.*\.xml$/;
/** The projects below these are the fixtures of tests. */
const FIXTURE = /(^|\/)(src\/(test|it)\/|(target|build)\/.*\/(target|build)\/)/;
const SOURCE = /\.(java|kt|scala|groovy|py|php|rb|cs|[cm]?[jt]sx?)$/;

/** The JUnit reports in a checkout: those of Maven and Gradle, and those that `reports` in verify.json names. */
export class ReportFiles {
  readonly #checkout: string;
  readonly #isReport: ((path: string) => boolean) | undefined;
  /** When each report that has been read was written. */
  readonly #taken = new Map<string, number>();

  private constructor(checkout: string, isReport?: (path: string) => boolean) {
    this.#checkout = checkout;
    this.#isReport = isReport;
  }

  /** Deletes the reports that are there already, so that one which is committed or left over is no evidence. */
  static async cleared(checkout: string, globs: string[]): Promise<ReportFiles> {
    const mayHaveBuild = await hasFileNamed({ folder: checkout }, BUILD_NAME);
    const hasBuild = mayHaveBuild && (await filesBelow(checkout, BUILD_DEPTH)).some((path) => BUILD_FILE.test(path));
    if (!hasBuild && globs.length === 0) return new ReportFiles(checkout);
    const isNamed = picomatch(
      globs.flatMap((glob) => [glob, `${glob}/**/*.xml`]),
      { dot: true },
    );
    const isReport = (path: string) =>
      isNamed(path) || (hasBuild && (MAVEN_REPORT.test(path) || GRADLE_REPORT.test(path)) && !FIXTURE.test(path));
    for (const path of (await filesBelow(checkout)).filter(isReport)) {
      const xml = await new ReportReader().read(join(checkout, path));
      if (xml && isJunit(xml)) await rm(join(checkout, path), { force: true });
    }
    return new ReportFiles(checkout, isReport);
  }

  /** The reports that have been written since the last call. */
  async readNew(reader: ReportReader): Promise<Findings[]> {
    if (!this.#isReport) return [];
    const files = await filesBelow(this.#checkout);
    const sources = indexSources(files);
    const all: Findings[] = [];
    for (const path of files.filter(this.#isReport)) {
      const absolute = join(this.#checkout, path);
      const writtenAt = (await lstat(absolute).catch(() => undefined))?.mtimeMs;
      if (writtenAt === undefined || this.#taken.get(path) === writtenAt) continue;
      this.#taken.set(path, writtenAt);
      const runner = MAVEN_REPORT.test(path) ? 'maven' : 'junit';
      all.push(...(await readReport(runner, absolute, reader, locator(this.#checkout, sources, path))));
    }
    return all;
  }

  /** A report of ours, outside the checkout, if it was written. */
  async readOwn(runner: Findings['runner'], path: string, reader: ReportReader): Promise<Findings[]> {
    if (!(await lstat(path).catch(() => undefined))) return [];
    return readReport(
      runner,
      path,
      reader,
      locator(this.#checkout, indexSources(await filesBelow(this.#checkout)), ''),
    );
  }
}

async function readReport(
  runner: Findings['runner'],
  path: string,
  reader: ReportReader,
  locate: Locate,
): Promise<Findings[]> {
  const xml = await reader.read(path);
  if (!xml || !isJunit(xml)) return [];
  try {
    return [{ runner, ...(await parseJunit(xml, locate)) }];
  } catch (error) {
    reader.problems.push(`${path} is not JUnit XML that can be read: ${messageOf(error)}`);
    return [];
  }
}

/** Regular files only, by paths with forward slashes. No symlink is followed. */
async function filesBelow(top: string, depth = Infinity, folder = ''): Promise<string[]> {
  const entries = await readdir(join(top, folder), { withFileTypes: true }).catch(() => []);
  const found = entries.map(async (entry) => {
    const path = posix.join(folder, entry.name);
    if (!entry.isDirectory()) return entry.isFile() ? [path] : [];
    return depth > 1 && !NEVER_ENTERED.has(entry.name) ? filesBelow(top, depth - 1, path) : [];
  });
  const files = (await Promise.all(found)).flat();
  return folder ? files : files.sort();
}

const stemOf = (path: string) => path.replace(SOURCE, '');

/** Source files by their own name, without folder or extension. */
function indexSources(files: string[]): Map<string, string[]> {
  const index = new Map<string, string[]>();
  for (const path of files.filter((each) => SOURCE.test(each))) {
    const name = posix.basename(stemOf(path));
    index.set(name, [...(index.get(name) ?? []), path]);
  }
  return index;
}

/** Reports name a file from a folder that they do not state, or only a class. The match nearest to the report wins. */
function locator(checkout: string, sources: Map<string, string[]>, report: string): Locate {
  const shared = (path: string) => [...path].findIndex((letter, index) => letter !== report[index]);
  const find = (stem: string) =>
    (sources.get(posix.basename(stem)) ?? [])
      .filter((path) => `/${stemOf(path)}`.endsWith(`/${stem}`))
      .sort((a, b) => shared(b) - shared(a) || a.length - b.length)[0];

  return ({ file, classname }) => {
    const inCheckout = (path: string) =>
      posix.normalize((path.startsWith(checkout) ? relative(checkout, path) : path).replaceAll(sep, '/'));
    const asFile = SOURCE.test(classname) ? find(stemOf(inCheckout(classname))) : undefined;
    if (asFile) return { file: asFile, suites: [] };
    const parts = classname.split(/[.$]/);
    for (let length = parts.length; length > 0; length--) {
      const source = find(parts.slice(0, length).join('/'));
      // A Python module is no suite, while a Java file's class is.
      if (source) return { file: source, suites: parts.slice(source.endsWith('.py') ? length : length - 1) };
    }
    return { file: file && (find(stemOf(inCheckout(file))) ?? inCheckout(file)), suites: [classname] };
  };
}
