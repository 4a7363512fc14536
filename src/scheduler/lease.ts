import { hostname } from 'node:os';
import type { Lease, ProcessId } from '../../ledger/common.ts';
import { isAlive, isSameProcess } from '../system/process-table.ts';
import { signal } from '../system/process-tree.ts';

/** How long a job stands still after its supervisor has died on another host. */
const LEASE_MS = 5 * 60_000;
/** Each renewal is a write to the ledger, so they are rare. What is left covers a slow write and a clock that is off. */
const RENEW_AFTER_MS = 2 * 60_000;

/** A new lease for a process of this host. */
export function leaseFor({ pid, started }: ProcessId): Lease {
  return { pid, started, host: hostname(), expiresAt: new Date(Date.now() + LEASE_MS).toISOString() };
}

/**
 * Whether the owner still has its job. The process is looked for first, whatever host the lease names, because a Mac
 * changes its name with the network. Only the expiry can speak for a process that cannot be seen from here.
 */
export async function isHeld(lease: Lease): Promise<boolean> {
  if (await isAlive(lease)) return true;
  const isOfThisHost = lease.host === undefined || lease.host === hostname();
  return !isOfThisHost && remainingMs(lease) > 0;
}

/** Kills the owner if it runs here. That its lease is held is not enough: another host's pid names a stranger here. */
export async function killOwner(lease: Lease): Promise<void> {
  if (await isAlive(lease)) signal(lease.pid, 'SIGKILL');
}

export function needsRenewal(lease: Lease): boolean {
  return remainingMs(lease) < LEASE_MS - RENEW_AFTER_MS;
}

/** A renewed lease is another one: its owner has shown that it lives. */
export function isSameLease(a: Lease | undefined, b: Lease | undefined): boolean {
  return isSameProcess(a, b) && a?.expiresAt === b?.expiresAt;
}

function remainingMs({ expiresAt = '' }: Lease): number {
  return Date.parse(expiresAt) - Date.now() || 0;
}
