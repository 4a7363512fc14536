import { existsSync, readdirSync, readFileSync } from 'node:fs';

/** Above every system's limit, so it names no process. */
const GONE = 2 ** 30;

const found = new Map();

/** Inside the sandbox a process has a pid of its own. With its start time, a test can find it from outside. */
export function noteOf(pid) {
  return { pid, started: existsSync('/proc') ? startOf(pid) : undefined };
}

/** The pid by which a test knows the process of that note. */
export function outsidePid({ pid, started }, home) {
  if (!started) return pid;
  const key = `${home} ${pid} ${started}`;
  const isIt = (each) =>
    startOf(each) === started &&
    new RegExp(`^NSpid:.*\\s${pid}$`, 'm').test(read(each, 'status')) &&
    read(each, 'environ').includes(`HOME=${home}\0`);
  if (!found.has(key)) found.set(key, readdirSync('/proc').map(Number).filter(Boolean).find(isIt) ?? GONE);
  return found.get(key);
}

function startOf(pid) {
  const stat = read(pid, 'stat');
  return stat.slice(stat.lastIndexOf(')') + 2).split(' ')[19];
}

function read(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}
