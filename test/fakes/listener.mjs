// A notify command or a notify-send: `listener.mjs FILE MANNER ...` adds what it was given to FILE.
import { appendFileSync, readFileSync } from 'node:fs';

const [file, manner, ...args] = process.argv.slice(2);
const input = readFileSync(0, 'utf8');
const heardAt = new Date().toISOString();
const heard = { ...(input && JSON.parse(input)), args, heardAt, pid: process.pid, parent: process.ppid };
appendFileSync(file, `${JSON.stringify(heard)}\n`);
if (manner === 'fails') process.exit(3);
if (manner === 'hangs') setInterval(() => {}, 1000);
