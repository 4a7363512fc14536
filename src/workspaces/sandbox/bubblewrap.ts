import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hasCode } from '../../base/errors.ts';
import { sha256 } from '../../base/text.ts';
import type { Program } from '../../system/detached.ts';
import { disk } from './disk.ts';
import { isWithin, type Rule } from './rules.ts';

/**
 * The network stays shared. There is no `--die-with-parent`, since an agent outlives its supervisor, and no
 * `--new-session`, since a run has no terminal and is found by its process group.
 */
const NAMESPACES = ['--unshare-user', '--unshare-pid', '--unshare-ipc', '--cap-drop', 'ALL'];

/** Without this, root cannot start a sandbox inside ours. It lifts none of our mounts. */
const FOR_NESTING = process.getuid?.() === 0 ? ['--cap-add', 'CAP_SETFCAP'] : [];

const MACHINE = ['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'];

/** An agent's own sandbox, by what it asks of the kernel. Inside ours, root is refused a /proc of its own. */
const INNER_SANDBOXES = {
  namespaces: ['--unshare-user', '--unshare-pid', '--unshare-net', '--ro-bind', '/', '/'],
  namespaces_and_proc: ['--unshare-user', '--unshare-pid', '--unshare-net', ...MACHINE],
};
export type InnerSandbox = keyof typeof INNER_SANDBOXES;

/** The arguments of a launch that does nothing, and so shows whether a sandbox can start here. */
export function trialArguments(bwrap: string, inner?: InnerSandbox): string[] {
  const nested = inner ? [bwrap, ...INNER_SANDBOXES[inner]] : [];
  return [...NAMESPACES, ...FOR_NESTING, ...MACHINE, ...nested, '/bin/sh', '-c', ':'];
}

/** The program under these rules. `scratch` holds the private folders, and has to be out of the program's sight. */
export function wrap<P extends Program>(bwrap: string, program: P, rules: Rule[], scratch: string): P {
  const empty = join(scratch, 'empty');
  make(empty, '');
  // A rule is dropped when we cannot make its missing path, since the program could not make that either.
  const made = rules.filter(
    ({ path, source = path, create }) => path !== '/' && (create === undefined || make(source, create)),
  );
  const mounts = made.flatMap(({ path, access, source = path, isFile }) => {
    if (access === 'hidden') return isFile ? ['--ro-bind', empty, path] : ['--tmpfs', path];
    if (access === 'read') return ['--ro-bind-try', source, path];
    if (access === 'write') return [isWithin('/dev', path) ? '--dev-bind-try' : '--bind-try', source, path];
    const own = privateFolder(scratch, path);
    make(own, null);
    return ['--bind', own, path];
  });
  // Codex's sandbox finds /tmp's true path in the mount table, and will not start unless that is there too.
  const temporary = privateFolder(scratch, '/tmp');
  mounts.push('--bind-try', temporary, temporary);
  // Hidden folders become read-only last, since bubblewrap has to make mount points in them for what is shown there.
  const sealed = made.flatMap(({ path, access, isFile }) =>
    access === 'hidden' && !isFile ? ['--remount-ro', path] : [],
  );
  // The shell exits with 127 for a missing program, as it does outside, where bubblewrap would exit with 1.
  const command = ['/bin/sh', '-c', 'exec "$@"', 'sh', program.command, ...program.args];
  const args = [
    ...NAMESPACES,
    ...FOR_NESTING,
    ...MACHINE,
    ...mounts,
    ...sealed,
    '--chdir',
    program.cwd,
    '--',
    ...command,
  ];
  return { ...program, command: bwrap, args };
}

function privateFolder(scratch: string, path: string): string {
  return join(disk.real(scratch), sha256(path).slice(0, 12));
}

/** Whether it is there afterwards. Another run may be making it at the same moment. */
function make(path: string, content: string | null): boolean {
  try {
    mkdirSync(content === null ? path : dirname(path), { recursive: true, mode: 0o700 });
    if (content !== null) writeFileSync(path, content, { flag: 'wx', mode: 0o600 });
    return true;
  } catch (error) {
    return hasCode(error, 'EEXIST');
  }
}
