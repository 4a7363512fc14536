import pg, { type ClientBase, type PoolConfig } from 'pg';
import * as z from 'zod';
import { messageOf, TriangleError, tolerating } from '../../src/base/errors.ts';
import { MIGRATIONS } from './migrations.ts';

/** A connection that is silent for this long counts as cut. */
const SILENCE_MS = 10_000;
const OLDEST_SERVER = 14;

/** What every pool of ours is opened with. */
export function poolSettings(url: string): PoolConfig {
  const settings = {
    // Without this flag, the driver gives sslmode other meanings than PostgreSQL's own programs do.
    connectionString: `${url}${url.includes('?') ? '&' : '?'}uselibpqcompat=true`,
    fallback_application_name: 'dev-triangle',
    connectionTimeoutMillis: SILENCE_MS,
    query_timeout: SILENCE_MS,
    // A client that is paused in a transaction would keep its locks from everyone else.
    idle_in_transaction_session_timeout: SILENCE_MS / 2,
    keepAlive: true,
    idleTimeoutMillis: 0,
    allowExitOnIdle: true,
  };
  try {
    if (!/^postgres(ql)?:\/\//i.test(url)) throw new Error('it does not start with postgres://');
    // This reads the URL and the certificates that it names, and connects to nothing.
    new pg.Client(settings);
    return settings;
  } catch (error) {
    const next = 'docs/team.md shows its form. In the password, write / as %2F, # as %23, ? as %3F and % as %25.';
    const problem = `DEV_TRIANGLE_DATABASE_URL cannot be used (${messageOf(error)})`;
    throw new TriangleError('invalid_database_url', `${problem}. ${next}`);
  }
}

/** The URL without the role, the password and the options. */
export function addressOf(url: string): string {
  return url.replace(/\/\/.*@/, '//').replace(/\?.*/, '');
}

/** What is created from now on belongs to the database's owner, and so to every member of that role. */
export async function actAsOwner(client: ClientBase): Promise<void> {
  await client.query(
    `SELECT set_config('role', pg_get_userbyid(datdba), false) FROM pg_database
     WHERE datname = current_database() AND pg_has_role(datdba, 'MEMBER')`,
  );
}

/** Brings the schema up to this program's version. */
export async function migrate(client: ClientBase): Promise<void> {
  if ((await versionOf(client)) === MIGRATIONS.length) return;
  await requireRecentServer(client);
  await actAsOwner(client);
  // A failure closes the connection, which lets go of the lock and rolls back.
  await client.query(`SELECT pg_advisory_lock(hashtext('dev_triangle'))`);
  const pending = MIGRATIONS.slice(await versionOf(client));
  await client.query([...pending, `UPDATE dev_triangle.ledger SET version = ${MIGRATIONS.length}`].join(';'));
  await client.query('SELECT pg_advisory_unlock_all(); RESET ROLE');
}

async function requireRecentServer(client: ClientBase): Promise<void> {
  const version = z.string().parse((await client.query('SHOW server_version')).rows[0]?.server_version);
  if (Number.parseInt(version, 10) >= OLDEST_SERVER) return;
  const problem = `A team needs PostgreSQL ${OLDEST_SERVER} or later, and this server has ${version}`;
  throw new TriangleError('database_refused', `${problem}. Upgrade it, or use another.`);
}

async function versionOf(client: ClientBase): Promise<number> {
  const found = await tolerating([UNDEFINED_TABLE], client.query('SELECT version FROM dev_triangle.ledger'));
  const version = z.number().parse(found?.rows[0]?.version ?? 0);
  if (version > MIGRATIONS.length) throw newerSchema();
  return version;
}

const UNDEFINED_TABLE = '42P01';

export function newerSchema(): TriangleError {
  return new TriangleError(
    'ledger_too_new',
    "The team's database has a newer schema than this release knows. It was left as it is. Upgrade Dev Triangle.",
  );
}
