import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { released, suiteFile } from '../test/support/tasks.ts';
import { atMost, inSandbox, time } from './measure.ts';

export default async function queue() {
  return [await suiteRuns(false, 3), await suiteRuns(true, 12), await againstOneByOne(), ...(await orchestratorCost())];
}

/** A worker that adds a file, or takes a seat if its goal says so, and a suite that counts its runs and allows one seat. */
async function open(box) {
  const runs = join(box.root, 'runs');
  const work =
    'grep -q "a seat" && folder=seats || folder=parts; echo $DEV_TRIANGLE_HANDOFF > $folder/$DEV_TRIANGLE_HANDOFF';
  box.profile({
    worker: 'instant',
    maxParallel: 8,
    providers: { instant: { kind: 'command', command: ['sh', '-c', work] } },
  });
  const check = `echo >> ${runs}; test $(ls seats | wc -l) -le 1`;
  const repoPath = box.repo({ 'parts/.keep': '', 'seats/.keep': '', '.dev-triangle/verify.json': suiteFile([check]) });
  return { repoPath, runs, server: await box.connect() };
}

/** Delegates the goals, and returns once all are VERIFIED and nothing runs. */
async function ready(box, goals) {
  const plane = await open(box);
  const ids = [];
  for (const goal of goals) {
    ids.push((await plane.server.call('task_delegate', { goal, repoPath: plane.repoPath, maxRepairs: 0 })).job.id);
  }
  for (const id of ids) if ((await released(box, id)).status !== 'VERIFIED') throw new Error(`${id} is not VERIFIED.`);
  writeFileSync(plane.runs, '');
  return { ...plane, ids };
}

const independent = (length) => Array.from({ length }, (_, index) => `Task ${index}`);

function requireLanded(jobs, count) {
  const landed = jobs.filter(({ status }) => status === 'LANDED').length;
  if (landed !== count) throw new Error(`${landed} tasks landed, and not ${count}.`);
}

/** The culprit is the second of twenty, where halving takes longest and most of its probes fail. */
function suiteRuns(hasCulprit, limit) {
  return inSandbox(async (box) => {
    const goals = hasCulprit ? ['Take a seat', 'Take a seat too', ...independent(18)] : independent(20);
    const { server, repoPath, runs } = await ready(box, goals);
    requireLanded((await server.call('task_land', { repoPath })).jobs, hasCulprit ? 19 : 20);
    const name = `Suite runs to land 20 ready tasks${hasCulprit ? ' with one culprit' : ''}`;
    return atMost(name, readFileSync(runs, 'utf8').length, limit, '');
  });
}

async function againstOneByOne() {
  const timed = (land) =>
    inSandbox(async (box) => {
      const plane = await ready(box, independent(50));
      return time(async () => requireLanded(await land(plane), 50));
    });
  const together = await timed(async ({ server, repoPath }) => (await server.call('task_land', { repoPath })).jobs);
  const apart = await timed(async ({ server, ids }) => {
    const jobs = [];
    for (const jobId of ids) jobs.push((await server.call('task_land', { jobId })).job);
    return jobs;
  });
  const result = `${(apart / together).toFixed(1)}× (${(together / 1000).toFixed(1)} against ${(apart / 1000).toFixed(1)} s)`;
  return {
    name: 'Landing 50 ready tasks at once, against one by one',
    result,
    target: '≥ 4× faster',
    met: apart >= 4 * together,
  };
}

/** What goes through an orchestrator's context: each call's arguments, and its answer as text. */
async function orchestratorCost() {
  const measured = (name, limit, finish, land) =>
    inSandbox(async (box) => {
      const { server, repoPath } = await open(box);
      let [calls, bytes] = [0, 0];
      const call = async (tool, input) => {
        const { content, structuredContent } = await server.raw(tool, input);
        calls++;
        bytes += Buffer.byteLength(JSON.stringify(input) + content[0].text);
        return structuredContent;
      };
      const jobIds = [];
      for (const goal of independent(20)) jobIds.push((await call('task_delegate', { goal, repoPath, land })).job.id);
      requireLanded(await finish(call, jobIds), 20);
      return atMost(name, calls, limit, ' calls', `${bytes.toLocaleString('en-US')} bytes`);
    });
  const waitForAll = async (call, jobIds) => (await call('job_wait', { jobIds, until: 'all' })).jobs;
  const landEach = async (call, jobIds) => {
    const jobs = [];
    for (const jobId of jobIds) {
      await waitForAll(call, [jobId]);
      jobs.push((await call('task_land', { jobId })).job);
    }
    return jobs;
  };
  return [
    await measured('Twenty tasks, each waited for and landed', 60, landEach),
    await measured('Twenty tasks with `land: "auto"`', 21, waitForAll, 'auto'),
  ];
}
