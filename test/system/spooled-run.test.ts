import { appendFileSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Spool } from '../../src/system/spool.ts';
import { runSpooled } from '../../src/system/spooled-run.ts';
import { NOT_ENDED, NOT_STARTED } from '../../src/system/wrapper.ts';
import { sandbox, writeFiles } from '../support/index.ts';

async function runScript(script, more) {
  const { root, env } = sandbox();
  const [folder, logPath] = [join(root, 'run'), join(root, 'run.log')];
  const program = async () => ({ command: process.execPath, args: ['-e', script], cwd: root, env });
  const result = await runSpooled({ folder, logPath, program, timeoutMs: 100_000, ...more });
  return { ...result, logPath, spooledBytes: statSync(join(folder, 'stdout')).size };
}

test.each([
  ['before it was let go is started afresh', NOT_STARTED, { ending: 'exited', exitCode: 0, stdoutTail: 'ran\n' }],
  ['after it was let go is lost', NOT_ENDED, { ending: 'lost', stdoutTail: '' }],
])('a run that died with its starter %s', async (_, exit, expected) => {
  const folder = join(sandbox().root, 'run');
  writeFiles(folder, { start: JSON.stringify({ at: Date.now() }), stdout: '', stderr: '', exit });
  const program = async () => ({ command: process.execPath, args: ['-p', '"ran"'], cwd: folder, env: {} });
  expect(await runSpooled({ folder, logPath: `${folder}.log`, program, timeoutMs: 100_000 })).toMatchObject(expected);
});

test('a flood is capped in the log and in the spool, and its last line is still read', async () => {
  let last;
  const script = `const block = ('x'.repeat(1023) + '\\n').repeat(1024);
    for (let mib = 0; mib < 80; mib++) fs.writeSync(1, block);
    console.log('the end');`;
  const { exitCode, logPath, spooledBytes } = await runScript(script, { onLine: (_, line) => (last = line) });
  expect([exitCode, last]).toEqual([0, 'the end']);
  expect(statSync(logPath).size).toBeLessThan(17 * 2 ** 20);
  expect(spooledBytes).toBeLessThan(33 * 2 ** 20);
  expect(readFileSync(logPath, 'utf8').slice(-5000)).toMatch(/was left out[\s\S]*the end/);
});

test('a secret that is printed in pieces does not reach the log', async () => {
  const pieces = [
    'token gh',
    `p_${'a'.repeat(36)}\n`,
    `${'-----BEGIN'} PRIVATE KEY-----\n`,
    'MIIEvQIBADANBg\n',
    'after it\n',
  ];
  const { root } = sandbox();
  writeFiles(root, { stdout: '', stderr: '' });
  const spool = new Spool(root, join(root, 'run.log'));
  for (const piece of pieces) {
    appendFileSync(join(root, 'stdout'), piece);
    await spool.drain();
  }
  await spool.close();
  const log = readFileSync(join(root, 'run.log'), 'utf8');
  expect(log).toContain('token [REDACTED]');
  expect(log).not.toContain('MIIE');
});

test('the time that a laptop sleeps does not count against the deadline', async () => {
  const realNow = Date.now;
  onTestFinished(() => vi.restoreAllMocks());
  // The program runs until the clock has been read after the jump, which is when it would be ended.
  const onLine = (stream, pid) =>
    stream === 'stdout' &&
    vi
      .spyOn(Date, 'now')
      .mockImplementation(() => realNow() + 8 * 3_600_000)
      .mockImplementationOnce(() => process.kill(Number(pid)) && Date.now());
  const { ending, durationMs } = await runScript('console.log(process.pid); setInterval(() => {}, 1000)', { onLine });
  expect([ending, durationMs < 100_000]).toEqual(['exited', true]);
});
