import { existsSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { fenced } from '../../ledger/fence.ts';
import { homePaths } from '../../src/base/home.ts';
import { PROJECT, sandbox, until } from '../support/index.ts';

const SERVERS = 8;
const EACH = 50;

async function listAll(box) {
  const server = await box.connect();
  const ids = [];
  let cursor;
  do {
    const page = await server.call('job_list', { limit: 1000, cursor });
    ids.push(...page.handoffs.map(({ id }) => id));
    cursor = page.nextCursor;
  } while (cursor);
  return ids;
}

const create = async (server, objective) => (await server.call('create_antigravity_handoff', { objective })).handoff.id;

test('eight servers create fifty handoffs each with no error and none lost', async () => {
  const box = sandbox();
  const acknowledged = [];
  await Promise.all(
    Array.from({ length: SERVERS }, async () => {
      const server = await box.connect();
      for (let index = 0; index < EACH; index++) acknowledged.push(await create(server, `Check ${index}`));
    }),
  );
  expect(acknowledged).toHaveLength(SERVERS * EACH);
  expect((await listAll(box)).sort()).toEqual(acknowledged.sort());
});

test.skipIf(process.platform === 'win32')(
  'none is lost while writers are killed, and paused past the stale time',
  async () => {
    const box = sandbox();
    const servers = await Promise.all(Array.from({ length: SERVERS }, () => box.connect()));
    const acknowledged = [];
    const writers = servers.map(async (_, slot) => {
      for (let made = 0; made < EACH; ) {
        try {
          acknowledged.push(await create(servers[slot], 'Check'));
          made++;
        } catch (error) {
          expect(error.message).toMatch(/Connection closed|Not connected/);
          servers[slot] = await box.connect();
        }
      }
    });

    // A draft's name starts with the pid of the writer that is in the middle of a commit.
    const drafts = join(box.home, '.drafts');
    const holder = () => (existsSync(drafts) ? Number.parseInt(readdirSync(drafts)[0], 10) : undefined);
    for (const signal of ['SIGSTOP', 'SIGKILL', 'SIGSTOP', 'SIGSTOP', 'SIGKILL', 'SIGSTOP']) {
      const pid = await until(() => servers.find((server) => server.pid === holder())?.pid);
      process.kill(pid, signal);
      const goal = acknowledged.length + 10;
      ageLock(join(box.home, 'jobs.json.lock'));
      await until(() => acknowledged.length >= goal);
      if (signal === 'SIGSTOP') process.kill(pid, 'SIGCONT');
      expect(box.ledger().schemaVersion).toBe(1);
    }
    await Promise.all(writers);
    expect(await listAll(box)).toEqual(expect.arrayContaining(acknowledged));
  },
);

test('a writer that wakes after losing its lock starts again instead of overwriting', async () => {
  const paths = homePaths({ DEV_TRIANGLE_HOME: sandbox().root });
  const path = paths.ledger;
  writeFileSync(path, '');
  const rival = `const { fenced } = await import('./ledger/fence.ts');
    await fenced(${JSON.stringify(paths)}, (commit) => commit(Buffer.from('rival ')));`;
  let attempts = 0;
  await fenced(paths, async (commit) => {
    const seen = readFileSync(path, 'utf8');
    if (++attempts === 1) {
      rmSync(`${path}.lock`, { recursive: true });
      await execa(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', rival], { cwd: PROJECT });
    }
    await commit(Buffer.from(`${seen}sleeper`));
  });
  expect([attempts, readFileSync(path, 'utf8')]).toEqual([2, 'rival sleeper']);
});

function ageLock(path) {
  try {
    utimesSync(path, 0, 0);
  } catch (error) {
    if (error.code !== 'ENOENT') throw error;
  }
}
