import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findSuite, listSuites } from '../../src/checks/suites/suite.ts';
import { parseVerifyFile } from '../../src/checks/suites/verify-file.ts';
import { sandbox, writeFiles } from '../support/index.ts';
import { VERIFY, verify } from './projects.ts';

const suites = { default: { commands: ['npm test'] } };

describe('verify.json', () => {
  test('reads the same, with the same hash, however it was saved', async () => {
    const box = sandbox();
    const repo = box.repo(verify('npm test', { copy: ['config/.env'] }));
    const typed =
      '\ufeff// checks\r\n{"Copy": [".\\\\config\\\\.env"], "Suites": {"default": {"description": "all", "commands": ["npm test",], "timeout_sec": 900}}}';
    box.commit(repo, { [VERIFY]: Buffer.from(typed, 'utf16le') });
    const clean = await findSuite(repo, 'HEAD~');
    expect(clean).toMatchObject({ commands: ['npm test'], copy: ['config/.env'] });
    expect(await findSuite(repo, 'HEAD')).toEqual(clean);
  });

  test.each([
    [{ suites, protects: ['ci'] }, 'unknown key protects'],
    [{ suites: { default: { commands: ['a'], cwd: 'b' } } }, 'unknown key cwd'],
    [{ suites, schemaVersion: 2 }, 'schemaVersion'],
    [{ suites: {} }, 'must hold a suite'],
    [{ suites: { default: { commands: [] } } }, 'suites.default.commands'],
    [{ suites: { default: { commands: [' '] } } }, 'must not be empty'],
    [{ suites: { default: { commands: ['a\nb'] } } }, 'one line'],
    [{ suites, setup: ['npm\u00a0ci'] }, 'no-break space'],
    [{ suites, copy: ['a/../../b'] }, 'inside the repository'],
    [{ suites, copy: ['.git/config'] }, 'inside the repository'],
    [{ suites, env: ['A=1'] }, 'without a value'],
  ])('%j is refused', async (file, message) => {
    await expect(parseVerifyFile(JSON.stringify(file))).rejects.toMatchObject({
      code: 'invalid_suite',
      message: expect.stringContaining(message),
    });
  });

  test('a lone suite needs no name, while several without a default do', async () => {
    const box = sandbox();
    const repo = box.repo({ [VERIFY]: { suites: { quick: suites.default } } });
    expect((await findSuite(repo, 'HEAD'))?.name).toBe('quick');
    box.commit(repo, { [VERIFY]: { suites: { quick: suites.default, full: suites.default } } });
    expect((await listSuites(repo, 'HEAD')).map(({ name }) => name)).toEqual(['quick', 'full']);
    await expect(findSuite(repo, 'HEAD')).rejects.toMatchObject({
      code: 'unknown_suite',
      details: { suites: ['quick', 'full'] },
    });
  });
});

const node = { 'package.json': { scripts: { test: 'vitest' } } };
const locked = { ...node, 'package-lock.json': '{}' };
const below = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));

