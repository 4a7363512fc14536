import { ownProgram } from '../base/install.ts';
import type { Program } from './detached.ts';

/**
 * What an exit file holds until the program starts, and then until it ends. The wrapper only overwrites, and so needs no
 * room on a disk that has filled up.
 */
export const NOT_STARTED = 'wait';
export const NOT_ENDED = '    ';

const SHELL_WRAPPER =
  `read -r go <&3 || exit 125; exec 3<&-; printf '${NOT_ENDED}' 1<> "$0"; ` +
  '"$@"; code=$?; echo $code 1<> "$0"; exit $code';

/**
 * The program inside a wrapper, which waits for a line on descriptor 3. We send that once its pid is on disk, so a
 * starter that dies first leaves nothing running. The wrapper then records the exit code in `exitFile`, for an
 * adopter, which is no parent and could not learn it.
 */
export function wrapped({ verbatim, ...program }: Program, exitFile: string, platform = process.platform): Program {
  const words = [program.command, ...program.args];
  return platform === 'win32'
    ? { ...program, ...ownProgram('windows-wrapper', exitFile, verbatim ? 'verbatim' : 'quoted', ...words) }
    : { ...program, command: '/bin/sh', args: ['-c', SHELL_WRAPPER, exitFile, ...words] };
}
