import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Files } from '../../src/checks/installs/files.ts';
import { digestOfInputs, digestOfMachine } from '../../src/checks/installs/key.ts';
import { nodeInstall } from '../../src/checks/installs/node.ts';
import { withoutOwnProjects } from '../../src/checks/installs/pip-arguments.ts';
import { stepsOf } from '../../src/checks/installs/steps.ts';
import { entryOf, keep, prune, restore } from '../../src/checks/installs/store.ts';
import { sandbox, writeFiles } from '../support/index.ts';
import { controlPlane, delegated, GOOD_SUM, NODE_PROJECT, PASS, suiteFile } from '../support/tasks.ts';

async function filesWith(box, files, name = 'files') {
  writeFiles(join(box.root, name), files);
  return Files.of(join(box.root, name));
}

test.each([
  ["cd 'my web' && npm ci && cd .. && npm run build", ["cd 'my web' && npm ci", 'npm run build']],
  ['export A=1 && npm ci'],
  ['A=1 && npm ci'],
  ['. .venv/bin/activate && pip install .'],
  ['cd .. && npm ci'],
  ['npm ci || npm install'],
  ['npm ci && echo "$HOME"'],
  ["echo 'a && b'c && npm ci"],
])('the steps of %s', (line, steps = [line]) => {
  expect(stepsOf(line).map(({ command }) => command)).toEqual(steps);
});

describe('an install of npm', () => {
  const PROJECT = {
    'package.json': { main: './src/a.js', dependencies: { a: '1', local: 'file:libs/local' } },
    'package-lock.json': '{}',
    'libs/local/package.json': { dependencies: { inner: '../inner' } },
    'libs/inner/index.js': '',
    'src/a.js': '',
  };
  const installOf = (box, files, line = 'npm ci') => nodeInstall(stepsOf(line), files, box.env);

  test('depends on manifests, settings, patches and local packages, and on no source', async () => {
    const box = sandbox();
    const digest = async (edits, name) => {
      const files = await filesWith(box, { ...PROJECT, ...edits }, name);
      return digestOfInputs(files, await installOf(box, files));
    };
    const base = await digest({}, 'base');
    expect(await digest({ 'src/a.js': 'new', 'test/a.js': '' }, 'source')).toBe(base);
    const inputs = ['package-lock.json', '.npmrc', 'patches/a.patch', 'libs/local/new.js', 'libs/inner/index.js'];
    for (const [index, path] of [...inputs, '.nvmrc', '.tool-versions'].entries()) {
      expect(await digest({ [path]: 'new' }, `${index}`), path).not.toBe(base);
    }
  });

  test("depends on the interpreter, the manager, the user's settings and the mirror", async () => {
    const box = sandbox();
    const files = await filesWith(box, PROJECT);
    const digest = async (env = {}) =>
      digestOfMachine({ ...box.env, ...env }, [], (await installOf(box, files)).toolchain);
    const seen = [await digest(), await digest({ npm_config_registry: 'https://npm.test' })];
    expect(await digest({ TERM: 'another' })).toBe(seen[0]);
    writeFiles(box.root, { 'other.js': 'console.log("v99")' });
    for (const change of [
      () => writeFiles(box.userHome, { '.npmrc': 'omit=dev' }),
      () => box.install('npm', join(box.root, 'other.js')),
      () => box.install('node', join(box.root, 'other.js')),
    ]) {
      change();
      seen.push(await digest());
    }
    expect(new Set(seen).size).toBe(5);
  });

  test.each([
    ['names a package', {}, 'npm install left-pad'],
    ['is global', {}, 'npm install --global'],
    ['finds packages there', { 'node_modules/a/index.js': '' }],
    ['runs a script first', { 'package.json': { scripts: { preinstall: 'node login.js' } } }],
    ['takes a package from outside', { 'package.json': { dependencies: { a: 'file:../a' } } }],
    ['is of one member of a workspace', { 'package.json': { workspaces: ['libs/*'] } }, 'npm ci --prefix libs/local'],
  ])('is run as written where it %s', async (_title, edits, line = undefined) => {
    const box = sandbox();
    expect(await installOf(box, await filesWith(box, { ...PROJECT, ...edits }), line)).toBeUndefined();
  });
});

test("pip is first asked for what the workspace's own projects need, and never for one of them", async () => {
  const project = (name, rest) => `[project]\nname = "${name}"\n${rest}`;
  const files = await filesWith(sandbox(), {
    'dev.txt': '-r base.txt\r\n-e .[all]  # ours\r\n./lib\r\nrich >= 1 ; os_name == "posix"\r\n',
    'base.txt': 'six==1 \\\n  --hash=sha256:1\n',
    'pyproject.toml': project(
      'app',
      'dependencies = ["My.Lib"]\n[project.optional-dependencies]\nall = ["app[t]"]\nt = ["b"]',
    ),
    'lib/pyproject.toml': project('my_lib', 'dependencies = ["c>1"]'),
    'old/setup.py': '',
  });
  expect(await withoutOwnProjects(files, '.', ['-r', 'dev.txt'])).toEqual({
    args: ['-r', 'base.txt', 'rich >= 1 ; os_name == "posix"', 'b', 'c>1'],
    inputs: ['dev.txt', 'base.txt'],
    hasOwnProjects: true,
  });
  for (const args of [['.', './old'], ['--target', 'x', 'a'], ['../a'], ['-r', 'missing.txt']]) {
    expect(await withoutOwnProjects(files, '.', args), args.join(' ')).toBeUndefined();
  }
});

