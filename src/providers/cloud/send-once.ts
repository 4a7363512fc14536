import { randomBytes } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import * as z from 'zod';
import type { Artifact, Artifacts } from '../../../ledger/artifacts.ts';
import { hasCode, messageOf, TriangleError } from '../../base/errors.ts';
import { tryParseJson } from '../../base/json.ts';
import { withLock } from '../../base/lock.ts';
import { sha256 } from '../../base/text.ts';
import { CallFailure } from './http.ts';
import { type Connection, pause } from './service.ts';

const MAX_SENDS = 3;
/** Doubling pauses between looks: 7 s after a failure that we saw, 63 s for a request that may still be under way. */
const PAUSES = { failed: 3, underWay: 6 };
/** For how long a call without a key counts as the retry of an equal one whose outcome is unknown. */
const RETRY_WINDOW_MS = 60 * 60_000;
const STALE_LOCK_MS = 2000;

const receiptSchema = z.object({
  /** Goes out with the text, so that the request can be recognised at the service. */
  marker: z.string(),
  sentAt: z.number(),
  /** How many activities the session had before. */
  seen: z.number(),
  /** What `prepare` returned for the first try. */
  before: z.string().optional(),
  requestDigest: z.string().optional(),
  /** Set once the service is known to have acted. */
  result: z.string().optional(),
});
export type Receipt = z.infer<typeof receiptSchema>;

interface Action {
  /** The same key never acts twice. */
  key: string | undefined;
  /** For a key that the caller chose: what it was given for, since it may come again with another request. */
  requestDigest?: string;
  /** The kind of action and its target. */
  scope: string;
  /** Stands in for a missing key, but only while the outcome is unknown. */
  content?: unknown;
  seen?: number;
  /** Runs only when the request has to be sent. It may return how things stood before, for `find`. */
  prepare?(): Promise<string | undefined>;
  send(receipt: Receipt): Promise<string>;
  /** What `send` would have returned, if the service shows that it acted. */
  find(receipt: Receipt): Promise<string | undefined>;
}

/**
 * No service takes an idempotency key for every call, or for ever. So a receipt is made durable before each request,
 * and whoever finds one without a result, in this process or after a crash, looks for its marker at the service before
 * sending again.
 */
export async function sendOnce(
  connection: Connection,
  artifacts: Artifacts,
  action: Action,
): Promise<Receipt & { result: string }> {
  const { key, requestDigest, scope, content, seen = 0 } = action;
  const artifact = receiptOf(scope, key ?? { content });
  const save = (receipt: Receipt) => artifacts.write(artifact, JSON.stringify(receipt));

  async function deliver(receipt: Receipt, wasTried: boolean): Promise<string> {
    for (let sends = 1; ; sends++) {
      await save({ ...receipt, sentAt: Date.now() });
      try {
        return await action.send(receipt);
      } catch (error) {
        if (!(error instanceof CallFailure)) throw error;
        if (error.outcome === 'refused') {
          // A refusal says nothing of an earlier try, which may even be the reason that the service is busy.
          await (wasTried || sends > 1 ? save(receipt) : artifacts.remove(artifact));
          throw error;
        }
        const result = await look(receipt, PAUSES.failed);
        if (result !== undefined) return result;
        if (error.outcome === 'pending' || sends === MAX_SENDS) throw outcomeUnknown(error);
      }
    }
  }

  async function look(receipt: Receipt, pauses: number, until = Number.POSITIVE_INFINITY) {
    for (let step = 0; ; step++) {
      const isLast = step === pauses || Date.now() > until;
      const result = await action.find(receipt).catch((error) => {
        throw hasCode(error, 'unavailable') ? outcomeUnknown(error) : error;
      });
      if (result !== undefined || isLast) return result;
      await pause(connection, step);
    }
  }

  async function resolve(): Promise<Receipt & { result: string }> {
    const stored = await readReceipt(artifacts, artifact);
    if (stored?.requestDigest && stored.requestDigest !== requestDigest) {
      const problem = 'This requestKey was sent with another request, which may have arrived';
      throw new TriangleError('request_key_reused', `${problem}. Nothing was started. Use a new key.`);
    }
    if (stored?.result !== undefined) return { ...stored, result: stored.result };
    const ageMs = Date.now() - (stored?.sentAt ?? 0);
    const earlier = key !== undefined || ageMs < RETRY_WINDOW_MS ? stored : undefined;
    const receipt = earlier ?? { marker: randomBytes(8).toString('hex'), sentAt: Date.now(), seen, requestDigest };
    const { timeoutMs, pauseMs } = connection;
    const underWayUntil = receipt.sentAt + timeoutMs + pauseMs * 2 ** PAUSES.underWay;
    const found = earlier && (await look(earlier, PAUSES.underWay, underWayUntil));
    const prepared = found === undefined ? await action.prepare?.() : undefined;
    const ready = { ...receipt, before: receipt.before ?? prepared };
    const done = { ...ready, result: found ?? (await deliver(ready, earlier !== undefined)) };
    await (key === undefined ? artifacts.remove(artifact) : save(done));
    return done;
  }

  return locked(artifacts, artifact, resolve);
}

/** What an action with this key came to, if it was ever sent and the service shows it. Sends nothing. */
export async function findSent(artifacts: Artifacts, { scope, key, find }: Pick<Action, 'scope' | 'key' | 'find'>) {
  const receipt = await readReceipt(artifacts, receiptOf(scope, key));
  return receipt && (receipt.result ?? find(receipt));
}

/** For a retry that needs to send nothing. Taking the lock clears one that a killed sender left. */
export function releaseAbandoned(artifacts: Artifacts, scope: string, key: string): Promise<void> {
  return locked(artifacts, receiptOf(scope, key), async () => {});
}

async function locked<T>(artifacts: Artifacts, receipt: Artifact, action: () => Promise<T>): Promise<T> {
  const lock = `${artifacts.localPath(receipt)}.lock`;
  // This may create the home folder, which is private.
  await mkdir(dirname(lock), { recursive: true, mode: 0o700 });
  return withLock(lock, action, STALE_LOCK_MS);
}

async function readReceipt(artifacts: Artifacts, artifact: Artifact): Promise<Receipt | undefined> {
  return receiptSchema.safeParse(tryParseJson((await artifacts.read(artifact))?.toString() ?? '')).data;
}

function receiptOf(scope: string, identity: unknown): Artifact {
  return { kind: 'receipt', key: sha256(JSON.stringify([scope, identity])).slice(0, 32) };
}

export function withMarker(text: string, { marker }: Receipt): string {
  return `${text}\n\n(dev-triangle ref ${marker})`;
}

export function withoutMarker(text: string): string {
  return text.replace(/\n\n\(dev-triangle ref [0-9a-f]{16}\)$/, '');
}

function outcomeUnknown(cause: unknown): TriangleError {
  const advice = 'The request may have arrived. Repeating the same call is safe: it looks for this attempt first.';
  return new TriangleError('unavailable', `${messageOf(cause)} ${advice}`, { cause });
}
