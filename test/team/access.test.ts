import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, onTestFinished, test } from 'vitest';
import { sandbox, writeFiles } from '../support/index.ts';
import { GOOD_SUM, released, taskSetup } from '../support/tasks.ts';
import { adding, team } from './support/index.ts';
import { startPostgres } from './support/postgres.ts';

/** What a command says when it fails with this URL. */
async function refusalOf(box, url, args = ['jobs']) {
  const { exitCode, stdout, stderr } = await box.cli(args, { env: { DEV_TRIANGLE_DATABASE_URL: url } });
  expect([exitCode, stdout], stderr).toEqual([1, '']);
  return stderr;
}

test('an older program refuses a newer schema and leaves it alone, also one that was connected already', async () => {
  const { database, member, remote, runner } = await team();
  const [ada, old] = await Promise.all([member('ada'), runner('old', { coder: [adding('a')] }, { lease: 12 })]);
  const jobId = await ada.delegate('Add a', { worker: 'absent' });
  await database.query('UPDATE dev_triangle.ledger SET version = version + 1');
  const state = () => database.query('SELECT version, commits FROM dev_triangle.ledger');
  const before = await state();

  expect(await ada.fail('job_cancel', { jobId })).toMatchObject({ code: 'ledger_too_new' });
  for (const args of [['jobs'], ['runner', '--repo', remote.url]]) {
    expect(await refusalOf(ada, database.url('ada'), args)).toContain('Upgrade Dev Triangle');
  }
  expect([await old.exited, old.output()]).toMatchObject([{ exitCode: 1 }, expect.stringContaining('Upgrade')]);
  expect(await state()).toEqual(before);
});

test('a wrong URL, a wrong password and a role outside the team are explained without the password', async () => {
  const { database, machine } = await team();
  const { secret } = inject('postgres');
  const [box, url] = [await machine('ada', { proxied: true }), database.url('ada')];
  const outsider = () => refusalOf(box, database.url('guest'));
  expect(await outsider()).toContain('your role is in the team');
  expect((await box.cli(['jobs'])).exitCode).toBe(0);

  box.proxy.refuse();
  const said = await Promise.all([
    outsider(),
    refusalOf(box, url.replace(secret, `${secret}x`)),
    refusalOf(box, `${url}_misspelt`),
    refusalOf(box, database.url('ada', box.proxy)),
    refusalOf(box, url.replace('postgres://', '')),
    refusalOf(box, url.replace('%40', '/#')),
    refusalOf(box, `${url}?sslmode=verify-full&sslrootcert=none.crt`),
  ]);
  const causes = ['in the team', 'password', 'does not exist', 'cannot be reached', 'start with', '%2F', 'none.crt'];
  expect(said).toEqual(causes.map((cause) => expect.stringContaining(cause)));
  expect(said.join()).not.toContain(secret);
});

test('TLS is used and verified as the URL asks, by members, runners and their supervisors', async () => {
  const box = sandbox();
  const certificate = (name) => {
    const [key, crt] = [join(box.root, `${name}.key`), join(box.root, `${name}.crt`)];
    const kind = 'req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=scratch'.split(' ');
    const where = ['-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', key, '-out', crt];
    execFileSync('openssl', [...kind, ...where], { stdio: 'pipe' });
    return { path: crt, files: { 'server.key': readFileSync(key), 'server.crt': readFileSync(crt) } };
  };
  const [own, foreign] = [certificate('own'), certificate('foreign')];
  const access = 'hostssl all bob 127.0.0.1/32 scram-sha-256\nhost all postgres,ada 127.0.0.1/32 scram-sha-256\n';
  const server = await startPostgres({ settings: { ssl: 'on' }, files: { ...own.files, 'pg_hba.conf': access } });
  onTestFinished(server.dispose);
  const { database, member, runner } = await team({ server });
  const url = database.url('bob');
  const trusting = ({ path }) => `${url}?sslmode=verify-full&sslrootcert=${encodeURIComponent(path)}`;

  const env = { DEV_TRIANGLE_DATABASE_URL: trusting(own) };
  const [bob] = await Promise.all([member('bob', { env }), runner('safe', { coder: [adding('a')] }, { env })]);
  expect(await bob.settled(await bob.delegate('Add a'))).toMatchObject({ status: 'VERIFIED' });
  // As in PostgreSQL's own programs, this encrypts and verifies nothing.
  const required = await box.cli(['jobs'], { env: { DEV_TRIANGLE_DATABASE_URL: `${url}?sslmode=require` } });
  expect(required).toMatchObject({ exitCode: 0, stderr: '' });

  const { database: plain } = await team();
  const refused = [url, `${url}?sslmode=verify-full`, trusting(foreign), `${plain.url('bob')}?sslmode=require`];
  expect(await Promise.all(refused.map((each) => refusalOf(box, each)))).toEqual(
    [/no encryption/, /self.signed/, /self.signed/, /does not support SSL/].map((cause) =>
      expect.stringMatching(cause),
    ),
  );
});

test('without the variable neither pg nor DBOS is loaded, and a member loads only pg', async () => {
  const box = sandbox();
  const [probe, loaded] = [join(box.root, 'probe.cjs'), join(box.root, 'loaded')];
  const note = `require('fs').appendFileSync(${JSON.stringify(loaded)}, [process.argv[1], ...Object.keys(require.cache), ''].join('\\n'))`;
  writeFiles(box.root, { 'probe.cjs': `process.on('exit', () => ${note});` });
  const { repo } = taskSetup(box, { work: [{ write: { 'sum.js': GOOD_SUM } }] });
  const cli = (args, env) => box.cli(args, { cwd: repo, env: { NODE_OPTIONS: `--require "${probe}"`, ...env } });
  const packages = () => [...new Set(readFileSync(loaded, 'utf8').match(/(?<=node_modules.)(pg|@dbos-inc)(?=[/\\])/g))];

  const id = (await cli(['delegate', 'Take text', '--land'])).stdout;
  expect((await released(box, id)).status).toBe('LANDED');
  for (const args of [['--help'], ['jobs'], ['show', id], ['mcp']]) expect((await cli(args)).exitCode).toBe(0);
  expect(readFileSync(loaded, 'utf8')).toContain('supervisor.cjs');
  expect(packages()).toEqual([]);

  await cli(['jobs'], { DEV_TRIANGLE_DATABASE_URL: (await team()).database.url('ada') });
  expect(packages()).toEqual(['pg']);
});
