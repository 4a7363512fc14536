import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { PROJECT } from '../../support/sandbox.ts';

/** jest, mocha, vitest, c8, pnpm and yarn, as test/runners/package.json pins them. */
export const NODE_MODULES = join(PROJECT, 'test/runners/node_modules');

function ask(program, ...args) {
  try {
    return execFileSync(program, args, { encoding: 'utf8', stdio: 'pipe' }).trim();
  } catch (cause) {
    throw new Error(`These tests need ${program}. The first step of .ci/run installs it.`, { cause });
  }
}

/** A sandbox's variables. The programs themselves come first, since a version manager's shim looks in the real HOME. */
export const TOOLS = {
  PATH: [
    dirname(process.execPath),
    join(NODE_MODULES, '.bin'),
    dirname(ask('python3', '-c', 'import sys, pytest; print(sys.executable)')),
    join(ask('rustc', '--print', 'sysroot'), 'bin'),
    join(ask('go', 'env', 'GOROOT'), 'bin'),
  ]
    // What the system installs must not shadow a program from elsewhere.
    .filter((folder) => folder !== '/usr/bin')
    .concat(process.env.PATH)
    .join(delimiter),
};

const MAVEN_REPOSITORY = '/usr/share/maven-repo';

function plugin(name) {
  const versions = readdirSync(join(MAVEN_REPOSITORY, 'org/apache/maven/plugins', name));
  const newest = versions.sort(new Intl.Collator('en', { numeric: true }).compare).at(-1);
  return `<plugin><artifactId>${name}</artifactId><version>${newest}</version></plugin>`;
}

/** The files with which a plain `mvn test` runs JUnit 4 tests offline, from Debian's packages. */
export const mavenFiles = () => ({
  '.gitignore': 'target/\n',
  '.mvn/maven.config': `--offline\n-Dmaven.repo.local=${MAVEN_REPOSITORY}\n`,
  // A JVM that lives for seconds is faster without its optimising compiler.
  '.mvn/jvm.config': '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC\n',
  'pom.xml': `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>clamp</artifactId><version>1</version>
  <properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
  <dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version><scope>test</scope></dependency>
  </dependencies>
  <build><plugins>${['resources', 'compiler', 'surefire'].map((name) => plugin(`maven-${name}-plugin`)).join('')}</plugins></build>
</project>
`,
});
