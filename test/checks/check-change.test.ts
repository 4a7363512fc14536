import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { checkCommit } from '../../src/checks/check-commit.ts';
import { commitEdits } from '../../src/checks/trees/changed-files.ts';
import { identify, isAlive } from '../../src/system/process-table.ts';
import { outsidePid } from '../fakes/process-note.mjs';
import { PROJECT, until, writeFiles } from '../support/index.ts';
import { PYTHON, project, VERIFY, verify } from './projects.ts';

const GOOD = { value: 'good', ...verify('cat value; grep -q good value') };
const logOf = (run, index = -1) => readFileSync(run.commands.at(index).logPath, 'utf8');

describe('evidence', () => {
  test('is of the commit, not of the working tree, and leaves no checkout behind', async () => {
    const { box, repo, check } = project({ ...GOOD, ...verify('cat made value', { setup: ['echo ready > made'] }) });
    const commit = box.commit(repo, { value: 'better' });
    writeFiles(repo, { value: 'unsaved' });
    const evidence = await check(commit);
    expect(evidence).toMatchObject({
      outcome: 'passed',
      tree: box.git(repo, 'rev-parse', 'HEAD^{tree}'),
      suite: { name: 'default', source: 'declared', hash: expect.stringMatching(/^[0-9a-f]{64}$/) },
      commands: [
        { phase: 'setup', exitCode: 0 },
        { phase: 'check', command: 'cat made value', exitCode: 0 },
      ],
      risks: [],
    });
    expect(logOf(evidence)).toBe('ready\nbetter\n');
    expect(box.git(repo, 'status', '--porcelain')).toBe(' M value');
    expect(box.git(repo, 'worktree', 'list').split('\n')).toHaveLength(1);
    expect(readdirSync(join(box.home, 'spool/job'))).toEqual([]);
  });

  test.each([
    ['a missing program', verify('no-such-program'), 'could_not_check', /missing/],
    ['a missing program given as a list', verify([['no-such-program', 'x']]), 'could_not_check', /missing/],
    ['a check that is killed', verify('kill -9 $$'), 'could_not_check', /was killed/],
    ['a failed setup', verify('true', { setup: ['exit 3'] }), 'could_not_check', /setup command `exit 3`/],
    [
      'a timeout',
      { [VERIFY]: { suites: { a: { commands: ['sleep 600'], timeoutSec: 0.05 } } } },
      'could_not_check',
      /limit/,
    ],
    ['a broken verify.json', { [VERIFY]: '{"suites": ' }, 'could_not_check', /line 1, column 12/],
    ['a missing copy file', verify('true', { copy: ['.env'] }), 'could_not_check', /\.env.*does not exist/],
    ['no suite', { 'a.txt': '' }, 'no_checks', /dev-triangle init/],
    ['a runner that finds no tests', verify('node --test'), 'no_checks', /found no tests/],
    ['a failure before a semicolon', verify('false; true'), 'checks_failed', /exited with 1/],
    ['a failure at the head of a pipe', verify('false | cat'), 'checks_failed', /exited with 1/],
  ])('tells %s from a pass', async (_title, files, outcome, detail) => {
    const { base, check } = project(files);
    expect(await check(base)).toMatchObject({ outcome, detail: expect.stringMatching(detail) });
  });

  test('is could_not_check for a commit that cannot be checked out', async () => {
    const { box, repo, check } = project(GOOD);
    const entry = `100644,${box.git(repo, 'rev-parse', 'HEAD:value')},${'n'.repeat(300)}`;
    box.git(repo, 'update-index', '--add', '--cacheinfo', entry);
    box.git(repo, 'commit', '-m', 'Add a name that is too long');
    expect((await check('HEAD')).outcome).toBe('could_not_check');
  });

  test('stops at the first failure, with its output', async () => {
    const evidence = await project({ value: '', ...verify(['cat value; test ! -s value', 'true']) }).change({
      value: 'bad',
    });
    expect(evidence).toMatchObject({ outcome: 'checks_failed', failingOutput: 'bad', baseAlreadyFailing: false });
    expect(evidence.commands).toHaveLength(1);
  });

  test('keeps the first failed test of a long output, as well as its end', async () => {
    const { base, check } = project(verify('echo "not ok 1 - adds"; seq 9000; false'));
    expect((await check(base)).failingOutput).toMatch(/^not ok 1 - adds\n[\s\S]{1,4000}\n9000$/);
  });

  test('says when the base was failing already, which no job takes from another', async () => {
    const { change, runs } = project({ ...GOOD, value: 'bad' });
    expect((await change({ value: 'worse' })).baseAlreadyFailing).toBe(true);
    expect((await change({ value: 'worst' }, { jobId: 'other' })).baseAlreadyFailing).toBe(true);
    expect(runs('other')).toEqual(['base', 'check', 'check', 'check']);
  });

  test('names the file and line of a secret, and never the secret', async () => {
    const token = `ghp_${'a1B2'.repeat(9)}`;
    const evidence = await project(GOOD).change({ 'src/a.js': `\nconst token = '${token}';\n` });
    expect(evidence.risks).toEqual([{ kind: 'secret_in_patch', detail: expect.stringContaining('src/a.js:2') }]);
    expect(JSON.stringify(evidence)).not.toContain(token);
  });
});

