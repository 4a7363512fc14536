import { startPostgres } from './postgres.ts';

/** Vitest's global setup: one server for the whole run. A test that stops its server starts one of its own. */
export async function setup(project) {
  const { port, secret, dispose } = await startPostgres({ settings: { fsync: 'off' } });
  project.provide('postgres', { port, secret });
  return dispose;
}
