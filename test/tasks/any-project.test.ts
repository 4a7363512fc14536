import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resultOf } from '../../src/core/rounds.ts';
import { sandbox } from '../support/index.ts';
import { BAD_SUM, GOOD_SUM, NODE_PROJECT, settled, storedText, suiteFile, taskSetup } from '../support/tasks.ts';

const WEB = { 'web/sum.js': NODE_PROJECT['sum.js'], 'web/test/sum.test.js': NODE_PROJECT['test/sum.test.js'] };
const jobOf = async (running) => JSON.parse((await running).stdout).job;

test('a package in web/ is delegated, checked and repaired from there', async () => {
  const box = sandbox();
  const { repo, worker } = taskSetup(box, {
    files: { ...WEB, 'web/package.json': { scripts: { test: 'node test/sum.test.js' } }, 'NOTES.md': '' },
    work: [{ write: { 'web/sum.js': BAD_SUM } }, { write: { 'web/sum.js': GOOD_SUM } }],
  });
  const named = ['sum.js', 'new.js', 'web/test', 'NOTES.md', join(repo, 'web/package.json')];
  const args = ['delegate', 'Take strings', '--wait', '--json', ...named.flatMap((name) => ['--file', name])];
  const { id } = await jobOf(box.cli(args, { cwd: join(repo, 'web') }));

  const task = await box.runtime().store.get(id);
  expect(task).toMatchObject({
    status: 'VERIFIED',
    attempts: [{ rounds: [{}, {}] }],
    files: ['web/sum.js', 'web/new.js', 'web/test', 'NOTES.md', 'web/package.json'],
  });
  expect(resultOf(task).evidence.commands.at(-1).command).toBe('cd web && npm test');
  expect(worker.runs()[0].prompt).toMatch(/The folder that the user works in.*\s+- web\//);
});

test('a task stops warning of no suite once one has run', async () => {
  const box = sandbox();
  const { repo } = taskSetup(box, { files: WEB, work: [{ write: { 'web/sum.js': GOOD_SUM } }] });
  const first = await jobOf(box.cli(['delegate', 'Take strings', '--wait', '--json'], { cwd: repo }));
  expect(first).toMatchObject({ reason: 'no_checks', warnings: [expect.stringContaining('no suite')] });

  box.commit(repo, { '.dev-triangle/verify.json': suiteFile(['cd web && node test/sum.test.js']) });
  const second = await jobOf(box.cli(['reply', first.id, '--wait', '--json']));
  expect([second.status, second.warnings]).toEqual(['VERIFIED', undefined]);
});

test("a job keeps its own shell's mirrors, whoever starts it, and their passwords stay secret", async () => {
  const box = sandbox();
  const secret = {
    PIP_INDEX_URL: 'https://me:pass%2Fword-9@pypi.test/simple',
    UV_INDEX: 'https://token-12345@uv.test',
  };
  const { repo, worker } = taskSetup(box, {
    files: { '.dev-triangle/verify.json': suiteFile(['env; echo pass/word-9']) },
    work: [{ when: 'First', write: { a: '' }, hold: 'go' }, { write: { b: '' } }],
    profile: { maxParallel: 1 },
  });
  const delegate = (goal, env) => jobOf(box.cli(['delegate', goal, '--json'], { cwd: repo, env }));
  await delegate('First', { ...secret, GOPROXY: 'https://other.test' });
  const { id } = await delegate('Second', {
    ...secret,
    npm_config_registry: 'https://npm.test',
    NPM_TOKEN: 'publishes',
  });
  worker.release('go');
  expect((await settled(await box.connect('control', { env: secret }), id)).status).toBe('VERIFIED');

  const log = (await box.cli(['logs', id, '--checks'])).stdout;
  expect(log).toContain('npm_config_registry=https://npm.test');
  expect(log).toContain('PIP_INDEX_URL=[REDACTED]');
  expect(log).not.toMatch(/GOPROXY|NPM_TOKEN/);
  expect(await storedText(box)).not.toMatch(/word-9|token-12345/);
});
