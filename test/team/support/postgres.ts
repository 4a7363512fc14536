import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import {
  appendFileSync,
  chownSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { execa } from 'execa';
import pg from 'pg';
import which from 'which';

const DEBIAN = '/usr/lib/postgresql';
const HOST = '127.0.0.1';
/** The login roles of every scratch server. All but `guest` are in the role `team`. */
const ROLES = { ada: 'IN ROLE team', bob: 'IN ROLE team', guest: '' };

/**
 * A scratch PostgreSQL on a free loopback port, which asks for passwords. `settings` go into postgresql.conf, and
 * `files` into the data folder. Free of the test runner, so that the crash campaign and the benchmark can use it too.
 */
export async function startPostgres({ settings = {}, files = {} } = {}) {
  const [programs, account] = [findPrograms(), serverAccount()];
  const root = mkdtempSync(join(tmpdir(), 'dev-triangle-postgres-'));
  const [data, log] = [join(root, 'data'), join(root, 'log')];
  const options = { ...account, cwd: root, stdin: 'ignore' };
  const handOver = (path) => account.uid && chownSync(path, account.uid, account.gid);
  const save = (path, content) => {
    writeFileSync(path, content, { mode: 0o600 });
    handOver(path);
  };
  const control = (...args) =>
    execa(join(programs, 'pg_ctl'), ['--wait', '-D', data, '-l', log, ...args], options).catch((cause) => {
      throw new Error(`pg_ctl ${args[0]} failed: ${cause.stderr}\n${readFileSync(log, 'utf8').slice(-2000)}`);
    });
  /** Synchronous, because the server would outlive a process that exits without it. */
  function dispose() {
    process.off('exit', dispose);
    if (existsSync(join(data, 'postmaster.pid'))) {
      execFileSync(join(programs, 'pg_ctl'), ['stop', '-D', data, '-m', 'immediate'], { ...options, stdio: 'ignore' });
    }
    rmSync(root, { recursive: true, force: true });
  }
  process.on('exit', dispose);

  const address = { port: await freePort(), secret: randomBytes(12).toString('hex') };
  handOver(root);
  save(join(root, 'password'), passwordOf(address, 'postgres'));
  const setUp = ['-U', 'postgres', '-A', 'scram-sha-256', '--pwfile', 'password', '-E', 'UTF8', '--no-locale'];
  await execa(join(programs, 'initdb'), [...setUp, '--no-sync', '-D', data], options);
  for (const [name, content] of Object.entries(files)) save(join(data, name), content);
  const own = { port: address.port, listen_addresses: HOST, unix_socket_directories: '', max_connections: 300 };
  const lines = Object.entries({ ...own, ...settings }).map(([name, value]) => `${name} = '${value}'\n`);
  appendFileSync(join(data, 'postgresql.conf'), lines.join(''));
  await control('start');

  const logins = Object.entries(ROLES).map(
    ([role, membership]) => `CREATE ROLE ${role} LOGIN PASSWORD '${passwordOf(address, role)}' ${membership}`,
  );
  await queryOnce(urlOf(address, 'postgres', 'postgres'), ['CREATE ROLE team NOLOGIN', ...logins].join(';'));
  return {
    ...address,
    log: () => readFileSync(log, 'utf8'),
    start: () => control('start'),
    /** The mode `immediate` is a crash: the next start recovers from the write-ahead log. */
    stop: (mode = 'fast') => control('stop', '-m', mode),
    restart: (mode = 'fast') => control('restart', '-m', mode),
    dispose,
  };
}

/** An empty database that the role `team` owns. Of the server, it needs only `{port, secret}`. */
export async function createDatabase({ port, secret }) {
  const name = `triangle_${randomBytes(4).toString('hex')}`;
  const admin = (sql) => queryOnce(urlOf({ port, secret }, 'postgres', 'postgres'), sql);
  await admin(`CREATE DATABASE ${name} OWNER team`);
  return {
    name,
    /** For `ada`, `bob`, `guest` or `postgres`. Give a proxy to go through it. */
    url: (role, via = { port }) => urlOf({ port: via.port, secret }, role, name),
    /** The rows of one statement, run as the superuser on a connection of its own. */
    query: (sql, values) => queryOnce(urlOf({ port, secret }, 'postgres', name), sql, values),
    drop: () => admin(`DROP DATABASE ${name} WITH (FORCE)`),
  };
}

/** Every password holds the server's `secret`, to search for, and a character that a URL has to escape. */
function passwordOf({ secret }, role) {
  return `${role}@${secret}`;
}

function urlOf(address, role, database) {
  return `postgres://${role}:${encodeURIComponent(passwordOf(address, role))}@${HOST}:${address.port}/${database}`;
}

async function queryOnce(url, sql, values) {
  const client = new pg.Client(url).on('error', () => {});
  try {
    await client.connect();
    return (await client.query(sql, values)).rows;
  } finally {
    await client.end();
  }
}

/** Debian keeps the server's programs off the PATH, in a folder for each version. */
function findPrograms() {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];
  const path = [process.env.PATH, ...versions.map((version) => join(DEBIAN, version, 'bin'))].join(delimiter);
  const initdb = which.sync('initdb', { path, nothrow: true });
  if (initdb) return dirname(initdb);
  throw new Error(
    "PostgreSQL's server is not installed. Install Debian's or conda-forge's `postgresql`, or put initdb on the PATH.",
  );
}

/** The server refuses to run as root. */
function serverAccount() {
  if (process.getuid?.() !== 0) return {};
  const id = (flag) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return { uid: id('-u'), gid: id('-g') };
}

async function freePort() {
  const server = createServer().listen(0, HOST);
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}
