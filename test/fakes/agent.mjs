// Stands in for a model behind a `command` provider. Its first argument is a JSON file with a list of turns, of
// which each run takes the next; the last one repeats. A turn is an object, carried out in this order:
//   write: {path: content or null}   shell: a command   print: text   hold: a file to wait for
//   report: the text of the result file, before the marker   exit: the exit code
// Each run is recorded, as a line of JSON, beside that file.
import { execSync } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { noteOf } from './process-note.mjs';

const script = process.argv[2];
const record = `${script}.runs`;
const turns = JSON.parse(readFileSync(script, 'utf8'));
const earlierRuns = existsSync(record) ? readFileSync(record, 'utf8').split('\n').length - 1 : 0;
const prompt = readFileSync(0, 'utf8');
// With many tasks at once the order of runs is unknown, so a turn can instead be chosen by a text in the prompt.
const turn = turns.find(({ when }) => when && prompt.includes(when)) ?? turns[Math.min(earlierRuns, turns.length - 1)];

for (const [path, content] of Object.entries(turn.write ?? {})) {
  mkdirSync(dirname(path), { recursive: true });
  if (content === null) rmSync(path);
  else writeFileSync(path, content);
}
if (turn.shell) execSync(turn.shell, { stdio: 'inherit' });
if (turn.print) console.log(turn.print);
appendFileSync(record, `${JSON.stringify({ prompt, ...noteOf(process.pid), cwd: process.cwd(), env: process.env })}\n`);
while (turn.hold && !existsSync(`${script}.${turn.hold}`)) await sleep(20);
if (turn.report) writeFileSync(process.env.DEV_TRIANGLE_RESULT_PATH, `${turn.report}\nDEV_TRIANGLE_RESULT_READY\n`);
process.exitCode = turn.exit ?? 0;
