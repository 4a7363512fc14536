import { readFileSync, symlinkSync } from 'node:fs';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createSandbox } from '../support/sandbox.ts';
import { GOOD_SUM, PASS, scriptedAgent, settled } from '../support/tasks.ts';
import { unpackHome } from './stored-home.ts';

const RUNNING = ['QUEUED', 'WORKING', 'CHECKING', 'REVIEWING', 'LANDING'];
const AT_REST = ['NEEDS_INPUT', 'VERIFIED', 'NEEDS_REVIEW', 'LANDED', 'PR_OPENED', 'CANCELLED', 'FAILED'];

// These tests share one home folder, and each goes on where the last one stopped.
let box;
let server;
let repo;
let stored;
let records;

beforeAll(async () => {
  box = createSandbox();
  ({ repo, stored, records } = unpackHome(box));
  const writing = (word) => ({ when: `Write ${word}.txt`, write: { [`${word}.txt`]: `${word}\n` } });
  // The interrupted worker adds nothing, so what its task ends with can only come from the stored worktree.
  scriptedAgent(box, 'worker', [{ when: 'Write working.txt' }, ...['queued', 'asking', 'new'].map(writing)]);
  scriptedAgent(box, 'verifier', [PASS]);
  // The stored profile lets no agent write outside its workspace, so the fakes keep no record of their runs.
  for (const name of ['worker', 'verifier']) symlinkSync(devNull, join(box.root, `${name}.json.runs`));
  server = await box.connect();
});
afterAll(() => box.dispose());

const idOf = (word) => records.find(({ id, title }) => id.startsWith('task-') && title === `Write ${word}.txt`).id;
const read = async (jobId, part) => (await server.call('job_read', { jobId, part })).text;
const inCheckout = (file) => readFileSync(join(repo, file), 'utf8');

async function get(jobId) {
  const { job, handoff } = await server.call('job_get', { jobId });
  return job ?? handoff;
}

test('tasks that were running go on, and the unsaved work in a worktree is kept', async () => {
  const statuses = records.filter(({ id }) => id.startsWith('task-')).map(({ status }) => status);
  expect(new Set(statuses)).toEqual(new Set([...RUNNING, ...AT_REST]));

  const cards = [];
  for (const word of ['working', 'checking', 'reviewing', 'landing']) cards.push(await settled(server, idOf(word)));
  expect(cards.map(({ status }) => status)).toEqual(['VERIFIED', 'VERIFIED', 'VERIFIED', 'LANDED']);
  expect(cards[0].diff.paths).toEqual(['sum.js', 'working.txt']);
  expect(box.git(repo, 'show', `${cards[0].ref}:sum.js`)).toBe(GOOD_SUM.trimEnd());
  expect(inCheckout('landing.txt')).toBe('landing\n');
  expect((await get(idOf('queued'))).status).toBe('QUEUED');
});

test('every record is listed and opens, the archived ones too', async () => {
  const { jobs, handoffs } = JSON.parse((await box.cli(['jobs', '--json', '--limit', '1000'])).stdout);
  expect(records).toHaveLength(161);
  expect([...jobs, ...handoffs].map(({ id }) => id)).toEqual(expect.arrayContaining(records.map(({ id }) => id)));

  for (const { id, title, status, path, createdAt } of records) {
    const wasRunning = [...RUNNING, 'RUNNING'].includes(status);
    const shown = await get(id);
    expect(shown).toMatchObject({ id, title, ...(!wasRunning && { status }) });
    if (path)
      expect([shown.createdAt, readFileSync(shown.path, 'utf8')]).toEqual([createdAt, stored(`handoffs/${id}`)[0]]);
  }
  expect(await get(idOf('verified'))).toMatchObject({ verdict: 'pass', notes: [{ text: 'Land this on Monday.' }] });
  expect(await get(idOf('proposed'))).toMatchObject({ pullRequest: 'https://github.com/acme/app/pull/1' });
  expect((await box.cli(['show', idOf('broken')])).stdout).toContain('one and two make three');
});

test('every patch, ref, log and report reads as it was stored', async () => {
  const seen = { patches: 0, logs: 0, reports: 0 };
  for (const { id, taskId, submittedResult } of records) {
    for (const patch of stored(`patches/${id}`)) {
      expect(await read(id, 'patch')).toBe(patch);
      const { ref } = await get(id);
      expect(`${box.git(repo, 'diff', `${ref}^`, ref)}\n`).toBe(patch);
      seen.patches++;
    }
    for (const log of stored(`logs/${id}/`, '.log').filter(Boolean)) {
      expect(await read(id, 'log')).toContain(log);
      seen.logs++;
    }
    for (const report of stored(`results/${id}`)) {
      expect([await read(id, 'report'), (await get(id)).submittedResult]).toEqual([report, submittedResult]);
      if (taskId) expect(await read(taskId, 'report')).toMatch(/## Summary/);
      seen.reports++;
    }
  }
  expect(seen).toEqual({ patches: 11, logs: 19, reports: 16 });
  expect(await read(idOf('broken'), 'checks')).toContain('one and two make three');

  const session = records.find(({ title }) => title === 'A session of its own');
  expect(await read(session.id, 'log')).toContain('COMPLETED');
  expect(readFileSync(join(box.home, 'patches', `${session.external.id}.patch`), 'utf8')).toContain('+From the cloud');
});

test('the VERIFIED tasks land, the one from Jules too, and the task that waited for one starts', async () => {
  for (const word of ['verified', 'cloud']) expect(await box.cli(['land', idOf(word)])).toMatchObject({ exitCode: 0 });
  expect([inCheckout('verified.txt'), inCheckout('cloud.txt')]).toEqual(['verified\n', 'From the cloud\n']);
  expect(box.git(repo, 'status', '--porcelain')).toBe('');
  expect(await settled(server, idOf('queued'))).toMatchObject({ status: 'VERIFIED', diff: { paths: ['queued.txt'] } });
});

test('a question can be answered, a request key still finds its task, and the saved profile fills the roles', async () => {
  const delegate = async (args) => (await server.call('task_delegate', { repoPath: repo, ...args })).job.id;
  expect(await delegate({ goal: 'Write verified.txt', requestKey: 'once' })).toBe(idOf('verified'));

  await server.call('task_reply', { jobId: idOf('asking'), message: 'English.' });
  for (const id of [await delegate({ goal: 'Write new.txt' }), idOf('asking')]) {
    expect(await settled(server, id)).toMatchObject({ status: 'VERIFIED', verdict: 'pass' });
  }
});
