import { delimiter, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { PROJECT } from '../support/index.ts';
import { project, suites } from './support.ts';

const VALUE = ['hunter', '2-of-the-bakery'].join('');
const KEY_LINE = 'QUJDREVGR0g=';

describe('env_map and secrets_template', () => {
  const files = {
    '.gitignore': '.env\nbuilt.js\n',
    '.env': `DB_PASSWORD=${VALUE}\nexport SIGNING_KEY="first\n${KEY_LINE}\nlast"\nPORT=1\n`,
    'built.js': 'process.env.IGNORED',
    'src/a.ts': `\nprocess.env.PORT ?? '${VALUE}';\nconst { HOST = 'a,B', LEVEL: level } = process.env;\nprocess.env['API_TOKEN']`,
    'tools/b.py': 'os.environ["REGION"], os.getenv("PORT")',
    'c.go': 'os.Getenv("ZONE")',
    'run.sh': 'LOCAL=1\necho $LOCAL $HOME $TARGET',
    'compose.yml': `services:\n  a:\n    image: $\{IMAGE:-${VALUE}}\n    environment:\n      - MODE=${VALUE}\n    ports:\n      - NO\n`,
    'PHASES.md': '## Phase 1: app\n### Artifacts\n- src/\n## Phase 2: tools\n### Artifacts\n- **/*.py\n',
  };

  test('variables are found by file and phase, and their values never', async () => {
    const { call } = project(files, { git: true });
    const { env_map } = await call('env_map');
    expect(env_map.map(({ name }) => name).join(' ')).toBe(
      'API_TOKEN DB_PASSWORD HOST IMAGE LEVEL MODE PORT REGION SIGNING_KEY TARGET ZONE',
    );
    expect(env_map.find(({ name }) => name === 'PORT')).toMatchObject({
      secret: false,
      files: ['src/a.ts:2', 'tools/b.py:1', '.env:5'],
      phases: ['app', 'tools'],
    });
    expect(JSON.stringify(env_map)).not.toContain(VALUE);
    expect((await call('env_map', { phase_name: 'tools' })).env_map.map(({ name }) => name)).toEqual([
      'PORT',
      'REGION',
    ]);
  });

  test.each([
    ['Dockerfile', 'ENV A=1 \\\n  B="x NO=1" C=2\nENV D some NO=1\nARG E\n', 'A B C D E'],
    ['compose.prod.yaml', 'services: {a: {image: $IMAGE}}', 'IMAGE'],
    ['package.json', '{"scripts": {"start": "serve -p $PORT"}}', 'PORT'],
    ['src/coverage/a.ts', 'const { HOST }: Env = process.env;', 'HOST'],
    ['dist/a.js', 'process.env.BUILT', ''],
    ['a.py', 'os.environ.setdefault("SETTINGS", "a")', 'SETTINGS'],
    ['.env-sample', 'KEY=`a\nNO=1\n`\n', 'KEY'],
    ['.envrc', 'export REGION=a', 'REGION'],
  ])('the variables of %s', async (file, source, names) => {
    const { env_map } = await project({ [file]: source }).call('env_map');
    expect(env_map.map(({ name }) => name).join(' ')).toBe(names);
  });

  test('a key counts as a secret wherever its name says so', async () => {
    const { call } = project({ '.env': 'API_KEY_PROD=\nHASH_SALT=\nPRIVATE_KEY_B64=\nTOKEN_TTL=\n' });
    expect((await call('secrets_template', { dry_run: true })).secrets_structure.settings).toEqual(['TOKEN_TTL']);
  });

  test.each(['env-file', 'vault', 'aws-secrets-manager'])(
    'the template for %s has names only',
    async (template_type) => {
      const { call, read, files: list } = project(files);
      const before = list();
      const { contents } = await call('secrets_template', { template_type, dry_run: true });
      expect(list()).toEqual(before);
      const { files_created, secrets_structure } = await call('secrets_template', { template_type });
      expect(files_created.map(read)).toEqual(Object.values(contents));
      expect(secrets_structure.secrets).toEqual(['API_TOKEN', 'DB_PASSWORD', 'SIGNING_KEY']);
      expect(read(files_created[0])).toMatch(/^DB_PASSWORD=$|"DB_PASSWORD": ""/m);
      expect(files_created.map(read).join()).not.toMatch(new RegExp(`${VALUE}|${KEY_LINE.slice(0, -1)}`));
      expect((await call('secrets_template', { template_type })).files_kept).toEqual(files_created);
    },
  );

  test("a person's template stays, and what it lacks is named", async () => {
    const { fail, read } = project({ 'a.js': 'process.env.ONE, process.env.TWO', '.env.example': 'ONE=1\n' });
    expect(await fail('secrets_template')).toMatchObject({
      code: 'file_exists',
      error: expect.stringContaining('lacks TWO.'),
    });
    expect(read('.env.example')).toBe('ONE=1\n');
  });
});

describe('generate_ci', () => {
  const tricky = `cd app && echo '$\{{ x }}' <<EOF \\n # yes: no`;
  const files = {
    '.dev-triangle/verify.json': {
      setup: ['npm ci'],
      env: ['DB_URL'],
      suites: { default: { commands: [tricky, ['node', "it's $HOME"]] }, 'End to end': { commands: ['yes'] } },
    },
    Makefile: 'deploy:\n',
  };
  const generate = async (ci_type) =>
    (await project(files).call('generate_ci', { ci_type, options: { deploy_on_complete: true } })).pipeline_config;

  test('GitHub gets a job for each suite, and no command becomes an expression', async () => {
    const { jobs } = parse(await generate('github-actions'));
    expect(jobs['suite-default'].steps.flatMap(({ run }) => run ?? [])).toEqual([
      'npm ci',
      tricky.replace('${{', () => `$\{{ '$\{{' }}`),
      "node 'it'\\''s $HOME'",
    ]);
    expect(jobs['suite-default'].env).toEqual({ DB_URL: `$\{{ secrets.DB_URL }}` });
    expect(jobs.deploy.needs).toEqual(['suite-default', 'suite-end-to-end']);
  });

  test('GitLab, CircleCI and Jenkins get the same commands, each in its own quoting', async () => {
    const gitlab = parse(await generate('gitlab-ci'), { version: '1.1' });
    expect(gitlab['suite-end-to-end']).toMatchObject({ image: 'node:lts', script: ['npm ci', 'yes'] });
    expect(gitlab['suite-default'].script[1]).toMatch(/^sh -c 'cd app/);
    const circle = parse(await generate('circleci'));
    expect(circle.jobs['suite-default'].steps[2].run.command).toBe(tricky.replace('<<', '\\<<'));
    expect(circle.workflows.suites.jobs.at(-1).deploy.requires).toHaveLength(2);
    expect(await generate('jenkins')).toContain(`sh 'cd app && echo \\'$\{{ x }}\\' <<EOF \\\\n # yes: no'`);
  });

  test('suites are inferred where none are declared, and without any there is no pipeline', async () => {
    const { call, fail, write } = project({}, { git: true });
    expect((await fail('generate_ci')).code).toBe('no_checks');
    write({ 'go.mod': 'module a\n' });
    expect((await call('generate_ci')).pipeline_config).toMatch(/go-version-file: go.mod.*run: go test/s);
  });

  test.each([
    ['python3 -m pytest', {}, { image: 'python:3', script: ['pip install pytest', 'python3 -m pytest'] }],
    ['make test', { 'go.mod': '' }, { image: 'golang:1' }],
    ['./gradlew test', { 'package.json': '' }, { image: 'gradle:jdk21' }],
  ])('the job for %s has its tools', async (command, more, job) => {
    const { call } = project({ ...suites({ default: command }), ...more });
    expect(parse((await call('generate_ci', { ci_type: 'gitlab-ci' })).pipeline_config)['suite-default']).toMatchObject(
      job,
    );
  });

  test('what the pipeline cannot do is said', async () => {
    const manifest = { scripts: { test: 'a' }, config: { deploy: 'no script' } };
    const { call, fail } = project({ ...suites({ default: 'npm test && go test' }), 'package.json': manifest });
    expect((await call('generate_ci', { ci_type: 'circleci' })).message).toContain('also needs the tools of golang:1');
    expect((await fail('generate_ci', { options: { deploy_on_complete: true } })).code).toBe('no_deploy_command');
  });

  test("a person's pipeline is never overwritten", async () => {
    const { call, fail, read } = project({ ...suites({ default: 'make' }), Jenkinsfile: 'mine' });
    expect((await fail('generate_ci', { ci_type: 'jenkins' })).code).toBe('file_exists');
    expect((await call('generate_ci', { ci_type: 'jenkins', dry_run: true })).pipeline_config).toContain("sh 'make'");
    expect(read('Jenkinsfile')).toBe('mine');
  });
});

describe('lint_repo', () => {
  test('runs what is installed, corrects only when told to, and names what it could not run', async () => {
    const { call, read } = project(
      {
        'sentinel.yml': `coding_standards:
  languages:
    JavaScript: {formatter: biome, linter: [biome, rm], style_guide: airbnb}
    shell: {formatter: shfmt}`,
        'biome.json': '{}',
        '-a.js': 'export const a  =  1;\ndebugger;\n',
        'b.sh': 'echo\n',
      },
      { env: { PATH: [join(PROJECT, 'node_modules/.bin'), join(process.execPath, '..')].join(delimiter) } },
    );
    const result = await call('lint_repo', { options: { fix: true }, dry_run: true });
    expect(result).toMatchObject({ passed: false, detected_languages: ['javascript', 'shell', 'yaml', 'json'] });
    expect(result.tools).toMatchObject([
      { role: 'formatter', outcome: 'failed' },
      { role: 'linter', outcome: 'failed' },
    ]);
    expect(result.issues).toContainEqual({
      source: 'biome',
      file: '-a.js',
      line: 2,
      message: expect.stringContaining('debugger'),
    });
    expect(result.not_run.map(({ tool }) => tool)).toEqual(['shfmt', 'rm']);
    expect(result.recommended_commands).toContain('shfmt -l <files>');
    expect(read('-a.js')).toContain('a  =  1');
    const fixed = await call('lint_repo', { options: { fix: true, languages: ['js'] } });
    expect(fixed.tools[0].outcome).toBe('passed');
    expect(read('-a.js')).toContain('a = 1');
  });

  test.each([
    [
      'ruff',
      'unformatted: Would change\n --> a.py:2:1\n  |',
      { issues: [{ line: 2, message: 'unformatted: Would change' }] },
    ],
    ['black', 'would reformat ./a.py', { issues: [{ file: 'a.py', message: 'It is not formatted.' }] }],
    ['eslint', './a.py\n  3:1  error  No way', { issues: [{ line: 3, message: 'error No way' }] }],
    ['flake8', 'Traceback', { issues: [], passed: false, not_run: [{ reason: expect.stringContaining('Traceback') }] }],
  ])('a failure that %s words its own way is understood', async (tool, output, expected) => {
    const { box, root, call } = project({
      'sentinel.yml': `coding_standards: {languages: {python: {formatter: ${tool}}}}`,
      'a.py': '',
      'tool.cjs': `console.log(${JSON.stringify(output)});\nprocess.exitCode = 1;`,
    });
    box.install(tool, join(root, 'tool.cjs'));
    expect(await call('lint_repo')).toMatchObject(expected);
  });

  test.each([
    ['max_line_length: 12', 'let a;\nlet long = 12345;\n', 2],
    ['indent_size: 4', '/**\n * a\n */\n{\n  a;\n    b;\n}\n', 5],
    ['use_tabs: false', '{\n  a;\n\tb;\n}\n', 3],
    ['use_tabs: true', '{\n  a;\n\tb;\n}\n', 2],
    ['trailing_commas: true', '[\n  1,\n  2\n];\n[\n  1,\n  2,\n];\n', 3],
    ['trailing_commas: false', '[\n  1,\n  2\n];\n[\n  1,\n  2,\n];\n', 7],
  ])('the general rule %s', async (rule, code, line) => {
    const { call } = project({ 'sentinel.yml': `coding_standards: {general: {${rule}}}`, 'a.ts': code });
    expect((await call('lint_repo')).issues).toMatchObject([{ source: rule.split(':')[0], file: 'a.ts', line }]);
  });
});

test('infer_phases proposes what the repository lacks, in a form that plan_project takes', async () => {
  const { call, files, phases } = project({
    'package.json': { description: 'no react here', dependencies: { express: '5' } },
    '.gitignore': '',
    'README.md': '',
    'src/oven/heat.js': '// TODO: cool down',
    'src/shop/till.js': '',
    'test/till.test.js': '',
    Dockerfile: '',
  });
  const before = files();
  const { suggested_phases, detected_frameworks } = await call('infer_phases');
  expect(files()).toEqual(before);
  expect(detected_frameworks).toEqual(['express']);
  expect(suggested_phases).toMatchObject([
    { name: 'implementation', reason: expect.stringContaining('src/oven/heat.js') },
    { name: 'testing', steps: ['Add tests for src/oven'] },
    { name: 'deployment', detected_patterns: ['Dockerfile'] },
  ]);
  await call('plan_project', { phases: suggested_phases });
  expect(await phases()).toHaveLength(3);
});

test.each([
  ['a monorepo', { 'api/go.mod': '', 'api/a.go': '', 'api/a_test.go': '' }],
  ['C#', { 'Oven/Oven.csproj': '', 'Oven/Heat.cs': '', 'Oven.Tests/HeatTests.cs': '' }],
  ['Rust with its tests inline', { 'Cargo.toml': '', 'src/lib.rs': '#[cfg(test)]' }],
  ['Rust with an asynchronous test', { 'Cargo.toml': '', 'src/lib.rs': '#[tokio::test]' }],
  ['Rust with tests for one platform', { 'Cargo.toml': '', 'src/lib.rs': '#[cfg(all(test, unix))]' }],
  ['Elixir', { 'mix.exs': '', 'lib/a.ex': '', 'test/a_test.exs': '' }],
])('infer_phases finds nothing lacking in %s', async (_what, files) => {
  const common = { '.gitignore': '', 'README.md': '', Dockerfile: '', '.travis.yml': 'script: docker build .' };
  expect((await project({ ...common, ...files }).call('infer_phases')).suggested_phases).toEqual([]);
});
