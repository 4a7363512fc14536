import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { startDetached } from '../../src/system/detached.ts';
import { NOT_STARTED, wrapped } from '../../src/system/wrapper.ts';
import { sandbox, writeFiles } from '../support/index.ts';

// Windows' wrapper is a Node program, so all but cmd.exe's part in it runs anywhere.
describe.each([...new Set([process.platform, 'win32'])])('the wrapper for %s', (platform) => {
  async function runWrapped(command, args, go = true) {
    const { root: folder, env } = sandbox();
    writeFiles(folder, { stdin: 'the prompt', exit: NOT_STARTED });
    const program = wrapped({ command, args, cwd: folder, env }, join(folder, 'exit'), platform);
    const code = await new Promise((onExit) =>
      startDetached(program, { folder, onExit }).then(({ release }) => release(go)),
    );
    const [stdout, stderr, exit] = ['stdout', 'stderr', 'exit'].map((name) => readFileSync(join(folder, name), 'utf8'));
    return { code, stdout, stderr, exit: exit.trim() };
  }

  test('keeps the input, the arguments, the output and the exit code', async () => {
    const script = 'console.log(fs.readFileSync(0, "utf8")); console.error(process.argv[1]); process.exitCode = 7';
    const result = await runWrapped(process.execPath, ['-e', script, 'a "b" & $c']);
    expect(result).toEqual({ code: 7, stdout: 'the prompt\n', stderr: 'a "b" & $c\n', exit: '7' });
  });

  test('names a program that is missing', async () => {
    const result = await runWrapped('no-such-program', []);
    expect(result).toMatchObject({ code: 127, exit: '127', stderr: expect.stringContaining('no-such-program') });
  });

  test('starts nothing until it is released', async () => {
    expect(await runWrapped(process.execPath, ['-p', '1'], false)).toMatchObject({ stdout: '', exit: NOT_STARTED });
  });
});
