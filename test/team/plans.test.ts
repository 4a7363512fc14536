import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until, writeFiles } from '../support/index.ts';
import { NODE_PROJECT, scriptedAgent } from '../support/tasks.ts';
import { team } from './support/index.ts';

const PLAN = `# Plan

## Phase 1: First

- [ ] Write one.txt

### Artifacts

- \`one.txt\`
- \`late.txt\`

## Phase 2: Second

- [ ] Write two.txt
`;

test("a member's plan runs on the team's runners, and its gates judge what has landed", async () => {
  const suites = {
    default: { commands: ['node test/sum.test.js'] },
    gate: { commands: ['git cat-file -e HEAD:one.txt'] },
  };
  const files = {
    ...NODE_PROJECT,
    'PHASES.md': PLAN,
    'sentinel.yml': 'validators:\n  First: [gate]\nenvironments:\n  development:\n    auto_commit: true\n',
    '.dev-triangle/verify.json': JSON.stringify({ schemaVersion: 1, suites }),
  };
  const { machine, remote } = await team({ files });
  const [ada, runner] = [await machine('ada'), await machine('bob')];
  const worker = scriptedAgent(runner, 'worker', [
    { when: 'Write one.txt', write: { 'one.txt': '1' } },
    { when: 'Write two.txt', shell: 'git cat-file -e HEAD:one.txt', write: { 'two.txt': '2' } },
    { when: 'Mend it', write: { 'late.txt': 'late' } },
  ]);
  runner.profile({ worker: 'scripted', providers: { scripted: worker.provider } });
  await runner.startRunner();
  const cwd = ada.clone();
  const cli = (args, env) => ada.cli(args, { cwd, env });
  const phases = async (args, env) => JSON.parse((await cli(['phases', ...args, '--json'], env)).stdout);
  const plan = () => readFileSync(join(cwd, 'PHASES.md'), 'utf8');
  const stopped = async () => JSON.parse((await cli(['digest', '--json'], {})).stdout).plans[0]?.needs;

  ada.commit(cwd, { 'mine.txt': 'not pushed' });
  expect(await phases(['run', '--all', '--land'])).toMatchObject({ code: 'push_needed' });
  ada.git(cwd, 'rm', '--quiet', 'mine.txt');
  ada.commit(cwd, {});
  expect(await phases(['run', '--all', '--land'])).toMatchObject({ run: { state: 'working' } });
  await until(() => /\[x\] Write one.txt \(task-/.test(plan()));
  expect(await until(stopped)).toMatch(/Missing: artifact "late.txt", validator/);
  const alone = await phases(['status'], { DEV_TRIANGLE_DATABASE_URL: '' });
  expect(alone.run.message).toContain('started with DEV_TRIANGLE_DATABASE_URL');

  const mended = await ada.cli(['delegate', 'Mend it', '--land', '--wait'], { cwd: ada.clone(remote, 'fresh') });
  expect(mended).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('LANDED') });
  await until(() => plan().match(/\*\*Validated\*\*/g)?.length === 2);
  expect(remote.git('show', 'main:two.txt')).toBe('2');
  expect(ada.git(cwd, 'ls-files', '*.txt')).toBe('');
  await until(async () => (await phases(['status'])).run.state === 'finished');

  await phases(['update', 'Second', '--status', 'active']);
  writeFiles(cwd, { 'two.txt': 'mine' });
  expect(await phases(['advance', 'Second'])).toMatchObject({ code: 'pull_needed' });
});
