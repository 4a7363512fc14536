import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { inferredProject } from './support/installs.ts';
import { TOOLS } from './support/tools.ts';

const WHERE_PYTEST = 'import os, pytest; print(os.path.dirname(pytest.__path__[0]))';

/** A build backend in the project itself, which generates code from the source at each install. */
const BACKEND = `import os, zipfile
def build_editable(folder, config_settings=None, metadata_directory=None):
    import tomllib
    needs = tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"]
    files = {
        "app.pth": os.path.abspath("lib"),
        "generated.py": open("lib/app.py").read(),
        "app-1.dist-info/METADATA": "Metadata-Version: 2.1\\nName: app\\nVersion: 1\\n" + "".join(f"Requires-Dist: {each}\\n" for each in needs),
        "app-1.dist-info/WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n",
        "app-1.dist-info/RECORD": "",
    }
    with zipfile.ZipFile(os.path.join(folder, "app-1-py3-none-any.whl"), "w") as wheel:
        for name, text in files.items(): wheel.writestr(name, text)
    return "app-1-py3-none-any.whl"
build_wheel = build_editable
`;

const pyproject = (version) => ({
  'backend.py': BACKEND,
  'pyproject.toml': `[project]
name = "app"
version = "1"
requires-python = ">=3.11"
dependencies = ["count==${version}", "pytest"]
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
`,
});

const poetryProject = (version, url) => ({
  'pyproject.toml': `[tool.poetry]
name = "app"
version = "1"
description = ""
authors = []
packages = [{ include = "app.py", from = "lib" }]
[tool.poetry.dependencies]
python = "^3.11"
count = "${version}"
pytest = "*"
[[tool.poetry.source]]
name = "mirror"
url = "${url}/simple/"
default = true
`,
});

/** Also leaves the dependency broken, and needs its program to start this workspace's own Python. */
const testOf = (imports, version) => `import os, subprocess, sys
import count, ${imports.join(', ')}
def test_works():
    program = os.path.join(os.path.dirname(sys.executable), "count")
    assert subprocess.check_output([program], text=True).strip() == sys.prefix
    assert count.VERSION == ${version}
    open(count.__file__, "w").write("VERSION = 'spoilt'")
    assert [${imports.map((name) => `${name}.ANSWER`).join(', ')}] == [${imports.map(() => 42).join(', ')}]
`;

async function withWheels() {
  const project = await inferredProject((url) => ({
    PIP_INDEX_URL: `${url}/simple`,
    UV_DEFAULT_INDEX: `${url}/simple`,
  }));
  const { mirror } = project;
  const count = (version) => `import sys\nVERSION = ${version}\ndef main(): print(sys.prefix)\n`;
  const [first, second] = [1, 2].map((version) =>
    mirror.wheel('count', version, { 'count.py': count(version) }, '[console_scripts]\ncount = count:main\n'),
  );
  // Starts the machine's own pytest.
  const site = execFileSync('python3', ['-c', WHERE_PYTEST], { env: TOOLS, encoding: 'utf8' }).trim();
  const start = `import sys\nsys.path.insert(0, ${JSON.stringify(site)})\nimport pytest\nsys.exit(pytest.main())\n`;
  mirror.wheel('pytest', 9, { 'pytest.py': start });
  return { ...project, wheels: { first, second } };
}

test.each([
  ['pip', pyproject, undefined, ['app', 'generated']],
  ['uv', pyproject, 'uv lock', ['app', 'generated']],
  ['poetry', poetryProject, 'poetry lock', ['app']],
])(
  '%s downloads once for each set of dependencies, and installs the project for each tree',
  async (_, files, lock, imports) => {
    const { commit, check, mirror } = await withWheels();
    const version = (number) => ({ ...files(number, mirror.url), 'tests/test_a.py': testOf(imports, number) });
    await commit({ ...version(1), 'lib/app.py': 'ANSWER = 41' }, lock);
    const first = await check('checks_failed');
    expect([first.reused, first.logs]).toEqual([[], expect.stringContaining('41')]);

    await commit({ 'lib/app.py': 'ANSWER = 42' });
    const second = await check('passed');
    expect([second.reused.length > 0, second.ran.length]).toEqual([true, 1]);
    // pip looks for a newer pip.
    expect(mirror.asked().filter((path) => path !== '/simple/pip/')).toEqual([]);

    await commit(version(2), lock);
    expect((await check('passed')).reused).toEqual([]);
  },
);

test('pip in a subfolder reuses requirements whole, until a local wheel changes', async () => {
  const { commit, check, mirror, wheels } = await withWheels();
  const files = (wheel, version) =>
    mirror.within('api', { ...mirror.within('wheels', wheel), 'tests/test_a.py': testOf(['app'], version) });
  const requirements = '--no-index\n--find-links wheels\n-r requirements/base.txt # shared\n';
  const lists = { 'api/requirements.txt': requirements, 'api/requirements/base.txt': 'count\n' };
  await commit({ ...lists, ...files(wheels.first, 1), 'api/app.py': 'ANSWER = 41' });
  await check('checks_failed');
  await commit({ 'api/app.py': 'ANSWER = 42' });
  expect((await check('passed')).ran).toEqual([]);
  await commit(files(wheels.second, 2));
  expect((await check('passed')).reused).toEqual([]);
});
