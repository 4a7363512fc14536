import { posix } from 'node:path';
import { inFolder } from '../suites/command-line.ts';
import { type Folder, MAKEFILES, type Steps } from './folder.ts';

const GRADLE_FILES = ['settings.gradle', 'settings.gradle.kts', 'build.gradle', 'build.gradle.kts'];
/** Not `build`, which many repositories keep scripts in. */
const CMAKE_OUTPUT = 'cmake-build';

export function rust(folder: Folder): Steps | undefined {
  const isMember = folder.above.some(({ text }) => /^\[workspace[\].]/m.test(text('Cargo.toml')));
  if (!folder.has('Cargo.toml') || isMember) return undefined;
  return steps(folder, folder.has('Cargo.lock') ? ['cargo fetch --locked'] : [], ['cargo test --workspace']);
}

/** `./...` stops at another module, so each has a command of its own. */
export function go(folder: Folder): Steps | undefined {
  if (!folder.has('go.mod') || !mayHaveTests(folder, /_test\.go$/)) return undefined;
  return steps(folder, folder.has('go.sum') ? ['go mod download'] : [], ['go test ./...']);
}

/** Where a project has both, Maven's build is taken. */
export function jvm(folder: Folder): Steps | undefined {
  const isBuild = ({ has }: Folder) => ['pom.xml', ...GRADLE_FILES].some(has);
  if (!isBuild(folder) || folder.above.some(isBuild) || !mayHaveTests(folder, /(^|\/)src\/\w*[tT]est\//))
    return undefined;
  if (folder.has('pom.xml')) return steps(folder, [], [`${wrapper(folder, 'mvnw', 'cmd') ?? 'mvn'} --batch-mode test`]);
  // The build cache would answer for the tests without running them.
  const command = `${wrapper(folder, 'gradlew', 'bat') ?? 'gradle'} --no-daemon --no-build-cache --continue test`;
  return steps(folder, [], [command], '**/build/test-results/**/*.xml');
}

/** The build is a check and no setup, since a change can break it. */
export function cmake(folder: Folder): Steps | undefined {
  const hasTests = ({ text }: Folder) =>
    /^[ \t]*(enable_testing\s*\(|include\s*\(\s*CTest\b)/im.test(text('CMakeLists.txt'));
  if (!hasTests(folder) || folder.above.some(hasTests)) return undefined;
  const commands = [
    `cmake -S . -B ${CMAKE_OUTPUT}`,
    `cmake --build ${CMAKE_OUTPUT} --config Debug`,
    `ctest --test-dir ${CMAKE_OUTPUT} --build-config Debug --output-on-failure --output-junit ctest.xml`,
  ];
  return steps(folder, [], commands, `${CMAKE_OUTPUT}/ctest.xml`);
}

export function make(folder: Folder): Steps | undefined {
  const rules = folder.text(MAKEFILES.find(folder.has) ?? '');
  const target = ['test', 'check'].find((name) =>
    new RegExp(`^([\\w-]+ )*${name}( [\\w-]+)* *:(?!:?=)`, 'm').test(rules),
  );
  return target ? steps(folder, [], [`make ${target}`]) : undefined;
}

/** A package below the top that has no tests is not worth asking for its toolchain. */
function mayHaveTests({ path, files }: Folder, test: RegExp): boolean {
  return path === '.' || files().some((file) => test.test(file));
}

function wrapper({ has, isExecutable }: Folder, name: string, onWindows: string): string | undefined {
  if (process.platform === 'win32') return has(`${name}.${onWindows}`) ? `.\\${name}.${onWindows}` : undefined;
  // A wrapper that was committed from Windows has lost its mode.
  return has(name) ? `${isExecutable(name) ? '' : 'sh '}./${name}` : undefined;
}

function steps({ path }: Folder, setup: string[], commands: string[], ...reports: string[]): Steps {
  const here = (line: string) => inFolder(path, line);
  const literal = path.replace(/[*?[\]{}()!]/g, '?');
  return {
    setup: setup.map(here),
    commands: commands.map(here),
    reports: reports.map((glob) => posix.join(literal, glob)),
  };
}