describe('what a check is given', () => {
  test('only the variables and files that the suite names, whose values stay out of the log', async () => {
    const suite = verify('env; cat config/.env.test', { env: ['NAMED'], copy: ['config'] });
    const { repo, base, check } = project(suite, { NAMED: 'named-value-1', OTHER: 'other-value-1' });
    writeFiles(repo, { 'config/.env.test': 'PLAIN="copied value 1"\n' });
    const log = logOf(await check(base));
    expect(log).toContain('NAMED=[REDACTED]');
    expect(log).toContain('PLAIN=[REDACTED]');
    expect(log).not.toMatch(/OTHER|DEV_TRIANGLE_HOME/);
  });

  test("a suite that only the change has is weakened, and gets none of the user's variables or files", async () => {
    const { box, repo, check } = project({ '.gitignore': '.env' }, { NAMED: 'named-value-2' });
    writeFiles(repo, { '.env': 'A=1' });
    const suite = verify('test -z "$NAMED" && test ! -e .env', { env: ['NAMED'], copy: ['.env'] });
    const evidence = await check(box.commit(repo, suite));
    expect(evidence).toMatchObject({
      outcome: 'passed',
      suite: { source: 'change' },
      risks: [{ kind: 'checks_weakened' }],
    });
    expect(evidence.tree).toBe(box.git(repo, 'rev-parse', 'HEAD^{tree}'));
  });

  test('no copy is read from outside the repository, or written outside the checkout', async () => {
    const { box, repo, base, check } = project(verify('true', { copy: ['config/.env'] }));
    writeFiles(box.root, { 'elsewhere/.env': 'A=1', 'target/kept': '' });
    symlinkSync(join(box.root, 'target'), join(repo, 'config'));
    const linked = box.commit(repo, {});
    box.git(repo, 'reset', '--hard', base);

    writeFiles(repo, { 'config/other': '' });
    symlinkSync(join(box.root, 'elsewhere/.env'), join(repo, 'config/.env'));
    expect((await check(base)).detail).toContain('leads out of the repository');

    writeFiles(repo, { 'config/.env': null });
    writeFiles(repo, { 'config/.env': 'A=2' });
    expect((await check(linked)).outcome).toBe('could_not_check');
    expect(readdirSync(join(box.root, 'target'))).toEqual(['kept']);
  });
});

