// Prints what a real agent CLI printed. The file holds answers, of which the first whose `when` matches is given.
// One that is `idle` is only for a run with no prompt.
import { appendFileSync, readFileSync } from 'node:fs';

const [file, ...argv] = process.argv.slice(2);
const answers = JSON.parse(readFileSync(file, 'utf8'));
const stdin = readFileSync(0, 'utf8');
const answer = answers.find(({ when = '', idle }) => new RegExp(when).test(argv.join(' ')) && !(idle && stdin));
const { stdout = [], stderr = [], exitCode = 0, stalls = false } = answer;

if (stdin) appendFileSync(`${file}.runs`, `${JSON.stringify({ argv, stdin, env: process.env })}\n`);
for (const line of stderr) console.error(line);
for (const line of stdout) console.log(typeof line === 'string' ? line : JSON.stringify(line));
process.exitCode = exitCode;
if (stalls) setInterval(() => {}, 1000);
