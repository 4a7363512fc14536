import './navigator.ts';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import * as z from 'zod';
import { hasCode, messageOf, TriangleError } from '../../src/base/errors.ts';
import { actAsOwner, addressOf, migrate, newerSchema, poolSettings } from './connection.ts';
import { MIGRATIONS, REFUSALS } from './migrations.ts';

/** Long enough for a restart of the server. */
const PATIENCE_MS = 30_000;
const RETRY_MS = 200;
/** The server is stopping, starting, a standby or out of connections, memory or disk, or the statement lost a race. */
const PASSING_CODES = /^(08|57P0|25P03|53|25006|40)/;
/** What to do, by the code or the words of a refusal. */
const ADVICE: [RegExp, string][] = [
  [/^28P01|password must be a/, 'Check the role and its password in DEV_TRIANGLE_DATABASE_URL'],
  [/^28000.*no encryption/, 'Add ?sslmode=verify-full to DEV_TRIANGLE_DATABASE_URL, or have pg_hba.conf let you in'],
  [/^3D000/, 'Check its name in DEV_TRIANGLE_DATABASE_URL, or create it as docs/team.md shows'],
  [/^42501/, 'See that your role is in the team: GRANT the role that owns the database to it'],
  [/^53300/, "Raise the server's max_connections"],
  [/^53/, 'The server is out of disk or memory'],
  [
    /unsupported startup parameter/,
    'That is a pooler. Give DEV_TRIANGLE_DATABASE_URL the address of the server itself',
  ],
];

export interface DatabaseOptions {
  /** Writes are refused once this runner has lost its lease. */
  runner?: string;
  /** Wait for a server that cannot be reached until `close`. */
  isPatient?: boolean;
}

/**
 * One connection, made on first use and again whenever it breaks. Every statement is a transaction of its own and safe
 * to repeat, so no lock is held across the network, and a client that is paused or cut off holds up nobody.
 */
export class Database {
  readonly address: string;
  readonly #pool: pg.Pool;
  readonly #options: DatabaseOptions;
  readonly #listeners = new Set<(ids: string) => void>();
  #hasConnected = false;
  #role: string | undefined;

  constructor(url: string, options: DatabaseOptions = {}) {
    this.address = addressOf(url);
    this.#options = options;
    this.#pool = new pg.Pool({ ...poolSettings(url), max: 1, onConnect: (client) => this.#prepare(client) });
    // The next statement connects again.
    this.#pool.on('error', () => {});
  }

  /** The first two arguments of each of our functions that writes. */
  get writer(): [knownVersion: number, runner: string | undefined] {
    return [MIGRATIONS.length, this.#options.runner];
  }

  async query<Row>(row: z.ZodType<Row>, sql: string, values: unknown[] = []): Promise<Row[]> {
    // PostgreSQL's text cannot hold this character. In JSON it is an escape, and so survives.
    const safe = values.map((value) => (typeof value === 'string' ? value.replaceAll('\0', '\ufffd') : value));
    const deadline = Date.now() + PATIENCE_MS;
    for (;;) {
      const outcome = await this.#pool.query(sql, safe).catch((error: unknown) => ({ error }));
      if ('rows' in outcome) return outcome.rows.map((each) => row.parse(each));
      // A server that has never answered is most likely misspelt, which a person wants to hear at once.
      const mayWait = this.#options.isPatient || (this.#hasConnected && Date.now() < deadline);
      if (this.#pool.ending || !mayWait || !isPassing(outcome.error)) throw this.#explain(outcome.error);
      await sleep(RETRY_MS);
    }
  }

  async run(sql: string, values?: unknown[]): Promise<void> {
    await this.query(z.unknown(), sql, values);
  }

  /** Who is connected, as PostgreSQL knows them. */
  async role(): Promise<string> {
    this.#role ??= (await this.query(z.object({ role: z.string() }), 'SELECT session_user AS role'))[0]?.role;
    return this.#role ?? '';
  }

  /** `listener` gets the id of each record that anyone writes, and that of its task. */
  async listen(listener: (ids: string) => void): Promise<() => void> {
    if (this.#listeners.size === 0) await this.run('LISTEN dev_triangle');
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** No statement starts after this call. */
  async close(): Promise<void> {
    if (!this.#pool.ending) await this.#pool.end();
  }

  async #prepare(client: pg.ClientBase): Promise<void> {
    client.on('error', () => {});
    client.on('notification', ({ payload = '' }) => {
      for (const listener of this.#listeners) listener(payload);
    });
    await migrate(client);
    if (this.#listeners.size > 0) await client.query('LISTEN dev_triangle');
    this.#hasConnected = true;
  }

  #explain(cause: unknown): TriangleError {
    if (cause instanceof TriangleError) return cause;
    if (hasCode(cause, REFUSALS.newerSchema)) return newerSchema();
    if (hasCode(cause, REFUSALS.leaseLost))
      return new TriangleError('lease_lost', 'This runner has lost its lease. Another goes on with its jobs.');
    const said = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
    const state = cause instanceof pg.DatabaseError ? cause.code : '';
    const [, next = 'Check DEV_TRIANGLE_DATABASE_URL and the server'] =
      ADVICE.find(([pattern]) => pattern.test(`${state} ${said}`)) ?? [];
    const [code, problem] = isPassing(cause)
      ? ['database_unreachable', `cannot be reached (${said})`]
      : ['database_refused', `said: ${said}`];
    return new TriangleError(code, `The team's database ${this.address} ${problem}. ${next}.`);
  }
}

/** A pool for the engine, which has its own transactions and makes its own tables. */
export function enginePool(url: string, size: number): pg.Pool {
  const onConnect = (client: pg.ClientBase) => actAsOwner(client.on('error', () => {}));
  return new pg.Pool({ ...poolSettings(url), max: size, onConnect }).on('error', () => {});
}

function isPassing(error: unknown): boolean {
  return error instanceof pg.DatabaseError ? PASSING_CODES.test(error.code ?? '') : !(error instanceof TriangleError);
}
