import { posix } from 'node:path';
import * as z from 'zod';
import { inFolder } from '../suites/command-line.ts';
import { type Folder, holds, PYTEST_CONFIGS, type Steps } from './folder.ts';

const REQUIREMENTS = /^(requirements([-_](dev|tests?))?|(dev|test)[-_]requirements|requirements\/(dev|tests?))\.txt$/;

const pyprojectSchema = z.object({
  project: z.object({
    dependencies: z.array(z.unknown()).catch([]),
    'optional-dependencies': z.record(z.string(), z.unknown()).catch({}),
  }),
});

export async function python(folder: Folder): Promise<Steps | undefined> {
  // pytest collects every test below the folder that it starts in.
  if (!isTested(folder) || folder.above.some(isTested)) return undefined;
  const { setup, command } = await environmentOf(folder);
  return { setup: setup.map((line) => inFolder(folder.path, line)), commands: [inFolder(folder.path, command)] };
}

function isTested(folder: Folder): boolean {
  const tests = folder.files().filter((path) => /(^|\/)(test_[^/]*|[^/]*_test)\.py$/.test(path));
  if (tests.length === 0 || isProject(folder)) return tests.length > 0;
  // A folder with only settings, as for a linter, leaves the projects below it their own tests.
  const inner = folder.below.filter(isProject);
  const own = tests.filter((test) => !inner.some(({ path }) => holds(path, posix.join(folder.path, test))));
  const isConfigured = PYTEST_CONFIGS.some(folder.has);
  return own.some((path) => isConfigured || (folder.path === '.' && /^(tests?\/|[^/]+$)/.test(path)));
}

function isProject({ files, has, text }: Folder): boolean {
  return (
    ['uv.lock', 'poetry.lock', 'setup.py'].some(has) ||
    /^\[(project|tool\.poetry)[\].]/m.test(text('pyproject.toml')) ||
    files().some((path) => REQUIREMENTS.test(path))
  );
}

async function environmentOf({ files, has, text }: Folder): Promise<{ setup: string[]; command: string }> {
  if (has('uv.lock')) return { setup: ['uv sync --locked --all-extras'], command: 'uv run --no-sync python -m pytest' };
  if (has('poetry.lock')) return { setup: ['poetry install'], command: 'poetry run python -m pytest' };

  const [system, own] =
    process.platform === 'win32' ? ['python', '.venv\\Scripts\\python'] : ['python3', '.venv/bin/python'];
  // Otherwise an editable install on this machine would be tested in place of the checkout.
  const needsSourcePath =
    files().some((path) => /^src\/.*\.py$/.test(path)) && !PYTEST_CONFIGS.some((path) => /pythonpath/.test(text(path)));
  const pytest = `-m pytest${needsSourcePath ? ' -o pythonpath=src' : ''}`;
  const requirements = files().filter((path) => REQUIREMENTS.test(path));
  const installs = [...requirements.map((path) => `-r ${path}`), ...(await ownPackage(text('pyproject.toml')))];
  if (installs.length === 0) return { setup: [], command: `${system} ${pytest}` };
  return {
    setup: [`${system} -m venv --system-site-packages .venv`, `${own} -m pip install pytest ${installs.join(' ')}`],
    command: `${own} ${pytest}`,
  };
}

/** pip's arguments for the project itself, where it has dependencies. */
async function ownPackage(pyproject: string): Promise<string[]> {
  if (!pyproject) return [];
  const parsed = await import('smol-toml').then(({ parse }) => parse(pyproject)).catch(() => undefined);
  const project = pyprojectSchema.safeParse(parsed).data?.project;
  if (!project) return [];
  const extra = ['test', 'tests', 'testing', 'dev'].find((name) => name in project['optional-dependencies']);
  if (extra) return [`-e ".[${extra}]"`];
  return project.dependencies.length > 0 ? ['-e .'] : [];
}
