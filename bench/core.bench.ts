import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { installAgy } from '../test/fakes/install-agy.ts';
import { MAIN_BIN } from '../test/support/sandbox.ts';
import { atMost, inSandbox, medians, peakMemory, percentile, ratio, time, until } from './measure.ts';
import { seedLedger } from './seed.ts';

export default async function core() {
  return [
    await writeCost(),
    await reportLatency(),
    await startUp(),
    await supervisorMemory(),
    ...(await listingSize()),
  ];
}

/** Means over 150 writes that each add a record, so that the archive's share of the work is counted. */
function writeCost() {
  return inSandbox((small) =>
    inSandbox(async (large) => {
      await Promise.all([seedLedger(small, 100), seedLedger(large, 10_000)]);
      const servers = await Promise.all([large.connect(), small.connect()]);
      const totals = [0, 0];
      for (let index = 0; index < 150; index++) {
        for (const [side, server] of servers.entries()) {
          totals[side] += await time(() =>
            server.call('create_antigravity_handoff', { objective: 'Check', requestKey: `${index}` }),
          );
        }
      }
      return ratio('A write with 10,000 records, against 100', totals[0] / 150, totals[1] / 150, 2);
    }),
  );
}

/** From the moment that the report is sent to the report server, until another server's job_wait has answered. */
function reportLatency() {
  return inSandbox(async (box) => {
    const [server, report] = await Promise.all([box.connect(), box.connect('report')]);
    const samples = [];
    for (let index = 0; index < 60; index++) {
      const { handoff } = await server.call('create_antigravity_handoff', { objective: 'Check' });
      const waiting = server.call('job_wait', { jobIds: [handoff.id] });
      await sleep(40);
      const start = performance.now();
      const reported = report.call('complete_dev_triangle_handoff', { handoff: handoff.id, summary: 'Fine' });
      await waiting;
      samples.push(performance.now() - start);
      await reported;
    }
    return atMost('Report to waiting caller, p95', percentile(samples, 0.95), 50, ' ms');
  });
}

function startUp() {
  return inSandbox(async ({ env }) => {
    const clientInfo = { name: 'bench', version: '1' };
    const requests = [
      { id: 1, method: 'initialize', params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo } },
      { method: 'notifications/initialized' },
      { id: 2, method: 'tools/list' },
    ];
    const toListing = async () => {
      const start = performance.now();
      const child = spawn(process.execPath, [MAIN_BIN, 'mcp'], { env });
      child.stdin.write(requests.map((request) => `${JSON.stringify({ jsonrpc: '2.0', ...request })}\n`).join(''));
      for await (const line of createInterface({ input: child.stdout })) if (JSON.parse(line).id === 2) break;
      const elapsed = performance.now() - start;
      child.stdin.end();
      await once(child, 'exit');
      return elapsed;
    };
    const bare = () => time(() => once(spawn(process.execPath, ['-e', '0'], { env }), 'exit'));
    return ratio('Start to `tools/list`, against `node -e 0`', ...(await medians(21, toListing, bare)), 3.5);
  });
}

function supervisorMemory() {
  return inSandbox(async (box) => {
    const agy = installAgy(box, [{ say: 'Working' }, { holdUntil: 'forever' }]);
    const server = await box.connect();
    const peaks = [];
    for (let index = 0; index < 3; index++) {
      const { handoff } = await server.call('create_antigravity_handoff', { objective: 'Check', repoPath: box.bin });
      await server.call('run_antigravity_handoff', { handoff: handoff.id });
      await until(() => agy.runs().some(({ prompt }) => prompt?.includes(handoff.id)));
      await sleep(2000);
      peaks.push(peakMemory(box.ledger().handoffs[index].supervision.owner.pid));
    }
    const bare = spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000); console.log()'], { env: box.env });
    await once(bare.stdout, 'data');
    const baseline = peakMemory(bare.pid);
    bare.kill();
    return ratio("A supervisor's peak memory, against bare Node", percentile(peaks, 0.5), baseline, 1.5, ' MiB');
  });
}

async function listingSize() {
  const bytes = (profile) =>
    inSandbox(async (box) => Buffer.byteLength(JSON.stringify(await (await box.connect()).client.listTools())), {
      DEV_TRIANGLE_PROFILE: profile,
    });
  return [
    atMost('`tools/list`', await bytes('codex-jules-antigravity'), 15_000, ' bytes'),
    atMost('`tools/list` without Jules and Antigravity', await bytes('codex-only'), 7500, ' bytes'),
  ];
}
