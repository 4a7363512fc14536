import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { withoutContention } from '../../src/checks/running/contention.ts';
import { sandbox, until, writeFiles } from '../support/index.ts';
import { controlPlane, delegated, suiteFile } from '../support/tasks.ts';

async function listening() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return { port: server.address().port, close: () => new Promise((resolve) => server.close(resolve)) };
}

/** Holds the port until another run has lost it, so that two runs are sure to meet. */
const server = (port, lost, whenTaken) => `const fs = require('node:fs');
const server = require('node:net').createServer().listen(${port}, '127.0.0.1');
server.on('error', (error) => { fs.writeFileSync(${JSON.stringify(lost)}, ''); ${whenTaken}; });
server.on('listening', () => setInterval(() => fs.existsSync(${JSON.stringify(lost)}) && process.exit(0), 20));`;

test.each([
  ['says so', 'throw error'],
  ['does not say why', 'process.exit(1)'],
])('two suites on one fixed port both pass, when the loser %s', async (_how, whenTaken) => {
  const box = sandbox();
  const { port, close } = await listening();
  await close();
  const lost = join(box.root, 'lost');
  const plane = await controlPlane(box, {
    files: { 'serve.js': server(port, lost, whenTaken), '.dev-triangle/verify.json': suiteFile(['node serve.js']) },
    work: ['first', 'second'].map((name) => ({ when: `The ${name}`, write: { [`${name}.txt`]: name } })),
  });
  const cards = await Promise.all(
    ['The first', 'The second'].map((goal) => delegated(plane.server, plane.repo, { goal, maxRepairs: 0 })),
  );
  expect(existsSync(lost)).toBe(true);
  expect(cards.map(({ status }) => status)).toEqual(['VERIFIED', 'VERIFIED']);
});

function runs(box) {
  const checking = { runtime: box.runtime(), repoPath: box.root, suite: { timeoutSec: 900 } };
  const result = (outcome, output = '') => {
    writeFiles(box.root, { log: output });
    return { run: { outcome, commands: [{ logPath: join(box.root, 'log') }] } };
  };
  return { checking, result };
}

test.each([
  (port) => `Error: listen EADDRINUSE: address already in use :::${port}`,
  (port) => `listen tcp 127.0.0.1:${port}: bind: address already in use`,
  (port) => `[Errno 98] error while attempting to bind on address ('127.0.0.1', ${port}): address already in use`,
  (port) => `Web server failed to start. Port ${port} was already in use.`,
])("a port that another program holds is no failure of the code's: %#", async (says) => {
  const { checking, result } = runs(sandbox());
  const { port } = await listening();
  const outputs = ['address already in use', says(port)];
  const { run } = await withoutContention(checking, async () => result('checks_failed', outputs.shift()));
  expect(run).toMatchObject({ outcome: 'could_not_check', detail: expect.stringContaining(`port ${port}`) });
});

test('a failure with no company is not run again, and one in company is, with nothing beside it', async () => {
  const { checking, result } = runs(sandbox());
  const events = [];
  const failing = async () => events.push('failing') && result('checks_failed');
  await withoutContention(checking, failing);
  expect(events.splice(0)).toEqual(['failing']);

  const long = withoutContention(checking, async () => {
    events.push('long began');
    await until(() => events.includes('failing'));
    events.push('long ended');
    return result('passed');
  });
  await until(() => events.length > 0);
  await Promise.all([long, withoutContention(checking, failing)]);
  expect(events).toEqual(['long began', 'failing', 'long ended', 'failing']);
});
