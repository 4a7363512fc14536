import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { confinedTest } from '../support/confinement.ts';
import { sandbox, writeFiles } from '../support/index.ts';
import { controlPlane, delegated } from '../support/tasks.ts';
import { mavenFiles, TOOLS } from './support/tools.ts';

/** A package with one dependency, which comes from a tarball in the repository and so needs no registry. */
function nodeProject(box, makeLock, folder = '.') {
  const source = join(box.root, 'source');
  const manifest = { name: 'app', dependencies: { one: 'file:one.tgz' }, scripts: { test: 'node --test' } };
  writeFiles(source, {
    'package/package.json': { name: 'one', version: '1.0.0' },
    'package/index.js': 'exports.n = 1',
  });
  for (const home of [source, box.userHome]) writeFiles(home, { '.npmrc': 'offline=true\nupdate-notifier=false\n' });
  const repo = box.repo({ '.gitignore': 'node_modules\n' });
  writeFiles(join(repo, folder), {
    'package.json': manifest,
    'one.test.js': "require('node:test')('one', () => require('node:assert').equal(require('one').n, 1));\n",
  });
  const script = `tar -czf one.tgz -C ${source} package && ${makeLock}`;
  execFileSync('sh', ['-c', script], { cwd: join(repo, folder), env: { ...box.env, HOME: source }, stdio: 'pipe' });
  box.commit(repo, {});
  return repo;
}

/** What the worker runs for itself, the cache that has to be filled afterwards, and the project, with no verify.json. */
const PROJECTS = {
  npm: [
    'npm install --no-audit && npm test',
    '.npm/_cacache',
    (box) => nodeProject(box, 'npm i --package-lock-only --no-audit'),
  ],
  pnpm: ['pnpm install && pnpm test', '.local/share/pnpm/store', (box) => nodeProject(box, 'pnpm i --lockfile-only')],
  'pnpm in a subfolder': [
    'cd web && pnpm install && pnpm test',
    '.local/share/pnpm/store',
    (box) => nodeProject(box, 'pnpm i --lockfile-only', 'web'),
  ],
  cargo: [
    'cargo test',
    '.cargo/git',
    (box) => {
      const manifest = (name) => `[package]\nname = "${name}"\nversion = "1.0.0"\n`;
      const one = box.repo({ 'Cargo.toml': manifest('one'), 'src/lib.rs': 'pub const N: u8 = 1;\n' }, 'one');
      return box.repo({
        '.gitignore': 'target\nCargo.lock\n',
        'Cargo.toml': `${manifest('app')}[dependencies]\none = { git = "file://${one}" }\n`,
        'src/lib.rs': 'extern crate one;\n#[test]\nfn is_one() { assert_eq!(one::N, 1); }\n',
      });
    },
  ],
  go: [
    'go test ./...',
    '.cache/go-build',
    (box) =>
      box.repo({
        'go.mod': 'module app\n\ngo 1.19\n',
        'app_test.go': 'package app\n\nimport "testing"\n\nfunc TestTemp(t *testing.T) { t.TempDir() }\n',
      }),
  ],
  pytest: [
    'python3 -m pytest',
    undefined,
    (box) =>
      box.repo({
        '.gitignore': '__pycache__\n',
        'pytest.ini': '[pytest]\n',
        'tests/test_temp.py': 'def test_temp(tmp_path):\n    (tmp_path / "a").write_text("a")\n',
      }),
  ],
  maven: [
    'mvn --quiet test',
    undefined,
    (box) =>
      box.repo({
        ...mavenFiles(),
        'src/test/java/TempTest.java':
          'public class TempTest { @org.junit.Test public void writes() throws Exception { java.io.File.createTempFile("abc", ""); } }\n',
      }),
  ],
};

confinedTest.each(Object.keys(PROJECTS))('%s works unconfigured, for the worker and for the checks', async (name) => {
  const [shell, cache, create] = PROJECTS[name];
  const box = sandbox(TOOLS);
  const repo = create(box);
  const { server } = await controlPlane(box, { name: 'unused', work: [{ write: { 'notes.txt': 'New\n' }, shell }] });
  const card = await delegated(server, repo);

  expect(card, card.detail).toMatchObject({ status: 'VERIFIED', sandboxed: true, diff: { paths: ['notes.txt'] } });
  expect(card.warnings?.filter((text) => !/inferred|Cargo.lock/.test(text)) ?? []).toEqual([]);
  if (cache) expect(readdirSync(join(box.userHome, cache))).not.toEqual([]);
});
