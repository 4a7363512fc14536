import { readFileSync, writeFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { chunksOf } from '../../ledger/artifacts.ts';
import { followList } from '../../ledger/follow-list.ts';
import { until } from '../support/index.ts';
import { FORCED, taskRecord } from '../support/records.ts';

export const handoff = (id, more) => ({ id, kind: 'handoff', provider: 'agy', title: id, status: 'READY', ...more });
const supervision = { maxParallel: 1, environment: {}, keys: [] };
const idsOf = (records) => records.map(({ id }) => id);

/**
 * What every implementation of `Store` and `Artifacts` has to do. `create` makes empty storage and resolves to
 * `open`, each call of which gives a new `{store, artifacts}` on that storage, as another process would have.
 */
export function storageContract(create) {
  async function twoClients(...records) {
    const open = await create();
    const [ours, other] = [await open(), await open()];
    for (const record of records) await ours.store.create(record);
    return { ...ours, other };
  }

  describe('records', () => {
    test('what is created is there for everyone, with the fields that the store does not know', async () => {
      const { store, other } = await twoClients();
      const { record, created } = await store.create(handoff('a', { team: { name: 'Ökay 日本' } }));
      expect(created).toBe(true);
      expect(record).toMatchObject({ revision: 1, team: { name: 'Ökay 日本' }, timeline: [{ status: 'READY' }] });
      expect(await other.store.get('a')).toEqual(record);
      expect(await other.store.get('b')).toBeUndefined();
    });

    test('an id or a request key makes one record, even for two clients at once', async () => {
      const { store, other } = await twoClients();
      const keyed = (id) => handoff(id, { requestKey: 'once' });
      const [first, second] = await Promise.all([store.create(keyed('a')), other.store.create(keyed('b'))]);
      expect([first.created, second.created].sort()).toEqual([false, true]);
      expect(second.record).toEqual(first.record);
      expect(await store.create(handoff(first.record.id))).toEqual({ record: first.record, created: false });
      expect(await other.store.findByRequestKey('once')).toEqual(first.record);
      expect(await other.store.findByRequestKey('never')).toBeUndefined();
    });

    test('getMany keeps the order asked for, and running is oldest first', async () => {
      const { store } = await twoClients(handoff('c', { supervision }), handoff('b'), handoff('a', { supervision }));
      expect(idsOf(await store.getMany(['b', 'none', 'a', 'c']))).toEqual(['b', 'a', 'c']);
      expect(idsOf(await store.running())).toEqual(['c', 'a']);
    });

    test("a task's status needs a cause, and one that is untold is found until the mark is cleared", async () => {
      const { store, other } = await twoClients(taskRecord('a'), taskRecord('b'));
      await expect(store.update('b', () => ({ status: 'FAILED' }))).rejects.toThrow('transition');
      await store.update('b', () => ({ status: 'FAILED', untold: true, ...FORCED }));
      expect(idsOf(await other.store.untold())).toEqual(['b']);
      await other.store.update('b', () => ({ untold: undefined }));
      expect(await store.untold()).toEqual([]);
    });

    test('an update raises the revision, removes what is undefined, and a new status drops the old reason', async () => {
      const { store, other } = await twoClients(handoff('a', { reason: 'auth', repoPath: '/r', team: 1 }));
      const updated = await store.update('a', () => ({ status: 'FAILED', repoPath: undefined }));
      expect(updated).toMatchObject({ revision: 2, team: 1, timeline: [{ status: 'READY' }, { status: 'FAILED' }] });
      expect([updated.reason, updated.repoPath]).toEqual([undefined, undefined]);
      expect(await other.store.get('a')).toEqual(updated);
    });

    test('an update that declines, throws or names no record changes nothing', async () => {
      const { store } = await twoClients(handoff('a'));
      const [before, { cursor }] = [await store.get('a'), await store.changes()];
      expect(await store.update('a', () => undefined)).toEqual(before);
      await expect(store.update('a', () => JSON.parse('{'))).rejects.toThrow(SyntaxError);
      await expect(store.update('b', () => ({}))).rejects.toMatchObject({ code: 'not_found' });
      expect([await store.get('a'), (await store.changes(cursor)).changed]).toEqual([before, []]);
    });

    test('updates at once lose nothing', async () => {
      const { store, other } = await twoClients(handoff('a'));
      const add = (index) =>
        (index % 2 ? store : other.store).update('a', ({ notes }) => ({ notes: [...notes, index] }));
      await Promise.all(Array.from({ length: 10 }, (_, index) => add(index)));
      expect((await store.get('a')).notes.sort()).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
    });

    test('of two records that want the only slot at once, one gets it', async () => {
      const { store, other } = await twoClients(handoff('a'), handoff('b'));
      const takeSlot = (_, running) => (running().length === 0 ? { supervision } : undefined);
      await Promise.all([store.update('a', takeSlot), other.store.update('b', takeSlot)]);
      expect(await store.running()).toHaveLength(1);
    });
  });

  describe('lists', () => {
    test.each([
      [{}, ['c', 'b', 'a']],
      [{ kinds: ['session'] }, ['b']],
      [{ provider: 'JULES' }, ['b']],
      [{ statuses: ['ready', 'Failed'] }, ['c', 'a']],
      [{ repoPath: '/work/app' }, ['b', 'a']],
      [{ repoPath: ['/work/app/docs', '/work/app-2'] }, ['c', 'a']],
      [{ by: 'nobody' }, []],
      [{ isStandalone: true }, ['b', 'a']],
      [{ changedSince: 0 }, ['c', 'b', 'a']],
      [{ changedSince: 2 ** 52 }, []],
      [{ idStarts: ['a', 'c', '%', '_'] }, ['c', 'a']],
      [{ idStarts: [] }, []],
      [{ text: '100%' }, ['c']],
      [{ text: 'APP-2' }, ['c']],
      [{ kinds: ['handoff'], limit: 1 }, ['c']],
      [{ limit: 0 }, []],
    ])('%j gives %j', async (query, ids) => {
      const { store } = await twoClients(
        handoff('a', { repoPath: '/work/app/docs', title: '1000 lines' }),
        handoff('b', { kind: 'session', provider: 'jules', status: 'PLANNING', repoPath: '/work/app' }),
        handoff('c', { status: 'FAILED', repoPath: '/work/app-2', title: '100% done', taskId: 'task-1' }),
      );
      expect(idsOf(await store.list(query))).toEqual(ids);
      if (!('limit' in query)) expect(await store.count(query)).toBe(ids.length);
    });

    test('pages neither skip nor repeat a record while another client writes', async () => {
      const { store, other } = await twoClients(...[...'abcde'].map((id) => handoff(id)));
      const pages = [await store.list({ limit: 2 })];
      while (pages.at(-1).length > 0) {
        await other.store.create(handoff(`new-${pages.length}`));
        await other.store.update('a', () => ({ title: `Renamed ${pages.length}` }));
        pages.push(await store.list({ limit: 2, before: pages.at(-1).at(-1).sequence }));
      }
      expect(pages.map(idsOf)).toEqual([['e', 'd'], ['c', 'b'], ['a'], []]);
    });
  });

  describe('the feed', () => {
    test('it names each record that changed once, as it is now', async () => {
      const { store, other } = await twoClients(handoff('a'), handoff('b'));
      const { cursor } = await store.changes();
      for (const status of ['RUNNING', 'FAILED']) await other.store.update('a', () => ({ status }));
      await other.store.create(handoff('c'));
      const next = await store.changes(cursor);
      expect(next.changed.map(({ id, status }) => `${id} ${status}`).sort()).toEqual(['a FAILED', 'c READY']);
      expect(next.cursor).not.toBe(cursor);
      expect(await other.store.changes(next.cursor)).toEqual({ cursor: next.cursor, changed: [] });
    });

    test.each([undefined, '', 'never given out'])('the cursor %j is told to list again', async (since) => {
      const { store } = await twoClients(handoff('a'));
      expect(await store.changes(since)).toEqual({ cursor: expect.any(String), changed: undefined });
    });

    test('a followed list is always the true one, and is not listed again for nothing', async () => {
      const { store, other } = await twoClients();
      const query = { statuses: ['READY'], limit: 3 };
      const followed = followList(store, query);
      const write = fc.tuple(fc.constantFrom(...'abcdef'), fc.constantFrom('READY', 'FAILED'));
      for (const writes of fc.sample(fc.array(write, { maxLength: 3 }), { seed: 1, numRuns: 20 })) {
        for (const [id, status] of writes) {
          const { created } = await other.store.create(handoff(id, { status }));
          if (!created) await other.store.update(id, () => ({ status }));
        }
        expect(await followed()).toEqual(await other.store.list(query));
      }
      const list = vi.spyOn(store, 'list');
      await other.store.create(handoff('z', { status: 'FAILED' }));
      await followed();
      expect(list).not.toHaveBeenCalled();
    });

    test("a watcher hears of another client's commit", async () => {
      const { store, other } = await twoClients();
      const listener = vi.fn();
      const stop = await store.watch(listener);
      await other.store.create(handoff('a'));
      await until(() => listener.mock.calls.length > 0).finally(stop);
      expect(listener).toHaveBeenCalled();
    });
  });

  describe('artifacts', () => {
    const log = (key) => ({ kind: 'logs', key });
    const patch = { kind: 'patch', key: 'a.patch' };

    test.each(['brief', 'result', 'patch', 'logs', 'left-out', 'receipt'])(
      'a %s is replaced whole, and is there for everyone, at its local path too',
      async (kind) => {
        const { artifacts, other } = await twoClients();
        const artifact = { kind, key: 'a' };
        for (const text of ['The longer first', 'Ökay\r\n']) await artifacts.write(artifact, text);
        expect(String(await other.artifacts.read(artifact))).toBe('Ökay\r\n');
        expect(readFileSync(artifacts.localPath(artifact), 'utf8')).toBe('Ökay\r\n');
        expect(await other.artifacts.read({ kind: kind === 'patch' ? 'logs' : 'patch', key: 'a' })).toBeUndefined();
      },
    );

    test('a range gives as many of its bytes as there are', async () => {
      const { artifacts } = await twoClients();
      await artifacts.write(patch, '0123456789');
      const read = async (offset, length) => String(await artifacts.read(patch, { offset, length }));
      expect([await read(2, 3), await read(8, 100), await read(11, 1), await read(0, 0)]).toEqual([
        '234',
        '89',
        '',
        '',
      ]);
    });

    test('a stream is stored byte for byte, and one that fails leaves what was there', async () => {
      const { artifacts } = await twoClients();
      const bytes = Buffer.alloc(1_500_000, Buffer.from([0, 255, 13, 10, 128, 1, 2]));
      async function* stream(failure) {
        yield bytes;
        if (failure) throw failure;
        yield bytes;
      }
      await artifacts.write(patch, stream());
      await expect(artifacts.write(patch, stream(new Error('Cut short')))).rejects.toThrow('Cut short');
      expect((await buffer(chunksOf(artifacts, patch))).equals(Buffer.concat([bytes, bytes]))).toBe(true);
      expect(await artifacts.list('patch')).toEqual([{ ...patch, isGroup: false }]);
    });

    test('a group is listed, measured and removed as one', async () => {
      const { artifacts } = await twoClients();
      for (const key of ['a/1.log', 'a/state/2.log', 'ab/3.log']) await artifacts.write(log(key), 'five.');
      const listed = async (group) =>
        (await artifacts.list('logs', group)).map((each) => [each.key, each.isGroup]).sort();
      expect(Object.fromEntries(await listed('a'))).toEqual({ 'a/1.log': false, 'a/state': true });
      expect(await artifacts.measure(log('a'))).toEqual({ bytes: 10, changedAt: expect.closeTo(Date.now(), -6) });

      for (const key of ['a', 'none']) await artifacts.remove(log(key));
      expect([await listed(), await listed('a')]).toEqual([[['ab', true]], []]);
      expect(await artifacts.measure(log('a'))).toEqual({ bytes: 0, changedAt: 0 });
    });

    test('what a program writes at the local path can be read', async () => {
      const { artifacts } = await twoClients();
      await artifacts.write(log('a/1.log'), 'One\n');
      writeFileSync(artifacts.localPath(log('a/1.log')), 'Two\n', { flag: 'a' });
      expect(String(await artifacts.read(log('a/1.log')))).toBe('One\nTwo\n');
    });

    test.each(['', '.', './', '..', '../jobs.json', 'a/../../logs-2/b'])('the key %j is refused', async (key) => {
      const { artifacts } = await twoClients();
      for (const call of ['write', 'read', 'measure', 'remove']) {
        await expect(artifacts[call](log(key), ...(call === 'write' ? ['x'] : []))).rejects.toMatchObject({
          code: 'invalid_path',
        });
      }
    });
  });
}
