import { appendFileSync } from 'node:fs';
import { finished } from 'node:stream/promises';
import { handoffFiles } from '../src/handoffs/agent-run.ts';
import { writeFiles } from '../test/support/sandbox.ts';
import { inSandbox, medians, peakMemory, ratio, time, until } from './measure.ts';
import { seedLedger } from './seed.ts';

const MEGABYTE = `${'a line of a build log, as long as most of them are'.padEnd(99, '.')}\n`.repeat(10_000);

export default async function benchmark() {
  return [...(await listing()), await following()];
}

function listing() {
  return inSandbox((small) =>
    inSandbox(async (large) => {
      await seedLedger(small, 100);
      await seedLedger(large, 10_000);
      const rows = [];
      for (const args of [['jobs'], ['jobs', '--json']]) {
        const list = (box) => () => time(() => box.cli(args, { reject: true }));
        const [many, few] = await medians(21, list(large), list(small));
        rows.push(ratio(`\`${args.join(' ')}\` with 10,000 records, against 100`, many, few, 1.5));
      }
      return rows;
    }),
  );
}

/** One run's log is capped far below this size, so the file is written here. */
function following() {
  return inSandbox(async (box) => {
    const { store, paths } = box.runtime();
    const fields = { id: 'handoff-log', kind: 'handoff', provider: 'none', title: 'Print a lot', status: 'LAUNCHED' };
    const { log } = handoffFiles(paths, (await store.create(fields)).record);
    writeFiles('', { [log]: '' });

    const follower = box.cli(['logs', 'log', '--follow'], { buffer: false });
    let [written, received] = [0, 0];
    follower.stdout.on('data', (chunk) => {
      received += chunk.length;
    });
    const peakAfter = async (megabytes) => {
      for (; written < megabytes * MEGABYTE.length; written += MEGABYTE.length) appendFileSync(log, MEGABYTE);
      await until(() => received >= written || follower.exitCode !== null);
      return peakMemory(follower.pid);
    };
    const [early, late] = [await peakAfter(20), await peakAfter(200)];
    await store.update(fields.id, () => ({ status: 'CANCELLED' }));
    await Promise.all([follower, finished(follower.stdout)]);
    if (received !== written) throw new Error(`logs --follow printed ${received} bytes of ${written}`);
    return ratio('Peak memory of `logs --follow` after 200 MB, against 20 MB', late, early, 1.25, ' MiB');
  });
}
