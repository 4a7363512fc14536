import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { controlPlane, settled } from '../test/support/tasks.ts';
import { atMost, inSandbox, peakMemory, ratio, until } from './measure.ts';

/** Growth over a small job that still counts as flat: buffers and garbage, not the input. */
const FLAT = 2;

const node = (code) => `node -e "${code}"`;
const printing = (mib) =>
  node(`const b = ('x'.repeat(127) + '\\n').repeat(8192); for (let i = 0; i < ${mib}; i++) fs.writeSync(1, b)`);
const writing = (mib) =>
  node(`for (let i = 0; i < ${mib} * 8; i++) fs.appendFileSync('big.txt', (i + 'x'.repeat(60) + '\\n').repeat(2048))`);
const reporting = (mib) =>
  node(
    `fs.writeFileSync(process.env.DEV_TRIANGLE_RESULT_PATH, 'x'.repeat(${mib} * 2 ** 20) + '\\nDEV_TRIANGLE_RESULT_READY')`,
  );

export default async function limits() {
  const [small, flood, patch, report] = [
    await run(writing(0.125)),
    await run(printing(1024)),
    await run(writing(50)),
    await run(reporting(10)),
  ];
  const memory = (name, { peak }) =>
    ratio(`Supervisor memory with ${name}, against a small task`, peak, small.peak, FLAT, ' MiB');
  return [
    memory('1 GB of output', flood),
    atMost('The log of that 1 GB', flood.logMib, 17, ' MiB'),
    memory('a 50 MB patch', patch),
    memory('a 10 MB report', report),
  ];
}

/** The verifier holds the task just before its end, so that the supervisor's peak can still be read. */
function run(shell) {
  return inSandbox(async (box) => {
    const { repo, server, verifier } = await controlPlane(box, {
      work: [{ write: { 'note.txt': 'note' }, shell }],
      review: [{ hold: 'go', report: 'verdict: pass' }],
    });
    const { job } = await server.call('task_delegate', { goal: 'Be large', repoPath: repo });
    await until(() => verifier.runs().length > 0 || !box.ledger().jobs[0].supervision);
    const peak = peakMemory(box.ledger().jobs[0].supervision.owner.pid);
    verifier.release('go');
    const { status, detail } = await settled(server, job.id);
    if (status !== 'VERIFIED') throw new Error(`The task is ${status}: ${detail}`);
    const logs = join(box.home, 'logs', job.id);
    return { peak, logMib: Math.max(...readdirSync(logs).map((name) => statSync(join(logs, name)).size)) / 2 ** 20 };
  });
}