describe('a repeated call', () => {
  test('repeats no finished run, while a new attempt runs everything again and keeps the earlier logs', async () => {
    const { box, repo, check, runs } = project({ ...GOOD, value: 'bad' });
    const commit = box.commit(repo, { value: 'worse' });
    expect(await check(commit)).toEqual(await check(commit));
    expect(runs()).toEqual(['base', 'check', 'check', 'check']);
    await check(commit, { attempt: '2' });
    expect(runs()).toHaveLength(8);
  });

  /** Hangs the first time that it runs, and then passes, but only in a checkout that no run has touched. */
  function hanging() {
    const note = 'echo $$ $(cut -d " " -f 22 /proc/$$/stat) > ~/../pid';
    const calc = project(verify(`test ! -e used; touch used; test -e ~/../pid || { ${note}; exec sleep 600; }`));
    calc.box.profile();
    const pidFile = join(calc.box.root, 'pid');
    async function started() {
      const [pid, started] = (await until(() => existsSync(pidFile) && readFileSync(pidFile, 'utf8'))).split(/\s/);
      return identify(outsidePid({ pid: Number(pid), started }, calc.box.userHome));
    }
    return { ...calc, started };
  }

  test('ends the check that a killed caller left, and starts afresh', async () => {
    const { box, repo, base, check, started } = hanging();
    const request = {
      repoPath: repo,
      base,
      commit: base,
      tree: box.git(repo, 'write-tree'),
      jobId: 'job',
      attempt: '1',
    };
    const script = `import { checkChange } from './src/checks/check-change.ts';
      import { createRuntime } from './src/system/runtime.ts';
      await checkChange(createRuntime(), ${JSON.stringify(request)});`;
    const options = { cwd: PROJECT, env: box.env, extendEnv: false, reject: false };
    const caller = execa(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script], options);
    const survivor = await started();
    caller.kill('SIGKILL');
    await caller;
    expect(await isAlive(survivor)).toBe(true);
    expect((await check(base)).outcome).toBe('passed');
    expect(await isAlive(survivor)).toBe(false);
  });

  test('after an abort, which ends the check and is no result, runs it again', async () => {
    const { base, check, started } = hanging();
    const controller = new AbortController();
    const aborted = expect(check(base, { signal: controller.signal })).rejects.toThrow('cancelled');
    const running = await started();
    controller.abort(new Error('cancelled'));
    await aborted;
    expect(await isAlive(running)).toBe(false);
    expect((await check(base)).outcome).toBe('passed');
  });
});

test("checkCommit runs the commit's own suite of that name, every time", async () => {
  const { box, repo, runs } = project(verify('true'));
  const commit = box.commit(repo, {
    [VERIFY]: { suites: { default: { commands: ['true'] }, slow: { commands: ['false'] } } },
  });
  const check = (suite) => checkCommit(box.runtime(), { repoPath: repo, commit, suite, jobId: 'job' });
  expect([(await check('slow')).outcome, (await check('slow')).outcome]).toEqual(['checks_failed', 'checks_failed']);
  expect(runs()).toHaveLength(2);
  expect(await check('fast')).toMatchObject({
    outcome: 'could_not_check',
    detail: expect.stringContaining('default, slow'),
  });
});

test.skipIf(!PYTHON)("an editable install of the user's checkout does not stand in for the change", async () => {
  const editable = 'import os, sys; sys.path.append(os.environ["INSTALLED"]); import app; assert app.works';
  const files = {
    'pyproject.toml': '',
    'src/app.py': 'works = True',
    ...verify([[PYTHON, '-B', '-c', editable]], { env: ['INSTALLED'] }),
  };
  const { box, repo, change } = project(files);
  box.env.INSTALLED = join(box.repo(files, 'installed'), 'src');
  expect((await change({ 'README.md': repo })).outcome).toBe('passed');
  expect((await change({ 'src/app.py': 'works = False' })).outcome).toBe('checks_failed');
});

test('a variant of a change may hold any name, or nothing at all, and leaves no ref', async () => {
  const { box, repo, base } = project({ 'a/b': 'b' });
  const odd = ' "é\\\n';
  const edits = ['a', odd].map((path) => ({ path, to: { mode: '100755', text: 'é' } }));
  const { commit, tree } = await commitEdits(repo, base, [...edits, { path: 'a/b' }]);
  expect(box.git(repo, 'ls-tree', '-rz', '--name-only', tree)).toBe(`${odd}\0a\0`);
  expect(box.git(repo, 'show', `${commit}:a`)).toBe('é');
  const empty = await commitEdits(repo, base, [{ path: 'a/b' }]);
  expect(box.git(repo, 'ls-tree', empty.tree)).toBe('');
  expect(box.git(repo, 'for-each-ref', '--format=%(refname)')).toBe('refs/heads/main');
});
