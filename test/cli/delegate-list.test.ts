import { expect, test } from 'vitest';
import { sandbox, writeFiles } from '../support/index.ts';
import { taskSetup } from '../support/tasks.ts';

const work = ['parser', 'export'].map((name) => ({ when: `Write the ${name}`, write: { [`${name}.txt`]: name } }));

test('a list starts each goal once, in its order, and nothing if it has a fault', async () => {
  const box = sandbox();
  const { repo, worker } = taskSetup(box, { work });
  const run = (...args) =>
    box.cli(['delegate', '-F', 'tasks.md', '--land', '--request-key', 'k', ...args], { cwd: repo });
  const list = (parser, after) =>
    `\ufeff- [ ] Write the export (after: ${after})\r\n- [x] Plan\r\n- [${parser}] Write the parser\r\n`;

  writeFiles(repo, { 'tasks.md': list(' ', 'lexer') });
  expect(await run()).toMatchObject({ exitCode: 2, stdout: '', stderr: expect.stringContaining('tasks.md, line 1') });
  expect((await box.cli(['jobs'])).stdout).toBe('');

  writeFiles(repo, { 'tasks.md': list(' ', 'parser') });
  const first = await run();
  const ids = first.stdout.split('\n');
  expect(first.stdout).toMatch(/^task-\w+\ntask-\w+$/);
  expect(first.stderr).toMatch(/as a list: 2 goals to do, and 1 done\.\n.*Write the export +\(after 3\)/);
  expect(first.stderr).not.toContain('warning');

  const { jobs } = JSON.parse((await run('--wait', '--json')).stdout);
  expect(jobs).toMatchObject(ids.map((id) => ({ id, status: 'LANDED' })));
  expect(box.git(repo, 'log', '-2', '--format=%s').toLowerCase()).toBe('write the export\nwrite the parser');

  writeFiles(repo, { 'tasks.md': list('x', 'parser') });
  expect(JSON.parse((await run('--json')).stdout).jobs).toMatchObject([{ id: ids[0] }]);
  expect(worker.runs()).toHaveLength(2);
});

test('an issue with bullets is one goal, unless --list says otherwise', async () => {
  const box = sandbox();
  const { repo } = taskSetup(box, { work });
  writeFiles(box.root, { 'issue.md': '# It crashes\n\n- Write the parser\n- Write the export\n' });
  const run = (...args) => box.cli(['delegate', '-F', '../issue.md', ...args], { cwd: repo });
  expect(await run()).toMatchObject({
    stdout: expect.stringMatching(/^task-\w+$/),
    stderr: expect.stringContaining('as one goal. With --list it would be 2 tasks.'),
  });
  expect((await run('--list')).stdout.split('\n')).toHaveLength(2);
  expect(await run('--list', '--title', 'Both')).toMatchObject({ exitCode: 2, stdout: '' });
});
