import { execFileSync, spawnSync } from 'node:child_process';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox, writeFiles } from '../support/index.ts';
import { controlPlane, delegated, suiteFile } from '../support/tasks.ts';
import { fingerprint } from './support.ts';

const works = (program, ...args) => process.platform !== 'win32' && spawnSync(program, args).status === 0;
const HAS_PYTHON = works('python3', '-c', 'import venv');

/** A virtual environment as `activate` leaves it in a shell. */
function activate(box, top) {
  execFileSync('python3', ['-m', 'venv', '--without-pip', top]);
  const python = join(top, 'bin/python');
  const site = execFileSync(python, ['-c', 'import site; print(site.getsitepackages()[0])'], {
    encoding: 'utf8',
  }).trim();
  const env = { VIRTUAL_ENV: top, PATH: [join(top, 'bin'), box.env.PATH].join(delimiter) };
  return { python, site, env };
}

/** A package with a command, installed as pip would: the command names the environment's own interpreter. */
function installChecker({ python, site }) {
  writeFiles(site, {
    'checker.py': 'def main():\n    import app, helper\n    assert app.works\n',
    'checker-1.0.dist-info/METADATA': 'Metadata-Version: 2.1\nName: checker\nVersion: 1.0\n',
    'checker-1.0.dist-info/entry_points.txt': '[console_scripts]\ncheck-app = checker:main\n',
  });
  writeFiles(join(python, '..'), { 'check-app': `#!${python}\nimport checker\nchecker.main()\n` });
  execFileSync('chmod', ['+x', join(python, '../check-app')]);
}

const FINDER = (backend) => `import importlib.util, os, sys
MAPPING = {'app': '${backend}/app.py', 'helper': '${backend}/helper.py'}
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, MAPPING[name]) if name in MAPPING else None
sys.meta_path.append(Finder)
`;

test.skipIf(!HAS_PYTHON).each([
  ['a path file, in the checkout', 'repo/.venv', (backend) => ({ 'app.pth': `${backend}\n` })],
  [
    'an import hook, elsewhere',
    'venv',
    (backend) => ({
      '__editable__.app.pth': 'import __editable___app_finder\n',
      '__editable___app_finder.py': FINDER(backend),
    }),
  ],
])("an editable install of the user's checkout leads to the change: %s", async (_kind, place, editable) => {
  const box = sandbox();
  const { repo } = await controlPlane(box, {
    files: {
      '.gitignore': '.venv\n__pycache__\n',
      'backend/pyproject.toml': '',
      'backend/app.py': 'works = True\n',
      'backend/helper.py': '',
      '.dev-triangle/verify.json': suiteFile(['check-app']),
    },
    work: [
      { write: { 'backend/app.py': 'works = 1 == 1\n' } },
      { write: { 'backend/app.py': 'works = False\n' } },
      { write: { 'backend/helper.py': null } },
    ],
  });
  const venv = activate(box, join(box.root, place));
  installChecker(venv);
  writeFiles(venv.site, editable(join(repo, 'backend')));
  const server = await box.connect('control', { env: venv.env });
  const outcome = async () => (await delegated(server, repo, { maxRepairs: 0 })).checks.outcome;
  expect([await outcome(), await outcome(), await outcome()]).toEqual(['passed', 'checks_failed', 'checks_failed']);
});

test.skipIf(!HAS_PYTHON || !works('poetry', '--version')).each(['VIRTUAL_ENV', 'CONDA_PREFIX'])(
  'poetry install leaves alone the environment that %s names',
  async (variable) => {
    const box = sandbox();
    const pyproject = `[tool.poetry]\nname = "app"\nversion = "1.0"\ndescription = ""\nauthors = []\npackages = [{ include = "app", from = "code" }]\n`;
    const check = suiteFile(['poetry run python -c "import app; assert app.changed"'], { setup: ['poetry install'] });
    const { repo } = await controlPlane(box, {
      files: { 'pyproject.toml': pyproject, 'code/app/__init__.py': '', '.dev-triangle/verify.json': check },
      work: [{ write: { 'code/app/__init__.py': 'changed = True\n' }, shell: 'poetry install' }],
      profile: { sandbox: false },
    });
    const top = join(box.root, 'venv');
    const { site, env } = activate(box, top);
    writeFiles(site, { 'app.pth': `${join(repo, 'code')}\n` });
    const before = fingerprint(top);
    const server = await box.connect('control', { env: { PATH: env.PATH, [variable]: top } });
    expect((await delegated(server, repo)).status).toBe('VERIFIED');
    expect(fingerprint(top)).toEqual(before);
  },
);

test("a program that the user's PATH finds in their checkout is the change's", async () => {
  const box = sandbox();
  const { repo } = await controlPlane(box, {
    files: { '.dev-triangle/verify.json': suiteFile(['our-tool']), 'src/bin/our-tool': '#!/bin/sh\nexit 0\n' },
    work: [{ write: { 'src/bin/our-tool': '#!/bin/sh\nexit 1\n' } }],
  });
  execFileSync('chmod', ['+x', join(repo, 'src/bin/our-tool')]);
  box.commit(repo, {});
  const server = await box.connect('control', { env: { PATH: [join(repo, 'src/bin'), box.env.PATH].join(delimiter) } });
  expect((await delegated(server, repo, { maxRepairs: 0 })).reason).toBe('checks_failed');
});
