import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeFiles } from '../support/sandbox.ts';
import { inferredProject } from './support/installs.ts';
import { digest } from './support/mirror.ts';
import { mavenFiles } from './support/tools.ts';

/** The inferred suite passes, and then names the test that a change breaks. */
async function passesThenFails({ commit, check }, path, source, name) {
  await commit({ [path]: source(1) });
  const first = await check('passed');
  await commit({ [path]: source(2) });
  expect((await check('checks_failed')).failingOutput).toContain(name);
  return first;
}

test('cargo fetches from the registry that a variable names, once', async () => {
  const project = await inferredProject((url) => ({ CARGO_REGISTRIES_OURS_INDEX: `sparse+${url}/index/` }));
  const { mirror, commit } = project;
  const manifest = (name) => `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n`;
  const crate = mirror.tar('count-1.0.0', { 'Cargo.toml': manifest('count'), 'src/lib.rs': 'pub const ONE: u8 = 1;' });
  mirror.serve('/index/config.json', JSON.stringify({ dl: `${mirror.url}/crates` }));
  const entry = { name: 'count', vers: '1.0.0', deps: [], features: {}, cksum: digest('sha256', crate) };
  mirror.serve('/index/co/un/count', JSON.stringify(entry));
  mirror.serve('/crates/count/1.0.0/download', crate);
  const needs = '[dependencies]\ncount = { version = "1", registry = "ours" }\n';
  await commit({ 'Cargo.toml': manifest('app') + needs, 'src/lib.rs': '' }, 'cargo generate-lockfile');

  const source = (number) => `#[test]\nfn counts() { assert_eq!(count::ONE, ${number}); }\n`;
  expect((await passesThenFails(project, 'src/lib.rs', source, 'counts')).ran).toEqual(['cargo fetch --locked']);
  expect(mirror.asked()).toEqual([]);
});

test('go downloads from the proxy that a variable names, once, for a module in a subfolder', async () => {
  const project = await inferredProject((url) => ({ GOPROXY: url, GOSUMDB: 'off' }));
  const { mirror, commit } = project;
  const module = 'module example.test/count\n';
  const files = { 'go.mod': module, 'count.go': 'package count\nconst One = 1\n' };
  mirror.serve('/example.test/count/@v/v1.0.0.info', '{"Version":"v1.0.0"}');
  mirror.serve('/example.test/count/@v/v1.0.0.mod', module);
  mirror.serve('/example.test/count/@v/v1.0.0.zip', mirror.zip(mirror.within('example.test/count@v1.0.0', files)));
  const source = (number) =>
    `package api\nimport ("testing"; "example.test/count")\nfunc TestCounts(t *testing.T) { if count.One != ${number} { t.Fail() } }\n`;
  const needs = 'module api\ngo 1.19\nrequire example.test/count v1.0.0\n';
  await commit({ 'api/go.mod': needs, 'api/a_test.go': source(0) }, 'cd api; go mod tidy; go clean -modcache');

  expect((await passesThenFails(project, 'api/a_test.go', source, 'TestCounts')).ran).toEqual([
    'cd api && go mod download',
  ]);
  expect(mirror.asked()).toEqual([]);
});

const JAVA_TEST = 'src/test/java/CountTest.java';
const javaTest = (number) =>
  `public class CountTest { @org.junit.Test public void counts() { org.junit.Assert.assertEquals(1, ${number}); } }`;

/** The real wrappers download a build tool. These start the one that is installed. */
function addWrapper({ repo }, path, program) {
  writeFiles(repo, { [path]: `#!/bin/sh\nexec ${program} "$@"\n` });
  chmodSync(join(repo, path), 0o755);
}

test('Maven, through its wrapper', async () => {
  const project = await inferredProject();
  addWrapper(project, 'mvnw', 'mvn');
  await project.commit(mavenFiles());
  const { commands } = await passesThenFails(project, JAVA_TEST, javaTest, 'CountTest > counts');
  expect(commands).toMatchObject([{ command: './mvnw --batch-mode test' }]);
});

test('Gradle, through its wrapper in a subfolder', async () => {
  const project = await inferredProject();
  // Java takes the home folder from the system, whatever HOME says.
  project.box.env.GRADLE_USER_HOME = join(project.box.userHome, '.gradle');
  addWrapper(project, 'server/gradlew', 'gradle --offline');
  const jars = ['junit4', 'hamcrest'].map((name) => `'/usr/share/java/${name}.jar'`);
  await project.commit({
    'server/build.gradle': `plugins { id 'java' }\ndependencies { testImplementation files(${jars}) }\n`,
  });
  await passesThenFails(project, `server/${JAVA_TEST}`, javaTest, 'CountTest > counts');
});

test('CMake, where a build that breaks is a failure of the change', async () => {
  const project = await inferredProject();
  const lists =
    'project(count C)\nenable_testing()\nadd_executable(count count.c)\nadd_test(NAME counts COMMAND count)\n';
  await project.commit({ 'CMakeLists.txt': `cmake_minimum_required(VERSION 3.21)\n${lists}` });
  await passesThenFails(project, 'count.c', (number) => `int main(void) { return 1 != ${number}; }\n`, 'counts');
  await project.commit({ 'count.c': 'int main(' });
  await project.check('checks_failed');
});
