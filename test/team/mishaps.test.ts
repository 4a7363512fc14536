import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { expect, inject, onTestFinished, test, vi } from 'vitest';
import { patchOf } from '../../ledger/artifacts.ts';
import { migrate } from '../../ledger/postgres/connection.ts';
import { openPostgres } from '../../ledger/postgres/open.ts';
import { pruneDatabase } from '../../src/team/runner/sweep.ts';
import { sandbox } from '../support/index.ts';
import { adding, team } from './support/index.ts';
import { createDatabase } from './support/postgres.ts';

/** The storage of two home folders on one database. */
async function twoHomes() {
  const scratch = await createDatabase(inject('postgres'));
  onTestFinished(scratch.drop);
  const open = async (role) => {
    const opened = await openPostgres(scratch.url(role), sandbox().runtime().paths);
    onTestFinished(() => opened.database.close());
    return opened;
  };
  return { ...scratch, ada: await open('ada'), bob: await open('bob') };
}

test('an entry that a runner took without hearing of it is queued again', async () => {
  const { member, runner, database, atRest } = await team();
  const coder = [adding('a', { hold: 'go' }), adding('b')];
  const [ada, one] = await Promise.all([member('ada'), runner('one', { coder }, { slots: 1 })]);
  await ada.delegate('Add a');
  await one.began('coder');
  const jobId = await ada.delegate('Add b');
  // What the engine leaves behind when the answer to its COMMIT is lost.
  await database.query(
    `UPDATE dev_triangle_queue.workflow_status
     SET status = 'PENDING', started_at_epoch_ms = 0, executor_id = (SELECT id FROM dev_triangle.runners)`,
  );
  one.agents.coder.release('go');
  expect(await atRest(jobId)).toMatchObject({ status: 'VERIFIED' });
  expect(one.agents.coder.runs()).toHaveLength(2);
});

test('a runner whose supervisors cannot start leaves, and fails no job', async () => {
  const { member, runner, database, atRest } = await team();
  const role = `${database.name}_runner`;
  await database.query(`CREATE ROLE ${role} LOGIN PASSWORD 'first' IN ROLE team`);
  const env = { DEV_TRIANGLE_DATABASE_URL: database.url('ada').replace(/\/\/.*@/, `//${role}:first@`) };
  const [ada, unfit] = await Promise.all([member('ada'), runner('unfit', { coder: [adding('a')] }, { env })]);
  // Its own connections stay open.
  await database.query(`ALTER ROLE ${role} PASSWORD 'second'`);
  const jobId = await ada.delegate('Add a');
  expect([await unfit.exited, unfit.output()]).toMatchObject([{ exitCode: 1 }, expect.stringContaining('handed')]);

  await runner('fit', { coder: [adding('a')] });
  expect(await atRest(jobId)).toMatchObject({ status: 'VERIFIED', runner: { name: 'fit' } });
});

test('a large artifact is read in statements of a bounded size', async () => {
  const { ada, bob } = await twoHomes();
  const content = randomBytes(5 * 2 ** 20 + 7);
  await ada.artifacts.write(patchOf('a'), Readable.from([content]));
  const query = vi.spyOn(bob.database, 'query');
  expect((await bob.artifacts.read(patchOf('a'), { offset: 3, length: 2 ** 30 })).equals(content.subarray(3))).toBe(
    true,
  );
  const rows = query.mock.settledResults.map(({ value }) => value.length);
  expect(Math.max(...rows)).toBeLessThanOrEqual(5);
});

test('a write that is sent again after another has replaced it changes nothing', async () => {
  const { ada, bob } = await twoHomes();
  const run = vi.spyOn(ada.database, 'run');
  await ada.artifacts.write(patchOf('a'), 'older');
  await bob.artifacts.write(patchOf('a'), 'newer');
  await ada.database.run(...run.mock.lastCall);
  for (const { artifacts } of [ada, bob]) expect(String(await artifacts.read(patchOf('a')))).toBe('newer');
});

test('only the chunks of an upload that never ended are pruned, after a day', async () => {
  const { ada, query } = await twoHomes();
  for (const id of ['whole', 'broken']) await ada.artifacts.write(patchOf(id), id);
  await query(`DELETE FROM dev_triangle.artifacts WHERE key = 'broken.patch'`);
  const left = async () => {
    await pruneDatabase(ada);
    return (await query('SELECT content FROM dev_triangle.chunks ORDER BY 1')).map(({ content }) => String(content));
  };
  expect(await left()).toEqual(['broken', 'whole']);
  await query(`UPDATE dev_triangle.writes SET at = at - interval '25 hours'`);
  expect(await left()).toEqual(['whole']);
});

test('a server that is too old is refused before anything is made', async () => {
  const query = async (sql) => ({ rows: sql.startsWith('SHOW') ? [{ server_version: '13.9 (Debian)' }] : [] });
  await expect(migrate({ query })).rejects.toThrow('PostgreSQL 14 or later, and this server has 13.9');
});