describe('a kept install', () => {
  async function kept(box, files, key = 'a', madeAt = Date.now()) {
    const [from, entry] = [join(box.root, 'first'), entryOf(box.runtime().paths, key)];
    writeFiles(from, files(from));
    if (!existsSync(join(from, 'env/link'))) symlinkSync(join(from, 'env/a'), join(from, 'env/link'));
    await keep(entry, from, ['env'], { jobId: 'job', madeAt, fetch: [], finish: [] });
    const to = join(box.root, 'second é');
    writeFiles(to, { 'source.js': '' });
    return { entry, to };
  }

  test('is a true copy that names its new place', async () => {
    const { entry, to } = await kept(sandbox(), (from) => ({ 'env/a': `#!${from}/env/python`, 'env/b': '' }));
    await restore(entry, to, false);
    expect(readFileSync(join(to, 'env/a'), 'utf8')).toBe(`#!${to}/env/python`);
    expect(readlinkSync(join(to, 'env/link'))).toBe(join(to, 'env/a'));
    expect(lstatSync(join(to, 'env/b')).nlink).toBe(1);
  });

  test('is not made of a binary file that names its place', async () => {
    const { entry } = await kept(sandbox(), (from) => ({ 'env/a': `\0${from}/lib` }));
    expect(existsSync(entry)).toBe(false);
  });

  test('is refused whole once it has been edited, and after a day without a lockfile', async () => {
    const { entry, to } = await kept(
      sandbox(),
      () => ({ 'env/a': 'one', 'env/b': '' }),
      'a',
      Date.now() - 25 * 3_600_000,
    );
    expect(await restore(entry, to, true)).toBeUndefined();
    writeFiles(entry, { 'files/env/a': 'two' });
    await expect(restore(entry, to, false)).rejects.toThrow('has changed');
    expect(readdirSync(to)).toEqual(['source.js']);
  });

  test('goes when others were used later, and by gc', async () => {
    const box = sandbox();
    const { paths } = box.runtime();
    for (const [hours, key] of ['a', 'b', 'c', 'd'].entries()) {
      const { entry } = await kept(box, () => ({ 'env/a': '0123456789' }), key);
      const then = new Date(Date.now() - (hours + 2) * 3_600_000);
      for (const path of ['', ...readdirSync(entry, { recursive: true })]) utimesSync(join(entry, path), then, then);
    }
    const left = async (limits) => {
      await prune(paths, { count: 9, bytes: 99, unusedMs: 86_400_000, ...limits });
      return readdirSync(paths.cache).sort().join(' ').replaceAll('install-', '');
    };
    expect(await left({ unusedMs: 4.5 * 3_600_000 })).toBe('a b c');
    expect(await left({ count: 2 })).toBe('a b');
    expect(await left({ bytes: 5 })).toBe('a');
    await box.cli(['gc', '--older-than', '1h', '--yes']);
    expect(await left({})).toBe('');
  });
});

test('tasks that start together share one install with their verifiers, and each tree gets its own build', async () => {
  const { box, server, repo } = await controlPlane(sandbox(), {
    files: {
      ...NODE_PROJECT,
      '.gitignore': 'node_modules\nbuilt.js',
      'package.json': { dependencies: { local: 'file:local' } },
      'local/package.json': { name: 'local', version: '1.0.0' },
      'local/index.js': '',
      '.dev-triangle/verify.json': suiteFile(['cmp sum.js built.js && test ! -s node_modules/local/index.js'], {
        setup: ['npm install --install-links --no-package-lock --no-audit --offline && cp sum.js built.js'],
      }),
    },
    work: [{ write: { 'sum.js': GOOD_SUM }, shell: 'echo spoilt >> node_modules/local/index.js' }],
    review: [{ shell: 'test -f node_modules/local/index.js', ...PASS }],
  });
  const cards = await Promise.all([delegated(server, repo), delegated(server, repo)]);
  for (const card of cards) expect(card.status, JSON.stringify(card)).toBe('VERIFIED');

  const logs = join(box.home, 'logs');
  const setups = readdirSync(logs, { recursive: true }).filter((name) => name.includes('-setup-'));
  expect(setups.filter((name) => readFileSync(join(logs, name), 'utf8').includes('added 1 package'))).toHaveLength(1);
  expect((await box.cli(['show', cards[0].id])).stdout).toMatch(/npm install.*setup.*reused/);
});
