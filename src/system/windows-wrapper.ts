import { closeSync, readSync, writeFileSync } from 'node:fs';
import spawn from 'cross-spawn';
import { NOT_ENDED } from './wrapper.ts';

const GATE = 3;

/**
 * Does the job of wrapper.ts's script on Windows, where a detached process has no console. Under a detached cmd.exe,
 * which runs every `.cmd` shim, the program opens one, and its output goes to that window instead of our files
 * (https://github.com/nodejs/node/issues/21825). Node needs no console, so it is detached in cmd.exe's place.
 */
export function runAsWrapper([exitFile = '', quoting, command = '', ...args]: string[]): void {
  if (readSync(GATE, Buffer.alloc(1)) === 0) process.exit(125);
  closeSync(GATE);
  writeFileSync(exitFile, NOT_ENDED, { flag: 'r+' });
  const exit = (code: number) => {
    writeFileSync(exitFile, `${code}\n`, { flag: 'r+' });
    process.exit(code);
  };
  spawn(command, args, { stdio: 'inherit', windowsHide: true, windowsVerbatimArguments: quoting === 'verbatim' })
    .once('exit', (code) => exit(code ?? 128 + 9))
    .once('error', (error) => {
      console.error(`${command} could not be started: ${error.message}`);
      exit(127);
    });
}
