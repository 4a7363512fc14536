import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { runSpooled } from '../../src/system/spooled-run.ts';
import { sandbox } from '../support/index.ts';

async function runScript(script, more) {
  const { root, env } = sandbox();
  const [folder, logPath] = [join(root, 'run'), join(root, 'run.log')];
  const program = async () => ({ command: process.execPath, args: ['-e', script], cwd: root, env });
  const result = await runSpooled({ folder, logPath, program, timeoutMs: 100_000, ...more });
  return { ...result, logPath, spooledBytes: statSync(join(folder, 'stdout')).size };
}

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
  const script = `${JSON.stringify(pieces)}.forEach((piece, at) => setTimeout(() => fs.writeSync(1, piece), at * 20))`;
  const log = readFileSync((await runScript(script)).logPath, 'utf8');
  expect(log).toContain('token [REDACTED]');
  expect(log).not.toContain('MIIE');
});

test('the time that a laptop sleeps does not count against the deadline', async () => {
  const realNow = Date.now;
  onTestFinished(() => vi.restoreAllMocks());
  const onLine = () => vi.spyOn(Date, 'now').mockImplementation(() => realNow() + 8 * 3_600_000);
  const { ending, durationMs } = await runScript("console.log('lid closed'); setTimeout(() => {}, 600)", { onLine });
  expect([ending, durationMs < 100_000]).toEqual(['exited', true]);
});
