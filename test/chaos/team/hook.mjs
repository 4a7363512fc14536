// The remote's hook: `hook.mjs MOMENT FOLDER`, as a runner's push is `connecting`, and `before` and `after` the branch
// moves. It notes each push, and holds one that meets a trap for that moment until the campaign lets go.
import { appendFileSync, existsSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const [moment, folder] = process.argv.slice(2);
const { HOME: home, PGAPPNAME: writer } = process.env;
const [trap, held] = [join(folder, `trap ${moment}`), join(folder, `held ${moment}`)];

if (moment === 'connecting') {
  const at = Math.round(performance.timeOrigin);
  appendFileSync(join(folder, 'pushes.jsonl'), `${JSON.stringify({ at, home, writer })}\n`);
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
