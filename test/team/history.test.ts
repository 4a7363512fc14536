import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox, until, writeFiles } from '../support/index.ts';
import { delegated, PASS, scriptedAgent, settled } from '../support/tasks.ts';
import { unpackHome } from '../upgrade/stored-home.ts';
import { team } from './support/index.ts';

const ALONE = { env: { DEV_TRIANGLE_DATABASE_URL: '' } };
const json = async (box, args, options) => JSON.parse((await box.cli([...args, '--json'], options)).stdout);
const writing = (word) => ({ when: `Write ${word}.txt`, write: { [`${word}.txt`]: `${word}\n` }, print: 'Writing' });

/** Every file below a folder, with its content and its time. */
function filesIn(folder) {
  const paths = readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
  const files = paths.filter((path) => statSync(path).isFile());
  return Object.fromEntries(files.map((path) => [path, [readFileSync(path, 'latin1'), statSync(path).mtimeMs]]));
}

async function runnerFor(machine, turns, repos) {
  const box = await machine('ada');
  const [scripted, reviewer] = [scriptedAgent(box, 'worker', turns), scriptedAgent(box, 'verifier', [PASS])];
  const providers = { scripted: scripted.provider, reviewer: reviewer.provider };
  box.profile({ worker: 'scripted', verifier: 'reviewer', providers });
  await box.startRunner(repos && { repos });
  return { ...box, scripted };
}

test('a stored history comes in whole, the team goes on with it, and it goes out as a ledger again', async () => {
  const { machine, database } = await team();
  const [ada, bob] = [await machine('ada'), await machine('bob')];
  const { repo, stored, records } = unpackHome(ada);
  const idOf = (word) => records.find(({ id, title }) => id.startsWith('task-') && title === `Write ${word}.txt`).id;
  const remote = join(ada.root, 'app.git');
  ada.git(ada.root, 'clone', '--quiet', '--bare', '--no-hardlinks', repo, remote);
  ada.git(repo, 'remote', 'remove', 'origin');
  const ledger = ada.ledger();
  ledger.jobs.find(({ id }) => id === idOf('verified')).theirOwn = { deep: ['kept'] };
  ledger.jobs.find(({ id }) => id === idOf('broken')).untold = true;
  ledger.handoffs.push({ id: 'clash', createdAt: '2020-01-01T00:00:00Z' }, { id: 'keyed', requestKey: 'taken' });
  writeFiles(ada.home, { 'jobs.json': ledger, [`logs/${idOf('broken')}/worker-state/auth.log`]: 'a sign-in' });
  writeFiles(bob.home, { 'jobs.json': { handoffs: [{ id: 'clash', requestKey: 'taken' }] } });
  expect((await bob.cli(['ledger', 'import'])).stdout).toContain('Imported 0 tasks, 0 sessions and 1 handoff');
  const before = filesIn(ada.home);

  const killed = ada.cli(['ledger', 'import']);
  await until(
    async () => (await database.query('SELECT FROM dev_triangle.records LIMIT 5').catch(() => [])).length === 5,
  );
  killed.kill('SIGKILL');
  await killed;
  const first = await json(ada, ['ledger', 'import']);
  const running = ['landing', 'queued', 'working', 'reviewing', 'checking'].map(idOf);
  expect(Object.fromEntries(first.leftOut.map(({ id, reason }) => [id, reason]))).toEqual({
    ...Object.fromEntries(running.map((id) => [id, 'running'])),
    clash: 'id_taken',
    keyed: 'request_key_taken',
  });
  expect(first.cautions.find(({ id }) => id === idOf('verified')).detail).toContain('has no remote');

  ada.git(repo, 'remote', 'add', '--fetch', 'origin', remote);
  const checkout = filesIn(repo);
  expect(await json(ada, ['ledger', 'import'])).toMatchObject({ imported: { tasks: 9, handoffs: 0 }, cautions: [] });
  const atRest = records.filter(({ id, taskId }) => !running.includes(taskId ?? id));
  const again = await ada.cli(['ledger', 'import']);
  expect([again.exitCode, again.stdout]).toEqual([1, expect.stringContaining(`had ${atRest.length} records already`)]);
  expect(filesIn(ada.home)).toMatchObject(before);
  const rows = await database.query('SELECT fields, is_untold FROM dev_triangle.records');
  expect(rows.filter(({ is_untold }) => is_untold)).toEqual([]);
  for (const local of [ada.env.PATH, process.execPath, 'fingerprints'])
    expect(JSON.stringify(rows)).not.toContain(local);
  expect(await database.query(`SELECT FROM dev_triangle.artifacts WHERE key LIKE '%-state/%'`)).toEqual([]);

  const server = await bob.connect();
  const read = async (jobId, part) => (await server.call('job_read', { jobId, part })).text;
  for (const [part, folder, ending] of [
    ['patch', 'patches', '.patch'],
    ['log', 'logs', '.log'],
    ['report', 'results', '.md'],
  ]) {
    const texts = atRest.flatMap(({ id }) => stored(`${folder}/${id}`, ending).map((text) => ({ id, text })));
    expect(texts.length).toBeGreaterThan(5);
    for (const { id, text } of texts) expect(await read(id, part)).toContain(text);
  }

  await runnerFor(machine, [writing('asking')], [remote]);
  await server.call('task_reply', { jobId: idOf('asking'), message: 'English.' });
  expect(await bob.cli(['land', idOf('verified')])).toMatchObject({ exitCode: 0 });
  expect(await settled(server, idOf('asking'))).toMatchObject({ status: 'VERIFIED' });
  expect(ada.git(remote, 'show', 'main:verified.txt')).toBe('verified');
  expect((await json(ada, ['ledger', 'import'])).imported).toMatchObject({ tasks: 0, files: 0 });
  const { remove } = await json(ada, ['gc', '--older-than', '0s', '--unlanded']);
  expect(remove.map(({ job }) => job?.id)).toContain(idOf('broken'));
  expect(JSON.stringify(remove)).not.toMatch(new RegExp([...running, '"ref"'].join('|')));
  expect(filesIn(repo)).toEqual(checkout);

  const alone = sandbox();
  const path = join(alone.home, 'jobs.json');
  mkdirSync(alone.home);
  writeFileSync(path, 'mine');
  expect(await json(bob, ['ledger', 'export', path])).toMatchObject({ code: 'file_exists' });
  expect(await json(bob, ['ledger', 'export', path, '--force'])).toMatchObject({ jobs: 10 });
  const copies = await alone.runtime().store.getMany(atRest.map(({ id }) => id));
  const past = ({ id, title, createdAt, notes, timeline }, at) => ({
    ...{ id, title, createdAt, notes: notes.slice(0, atRest[at].notes.length) },
    timeline: timeline.slice(0, atRest[at].timeline.length).map(({ by, ...entry }) => entry),
  });
  expect(copies.map(past)).toEqual(atRest.map(past));
  const inOrder = (list) => list.toSorted((a, b) => a.sequence - b.sequence).map(({ id }) => id);
  expect(inOrder(copies)).toEqual(inOrder(atRest));
  expect(copies.find(({ id }) => id === idOf('verified'))).toMatchObject({ theirOwn: { deep: ['kept'] } });
  expect(copies[0].timeline[0].by).toBe('ada');
  expect(await alone.runtime().store.running()).toEqual([]);

  expect((await ada.cli(['ledger', 'repair'])).stdout).toContain('concerns only the local file');
  expect(await json(ada, ['ledger', 'export'], ALONE)).toMatchObject({ jobs: 15, handoffs: 148 });
  expect(await json(ada, ['ledger', 'export', join(ada.home, 'jobs.json'), '--force'])).toMatchObject({
    code: 'invalid_path',
  });
});

