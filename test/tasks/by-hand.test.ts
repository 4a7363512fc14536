import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { sandbox, writeFiles } from '../support/index.ts';
import { BAD_SUM, controlPlane, delegated, GOOD_SUM, PASS, released, settled, suiteFile } from '../support/tasks.ts';

async function opened(options, args) {
  const plane = await controlPlane(sandbox(), options);
  const { box, server, repo } = plane;
  const { id } = await delegated(server, repo, { maxRepairs: 0, ...args });
  const open = async () => (await box.cli(['open', id])).stdout;
  const reply = (more) => server.call('task_reply', { jobId: id, ...more }).then(() => settled(server, id));
  return { ...plane, id, open, reply, folder: await open() };
}

const read = (folder, file) => readFileSync(join(folder, file), 'utf8');

test('edits by hand are a new round with a review of its own, and the older tree does not land over them', async () => {
  const { box, repo, server, id, folder, reply, worker, verifier } = await opened({ review: [PASS] });
  expect(read(folder, 'sum.js')).toBe(GOOD_SUM);
  writeFiles(folder, { 'mine.txt': 'mine' });
  expect((await server.fail('task_land', { jobId: id })).code).toBe('edits_not_checked');
  expect(await reply({ recheck: true })).toMatchObject({ status: 'VERIFIED', rounds: 2, verdict: 'pass' });
  expect([worker.runs().length, verifier.runs().length]).toEqual([1, 2]);
  expect(verifier.runs()[1].prompt).toContain('mine.txt');

  await server.call('task_land', { jobId: id });
  expect(box.git(repo, 'show', 'main:mine.txt')).toBe('mine');
  await released(box, id);
  await box.cli(['gc', '--older-than', '0', '--yes']);
  expect(existsSync(folder)).toBe(false);
});

test("edits outlast a cancel, gc and the worker's turns, also when they are made during one", async () => {
  const work = [{ write: { 'sum.js': BAD_SUM } }, { write: { 'sum.js': GOOD_SUM }, hold: 'go' }];
  const { box, server, id, folder, open, reply, worker } = await opened({ work });
  writeFiles(folder, { 'first.txt': '1' });
  await server.call('job_cancel', { jobId: id });
  await box.cli(['gc', '--older-than', '0', '--yes']);
  const replied = reply({ message: 'Mend the sum' });
  await vi.waitUntil(() => worker.runs().length === 2, { timeout: 60_000 });
  writeFiles(folder, { 'second.txt': '2' });
  worker.release('go');
  expect((await replied).diff.paths).toEqual(['first.txt', 'sum.js']);
  expect(worker.runs()[1].prompt).toContain('edited your change by hand');

  const card = await reply({ recheck: true });
  expect(card).toMatchObject({ status: 'VERIFIED', diff: { paths: ['first.txt', 'second.txt', 'sum.js'] } });
  expect(await open()).toBe(folder);
  expect([read(folder, 'sum.js'), read(folder, 'second.txt')]).toEqual([GOOD_SUM, '2']);
});

test('a conflict with the branch is there to be resolved', async () => {
  const { box, repo, server, id, open, reply } = await opened();
  box.commit(repo, { 'sum.js': 'module.exports = (x, y) => x + y;\n' });
  const folder = await open();
  expect(read(folder, 'sum.js')).toContain('<<<<<<<');
  writeFiles(folder, { 'note.txt': '' });
  expect((await reply({ recheck: true })).detail).toContain('Conflict markers remain in sum.js');
  writeFiles(folder, { 'sum.js': GOOD_SUM });
  await reply({ recheck: true });
  expect((await server.call('task_land', { jobId: id })).job.status).toBe('LANDED');
  expect((await box.cli(['open', id])).stderr).toContain('it has landed');
});

test('a task that lands by itself says that it left edits behind, and keeps them', async () => {
  const options = { work: [{ write: { 'sum.js': BAD_SUM } }], review: [{ ...PASS, hold: 'go' }] };
  const { box, id, folder, reply, verifier } = await opened(options, { land: 'auto' });
  writeFiles(folder, { 'sum.js': GOOD_SUM });
  const replied = reply({ recheck: true });
  await vi.waitUntil(() => verifier.runs().length === 1, { timeout: 60_000 });
  writeFiles(folder, { 'late.txt': 'late' });
  verifier.release('go');
  expect((await replied).status).toBe('LANDED');
  expect((await released(box, id)).warnings).toEqual([expect.stringContaining(folder)]);
  await box.cli(['gc', '--older-than', '0', '--yes']);
  expect(read(folder, 'late.txt')).toBe('late');
});

test('an edit to a binary file that the worker has changed since stops the task, and is kept', async () => {
  const work = [{ write: { 'sum.js': GOOD_SUM, 'a.bin': '\0first' } }, { write: { 'a.bin': '\0second' } }];
  const { folder, reply } = await opened({ work });
  await reply({ message: 'Again' });
  writeFiles(folder, { 'a.bin': '\0mine' });
  const { reason, detail } = await reply({ recheck: true });
  expect(reason).toBe('conflict');
  expect(readFileSync(/kept as (.*\.patch)/.exec(detail)[1], 'utf8')).toContain('GIT binary patch');
});

test('gc keeps a folder whose only edit is to a file that the setup made', async () => {
  const setup = [`node -e "fs.writeFileSync('made.txt', '')"`];
  const files = { '.dev-triangle/verify.json': suiteFile(['node -e 0'], { setup }) };
  const { box, server, id, folder } = await opened({ files });
  expect(read(folder, 'made.txt')).toBe('');
  writeFiles(folder, { 'made.txt': 'mine' });
  expect((await server.call('task_land', { jobId: id })).job.status).toBe('LANDED');
  await released(box, id);
  await box.cli(['gc', '--older-than', '0', '--yes']);
  expect(read(folder, 'made.txt')).toBe('mine');
});
