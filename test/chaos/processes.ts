import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

const ROLES = {
  server: /^\S+ \S*dev-triangle\.cjs mcp/,
  supervisor: /^\S+ .*supervisor\.cjs /,
  runner: /^\S+ \S*dev-triangle\.cjs runner/,
  deputy: /deputy\.cjs /,
  notifier: /^\S+ \S*notifier\.cjs/,
  'report server': /^\S+ \S*dev-triangle-report\.cjs/,
  // An agent or a check may be hit in the shell that wraps it, as well as in itself.
  agent: /chaos\/agent\.mjs (worker|verifier)|agy\.mjs agy .*--print|bin\/agy .*--print/s,
  check: /sh check\.sh/,
};

/** The live processes that have the sandbox's own HOME. No other process is ever listed, and so none is signalled. */
export function processesOf(userHome) {
  return readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) && processOf(userHome, Number(name))) || []);
}

export function processOf(userHome, pid) {
  const started = statusOf(pid)?.started;
  const environment = read(pid, 'environ').split('\0');
  if (!started || !environment.includes(`HOME=${userHome}`)) return undefined;
  const words = read(pid, 'cmdline').split('\0').filter(Boolean);
  const command = words.join(' ');
  const role = Object.keys(ROLES).find((name) => ROLES[name].test(command));
  const handoff = environment.find((entry) => entry.startsWith('DEV_TRIANGLE_HANDOFF='))?.split('=')[1];
  return {
    pid,
    started,
    command,
    role,
    job: role === 'supervisor' ? /supervisor\.cjs (\S+)/.exec(command)[1] : handoff,
  };
}

/** False when the process has ended, even if another has its pid by now. */
export function send({ pid, started }, signal) {
  if (statusOf(pid)?.started !== started) return false;
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

/** A signal to stop takes effect a moment after it is sent. */
export function isStillRunning({ pid, started }) {
  const status = statusOf(pid);
  return status?.started === started && status.state !== 'T';
}

export function folderOf({ pid }) {
  try {
    return readlinkSync(`/proc/${pid}/cwd`);
  } catch {
    return '';
  }
}

function statusOf(pid) {
  const stat = read(pid, 'stat');
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return stat && fields[0] !== 'Z' ? { state: fields[0], started: fields[19] } : undefined;
}

function read(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}
