import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { team } from './support/index.ts';
import { startPostgres } from './support/postgres.ts';

test('the scratch server asks for passwords and survives a crash, and the proxy stalls and cuts', async () => {
  const server = await startPostgres();
  onTestFinished(server.dispose);
  const { database, machine, remote } = await team({ server });
  const box = await machine('ada', { proxied: true });
  const pushed = remote.push({ 'a.txt': 'a' });
  expect(box.git(box.clone(), 'rev-parse', 'HEAD')).toBe(pushed);
  await expect(new pg.Client(database.url('ada').replace(server.secret, 'x')).connect()).rejects.toThrow('password');

  const client = new pg.Client(box.env.DEV_TRIANGLE_DATABASE_URL).on('error', () => {});
  await client.connect();
  await client.query('CREATE TABLE kept (n int)');
  box.proxy.stall();
  const late = client.query('INSERT INTO kept VALUES (1)');
  expect(await database.query('SELECT n FROM kept')).toEqual([]);
  box.proxy.resume();
  await late;
  box.proxy.cut();
  await expect(client.query('SELECT 1')).rejects.toThrow();

  await server.restart('immediate');
  expect(await database.query('SELECT n FROM kept')).toEqual([{ n: 1 }]);
});
