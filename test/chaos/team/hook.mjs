// The remote's hook: `hook.mjs MOMENT FOLDER`, where MOMENT is before or after the branch moves. It notes each push of
// a runner. If the campaign has set a trap for that moment, it holds the push until the campaign lets go.
import { appendFileSync, existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const [moment, folder] = process.argv.slice(2);
const { HOME: home, PGAPPNAME: writer } = process.env;
const [, commit] = readFileSync(0, 'utf8').split(' ');
const [trap, held] = [join(folder, `trap ${moment}`), join(folder, `held ${moment}`)];

if (moment === 'before') {
  const at = Math.round(performance.timeOrigin);
  appendFileSync(join(folder, 'pushes.jsonl'), `${JSON.stringify({ at, home, writer, commit })}\n`);
}
if (hasSprung()) while (existsSync(held)) await sleep(50);

function hasSprung() {
  try {
    writeFileSync(trap, home, { flag: 'r+' });
    renameSync(trap, held);
    return true;
  } catch {
    return false;
  }
}