test("gc frees the database and each disk, and gives up only the member's own work", async () => {
  const { machine, database, remote } = await team();
  const turns = [...['landed', 'adas', 'bobs'].map(writing), { ...writing('slow'), hold: 'go' }];
  const [runner, ada, bob] = await Promise.all([runnerFor(machine, turns), machine('ada'), machine('bob')]);
  const [adas, bobs] = [await ada.connect(), await bob.connect()];
  const [repo, other] = [ada.clone(), bob.clone()];
  const [landed, own, others] = await Promise.all([
    delegated(adas, repo, { goal: 'Write landed.txt', land: 'auto' }),
    delegated(adas, repo, { goal: 'Write adas.txt' }),
    delegated(bobs, other, { goal: 'Write bobs.txt' }),
  ]);
  await until(async () => (await database.query('SELECT FROM dev_triangle.records WHERE is_running')).length === 0);
  const slow = (await adas.call('task_delegate', { goal: 'Write slow.txt', repoPath: repo })).job;
  await until(() => runner.scripted.runs().length === 4);
  const gc = (box, ...flags) => json(box, ['gc', '--older-than', '0s', '--yes', ...flags]);
  const ids = (leftovers) => leftovers.flatMap(({ job }) => job?.id ?? []).sort();
  const packs = async () => (await database.query(`SELECT FROM dev_triangle.artifacts WHERE kind = 'commit'`)).length;
  const refs = () => {
    const mirrors = join(runner.home, 'mirrors');
    return readdirSync(mirrors, { recursive: true }).flatMap((name) => /refs.dev-triangle-(.*)/.exec(name)?.[1] ?? []);
  };

  expect(ids((await gc(ada)).keep)).toEqual([own.id, others.id].sort());
  expect(await packs()).toBe(2);
  expect(ids((await gc(ada, '--unlanded')).keep)).toEqual([others.id]);
  expect([await packs(), (await settled(adas, own.id)).status]).toEqual([1, 'CANCELLED']);
  expect(refs()).toContain(landed.id);
  expect(await gc(runner, '--unlanded')).toMatchObject({ problems: [] });
  expect(refs().filter((id) => id !== slow.id)).toEqual([others.id]);
  expect(existsSync(join(runner.home, 'logs', landed.id))).toBe(false);
  expect(ids((await json(ada, ['gc', '--older-than', '0s', '--whole-team'])).remove)).toEqual([others.id]);

  runner.scripted.release('go');
  expect(await settled(adas, slow.id)).toMatchObject({ status: 'VERIFIED' });
  expect(await bob.cli(['land', others.id])).toMatchObject({ exitCode: 0 });
  expect(remote.git('show', 'main:bobs.txt')).toBe('bobs');
});
