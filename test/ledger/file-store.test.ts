import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { MAIN_BIN, sandbox, writeFiles } from '../support/index.ts';
import { handoff, storageContract } from './contract.ts';

storageContract(() => sandbox().runtime);

const ORIGINAL = {
  schemaVersion: 1,
  createdAt: '2026-06-01T10:00:00.123456+00:00',
  team: { unknown: true },
  jobs: [
    { id: 'j1', provider: 'jules', title: null, status: 'SOME_NEW_STATE', external: { id: '1', extra: [1] }, cost: 3 },
  ],
  handoffs: [
    {
      id: 'h1',
      status: 'COMPLETED',
      path: 'C:\\Users\\x\\h1-check.md',
      resultPath: 'C:\\r.md',
      lastRun: 'odd',
      submittedResult: { summary: 'Ökay' },
    },
  ],
};

function withLedger(content) {
  const box = sandbox();
  writeFiles(box.home, { 'jobs.json': content });
  return { box, store: box.runtime().store, path: join(box.home, 'jobs.json') };
}

const text = JSON.stringify(ORIGINAL, null, 2);

test.each([
  ['as written', text],
  ['with a BOM and CRLF', `\ufeff${text.replaceAll('\n', '\r\n')}`],
  ['as UTF-16', Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['with a comment', `// mine\n${text}`],
])("the original's ledger opens %s, is backed up, and keeps every field", async (_, content) => {
  const { box, store, path } = withLedger(content);
  const before = readFileSync(path);
  expect((await store.list()).map(({ id }) => id)).toEqual(['h1', 'j1']);
  expect(readFileSync(path)).toEqual(before);

  await store.update('j1', () => ({ notes: [] }));
  await store.update('h1', () => ({ notes: [] }));
  expect(box.ledger()).toMatchObject(ORIGINAL);
  const backups = readdirSync(box.home).filter((name) => name.startsWith('jobs.backup-'));
  expect(backups.map((name) => readFileSync(join(box.home, name)))).toEqual([before]);
});

test("the original's records answer through the tools, by id and by Windows path", async () => {
  const server = await withLedger(text).box.connect();
  expect((await server.call('job_get', { jobId: 'j1' })).job).toMatchObject({ status: 'SOME_NEW_STATE', cost: 3 });
  const { status, result } = await server.call('antigravity_get_result', { handoff: ORIGINAL.handoffs[0].path });
  expect([status, result.ready, result.content]).toEqual(['COMPLETED', true, expect.stringContaining('Ökay')]);
});

test.each([
  ['empty', '', 'line 1, column 1'],
  ['cut short', '{\n  "jobs": [\n    {"id": ', 'line 3'],
  ['of another shape', '{"jobs": {}}', '"jobs" is not a list'],
  ['missing', null, 'it is missing'],
])('a ledger that is %s is never overwritten, and repair restores the last commit', async (_, content, place) => {
  const box = sandbox();
  const { store } = box.runtime();
  for (const id of ['a', 'b']) await store.create(handoff(id));
  writeFiles(box.home, { 'jobs.json': content });

  await expect(store.list()).rejects.toThrow(place);
  await expect(store.create(handoff('c'))).rejects.toThrow('dev-triangle ledger repair');
  const { outcome, setAside } = JSON.parse((await box.cli(['ledger', 'repair', '--json'])).stdout);
  expect([outcome, setAside.map((path) => readFileSync(path, 'utf8'))]).toEqual([
    'restored',
    content === null ? [] : [content],
  ]);
  expect((await store.list()).map(({ id }) => id)).toEqual(['b', 'a']);
});

test('a newer schemaVersion is refused, by repair too', async () => {
  const newer = JSON.stringify({ ...ORIGINAL, schemaVersion: 2 });
  const { box, store, path } = withLedger(newer);
  await expect(store.create(handoff('a'))).rejects.toMatchObject({ code: 'ledger_too_new' });
  expect(await box.cli(['ledger', 'repair'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('Upgrade'),
  });
  expect(readFileSync(path, 'utf8')).toBe(newer);
});

test.skipIf(process.platform === 'win32')('a write with no room fails the call and harms nothing', async () => {
  const { box, store, path } = withLedger(text);
  await store.create(handoff('big', { title: 'x'.repeat(20_000) }));
  const before = readFileSync(path);
  const call = {
    jsonrpc: '2.0',
    id: 1,
    method: 'tools/call',
    params: { name: 'job_update', arguments: { jobId: 'j1', notes: 'x' } },
  };
  // A limit on file size stops a write halfway, as a full disk does, and needs no privileges.
  const { stdout } = await execa('/bin/sh', ['-c', 'ulimit -f 8; exec "$@"', 'sh', process.execPath, MAIN_BIN, 'mcp'], {
    env: box.env,
    input: `${JSON.stringify(call)}\n`,
  });
  expect(JSON.parse(stdout).result).toMatchObject({ isError: true, structuredContent: { code: 'disk_full' } });
  expect([readFileSync(path), readFileSync(join(box.home, 'jobs.recovery.json'))]).toEqual([before, before]);
  expect(readdirSync(join(box.home, '.drafts'))).toEqual([]);
});

async function withArchive() {
  const old = Array.from({ length: 300 }, (_, index) => handoff(`h${index}`, { requestKey: `key${index}` }));
  old[1].supervision = { maxParallel: 1, environment: {}, keys: [] };
  const made = withLedger({ schemaVersion: 1, jobs: [], handoffs: old });
  await made.store.create(handoff('new'));
  return { ...made, inFile: () => made.box.ledger().handoffs.map(({ id }) => id) };
}

test('old idle records leave jobs.json, stay within reach, and come back when they change', async () => {
  const { box, inFile } = await withArchive();
  const { store } = box.runtime();
  expect(inFile()).toHaveLength(102);
  expect(inFile().slice(0, 2)).toEqual(['h1', 'h200']);
  expect(await store.list({ statuses: ['ready'] })).toHaveLength(301);
  expect(await store.create(handoff('again', { requestKey: 'key0' }))).toMatchObject({
    created: false,
    record: { id: 'h0' },
  });

  await store.update('h0', () => ({ status: 'DONE' }));
  expect(inFile()).toContain('h0');
  expect(await store.list({ statuses: ['READY'] })).toHaveLength(300);
  expect((await store.get('h0')).timeline).toMatchObject([{ status: 'DONE' }]);
});

test('the highest revision wins when an older jobs.json is put back', async () => {
  const { box, store, path } = await withArchive();
  const older = readFileSync(path);
  await store.update('h299', () => ({ status: 'NEWER' }));
  const padded = box.ledger();
  padded.handoffs.push(
    ...Array.from({ length: 200 }, (_, index) => handoff(`later${index}`, { updatedAt: '2999-01-01' })),
  );
  writeFileSync(path, JSON.stringify(padded));
  await store.create(handoff('trigger'));

  writeFileSync(path, older);
  expect((await store.get('h299')).status).toBe('NEWER');
  await store.create(handoff('after'));
  expect((await box.runtime().store.get('h299')).status).toBe('NEWER');

  for (const name of ['jobs.json', 'jobs.recovery.json']) rmSync(join(box.home, name));
  expect((await store.get('h0')).id).toBe('h0');
});

test('the feed sees an edit by hand, and asks for a new list when a record has gone or been archived', async () => {
  const { box, store, path } = withLedger(text);
  const edited = async (ledger) => {
    const { cursor } = await store.changes();
    writeFileSync(path, JSON.stringify(ledger));
    return (await store.changes(cursor)).changed;
  };
  const jobs = [{ ...ORIGINAL.jobs[0], status: 'BY_HAND' }];
  expect(await edited({ ...ORIGINAL, jobs })).toMatchObject([{ id: 'j1', status: 'BY_HAND' }]);
  expect(await edited({ jobs })).toBeUndefined();

  await edited({ handoffs: Array.from({ length: 200 }, (_, index) => handoff(`h${index}`)) });
  const { cursor } = await store.changes();
  await box.runtime().store.create(handoff('archives-the-rest'));
  expect((await store.changes(cursor)).changed).toBeUndefined();
});

test('the feed opens no file of the archive', async () => {
  const { box } = await withArchive();
  for (const name of readdirSync(join(box.home, 'archive'))) writeFileSync(join(box.home, 'archive', name), 'Damaged');
  const { store } = box.runtime();
  const { cursor } = await store.changes();
  await store.update('new', () => ({ status: 'FAILED' }));
  expect((await store.changes(cursor)).changed).toMatchObject([{ id: 'new' }]);
  await expect(store.list()).rejects.toMatchObject({ code: 'archive_damaged' });
});