describe('an inferred suite', () => {
  const python = { 'tests/test_a.py': '' };

  test.each([
    [{ ...node, 'package-lock.json': '{}' }, ['npm ci'], ['npm test']],
    [{ ...node, 'pnpm-lock.yaml': '' }, ['pnpm install --frozen-lockfile'], ['pnpm test']],
    [{ ...node, 'yarn.lock': '', '.yarnrc.yml': '' }, ['yarn install --immutable'], ['yarn test']],
    [{ ...python, 'src/a.py': '' }, [], ['python3 -m pytest -o pythonpath=src']],
    [{ ...python, 'poetry.lock': '' }, ['poetry install'], ['poetry run python -m pytest']],
    [
      { ...python, 'pyproject.toml': '[project.optional-dependencies]\ntest = ["a"]' },
      ['python3 -m venv --system-site-packages .venv', '.venv/bin/python -m pip install pytest -e ".[test]"'],
      ['.venv/bin/python -m pytest'],
    ],
    [{ 'Cargo.toml': '', 'go.mod': '', Makefile: 'test:' }, [], ['cargo test --workspace', 'go test ./...']],
    [{ Makefile: 'test := 1\ncheck: all\n' }, [], ['make check']],
    [{ 'pom.xml': '', 'core/pom.xml': '', 'core/src/test/A.java': '' }, [], ['mvn --batch-mode test']],
    [{ 'pom.xml': '', mvnw: '' }, [], ['sh ./mvnw --batch-mode test']],
    [{ 'settings.gradle.kts': '' }, [], ['gradle --no-daemon --no-build-cache --continue test']],
    [
      { ...node, 'CMakeLists.txt': 'enable_testing()', 'yarn.lock': '' },
      ['yarn install --frozen-lockfile'],
      ['yarn test'],
    ],
    [
      { ...below('my web', locked), ...below('api', { 'go.mod': '', 'a_test.go': '' }), 'tools/go.mod': '' },
      ["cd 'my web' && npm ci"],
      ['cd api && go test ./...', "cd 'my web' && npm test"],
    ],
    [{ ...python, ...below('web', locked) }, ['cd web && npm ci'], ['python3 -m pytest', 'cd web && npm test']],
    [
      { 'pyproject.toml': '[tool.ruff]', ...below('api', { ...python, 'pyproject.toml': '', 'uv.lock': '' }) },
      ['cd api && uv sync --locked --all-extras'],
      ['cd api && uv run --no-sync python -m pytest'],
    ],
    [
      {
        'package.json': { workspaces: ['p/*'] },
        'package-lock.json': '',
        ...below('p/a', node),
        ...below('p/b', node),
      },
      ['npm ci'],
      ['cd p/a && npm test', 'cd p/b && npm test'],
    ],
    [
      { ...locked, ...below('p/a', node), ...below('examples/a', locked), ...below('src/__fixtures__/a', locked) },
      ['npm ci'],
      ['npm test'],
    ],
    [{ 'Cargo.toml': '[workspace]', 'a/Cargo.toml': '' }, [], ['cargo test --workspace']],
  ])('follows from %j', async (files, setup, commands) => {
    expect(await findSuite(sandbox().repo(files), 'HEAD')).toMatchObject({ source: 'inferred', setup, commands });
  });

  test("is not made of npm's placeholder script", async () => {
    const repo = sandbox().repo({ 'package.json': { scripts: { test: 'echo "Error: no test specified" && exit 1' } } });
    expect(await findSuite(repo, 'HEAD')).toBeUndefined();
  });
});

describe('dev-triangle init', () => {
  test('writes down what the working tree implies, says to commit it, and never overwrites', async () => {
    const box = sandbox();
    const repo = box.repo({ 'src/a.js': '', '.gitignore': '.dev-triangle' });
    writeFiles(repo, { 'package.json': { scripts: { test: 'vitest' } }, 'package-lock.json': '{}' });
    const { stdout } = await box.cli(['init'], { cwd: join(repo, 'src') });
    expect(stdout).toContain(`git add --force ${VERIFY}`);
    const written = readFileSync(join(repo, VERIFY), 'utf8');
    expect(await parseVerifyFile(written)).toMatchObject({ setup: ['npm ci'], suites });

    const again = await box.cli(['init', repo, '--command', 'true', '--json']);
    expect([again.exitCode, JSON.parse(again.stdout).code]).toEqual([1, 'already_exists']);
    expect(readFileSync(join(repo, VERIFY), 'utf8')).toBe(written);
  });

  test('counts the example that the user is in, and runs a given command in their package', async () => {
    const box = sandbox();
    const repo = box.repo({ ...below('examples/a', locked), ...below('web', { ...locked, 'src/a.js': '' }) });
    const init = async (folder, ...args) => {
      const { setup, suites } = JSON.parse(
        (await box.cli(['init', '--json', ...args], { cwd: join(repo, folder) })).stdout,
      );
      writeFiles(repo, { [VERIFY]: null });
      return [...setup, ...suites.default.commands];
    };
    expect(await init('examples/a')).toContain('cd examples/a && npm test');
    expect(await init('web/src', '--command', 'npm run ci')).toEqual(['cd web && npm ci', 'cd web && npm run ci']);
  });

  test('asks for a command where it can infer none', async () => {
    const box = sandbox();
    const repo = box.repo({ 'a.txt': '' });
    expect(await box.cli(['init', repo])).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('--command') });
    const { stdout } = await box.cli(['init', repo, '--command', 'a', '--command', 'b', '--json']);
    expect(JSON.parse(stdout)).toMatchObject({ created: true, suites: { default: { commands: ['a', 'b'] } } });
  });
});
