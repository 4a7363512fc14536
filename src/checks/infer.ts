import * as z from 'zod';
import { tryParseJson } from '../base/json.ts';
import { MAKEFILES } from './makefile.ts';
import { listFiles, readObjects } from './objects.ts';
import { DEFAULT_SUITE, DEFAULT_TIMEOUT_SEC, type VerifyFile } from './verify-file.ts';

const PYTEST_CONFIGS = ['pyproject.toml', 'pytest.ini', 'setup.cfg', 'tox.ini'];
const REQUIREMENTS = /^(requirements([-_](dev|tests?))?|(dev|test)[-_]requirements|requirements\/(dev|tests?))\.txt$/;

interface Project {
  files: string[];
  has(path: string): boolean;
  text(path: string): string;
}

interface Steps {
  setup: string[];
  command: string;
}

const names = z.record(z.string(), z.unknown()).catch({});
const packageSchema = z.object({
  scripts: z.object({ test: z.string() }),
  packageManager: z.string().catch(''),
});

const pyprojectSchema = z.object({
  project: z.object({ dependencies: z.array(z.unknown()).catch([]), 'optional-dependencies': names }),
});

/** The checks that the manifests at the top of a commit imply: every language's tests, or else make's. */
export async function inferChecks(repoPath: string, revision: string): Promise<VerifyFile | undefined> {
  const manifests = ['package.json', ...PYTEST_CONFIGS, ...MAKEFILES].map((path) => `${revision}:${path}`);
  const [files, objects] = await Promise.all([listFiles(repoPath, revision), readObjects(repoPath, manifests)]);
  const project: Project = {
    files,
    has: (path) => files.includes(path),
    text: (path) => objects.get(`${revision}:${path}`)?.text ?? '',
  };
  const languages = [node(project), await python(project), rust(project), go(project)];
  const steps = (languages.some(Boolean) ? languages : [make(project)]).filter((each) => each !== undefined);
  if (steps.length === 0) return undefined;
  const suite = { commands: steps.map(({ command }) => command), timeoutSec: DEFAULT_TIMEOUT_SEC };
  const setup = steps.flatMap((each) => each.setup);
  return { setup, copy: [], env: [], protect: [], suites: { [DEFAULT_SUITE]: suite } };
}

function node({ has, text }: Project): Steps | undefined {
  const manifest = packageSchema.safeParse(tryParseJson(text('package.json'))).data;
  // A script that is empty, only prints, or is npm's placeholder checks nothing.
  if (!manifest || /^\s*(true|:|exit 0|echo\b[^&|;]*(&& exit \d)?)?\s*$/.test(manifest.scripts.test)) return undefined;
  const [named, version = ''] = manifest.packageManager.split('@');
  const uses = (manager: string, lockfile: string) => (named ? named === manager : has(lockfile));
  if (uses('pnpm', 'pnpm-lock.yaml')) {
    return { setup: [`pnpm install${has('pnpm-lock.yaml') ? ' --frozen-lockfile' : ''}`], command: 'pnpm test' };
  }
  if (uses('yarn', 'yarn.lock')) {
    const frozen = has('.yarnrc.yml') || Number.parseInt(version, 10) > 1 ? '--immutable' : '--frozen-lockfile';
    return { setup: [`yarn install ${frozen}`], command: 'yarn test' };
  }
  if (uses('bun', 'bun.lock')) return { setup: ['bun install --frozen-lockfile'], command: 'bun run test' };
  if (has('package-lock.json') || has('npm-shrinkwrap.json')) return { setup: ['npm ci'], command: 'npm test' };
  // Even with nothing to install yet, since the change may bring the first dependency.
  return { setup: ['npm install --no-package-lock --no-audit --no-fund'], command: 'npm test' };
}

async function python({ files, has, text }: Project): Promise<Steps | undefined> {
  const tests = files.filter((path) => /(^|\/)(test_[^/]*|[^/]*_test)\.py$/.test(path));
  const requirements = files.filter((path) => REQUIREMENTS.test(path));
  const isProject = requirements.length > 0 || [...PYTEST_CONFIGS, 'setup.py'].some(has);
  if (!tests.some((path) => isProject || /^(tests?\/|[^/]+$)/.test(path))) return undefined;
  if (has('uv.lock')) return { setup: ['uv sync --locked --all-extras'], command: 'uv run --no-sync python -m pytest' };
  if (has('poetry.lock')) return { setup: ['poetry install'], command: 'poetry run python -m pytest' };

  const [system, own] =
    process.platform === 'win32' ? ['python', '.venv\\Scripts\\python'] : ['python3', '.venv/bin/python'];
  // Otherwise an editable install on this machine would be tested in place of the checkout.
  const needsSourcePath =
    files.some((path) => /^src\/.*\.py$/.test(path)) && !PYTEST_CONFIGS.some((path) => /pythonpath/.test(text(path)));
  const pytest = `-m pytest${needsSourcePath ? ' -o pythonpath=src' : ''}`;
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

function rust({ has }: Project): Steps | undefined {
  if (!has('Cargo.toml')) return undefined;
  return { setup: has('Cargo.lock') ? ['cargo fetch --locked'] : [], command: 'cargo test --workspace' };
}

function go({ has }: Project): Steps | undefined {
  return has('go.mod') ? { setup: has('go.sum') ? ['go mod download'] : [], command: 'go test ./...' } : undefined;
}

function make({ has, text }: Project): Steps | undefined {
  const rules = text(MAKEFILES.find(has) ?? '');
  const target = ['test', 'check'].find((name) =>
    new RegExp(`^([\\w-]+ )*${name}( [\\w-]+)* *:(?!:?=)`, 'm').test(rules),
  );
  return target ? { setup: [], command: `make ${target}` } : undefined;
}
