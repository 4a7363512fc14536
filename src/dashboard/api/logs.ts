import type { Artifacts } from '../../../ledger/artifacts.ts';
import { requireAs, requireRecord } from '../../../ledger/store.ts';
import { TriangleError } from '../../base/errors.ts';
import { printable } from '../../base/text.ts';
import { resultOf } from '../../core/rounds.ts';
import { commandLog, type Piece, piecesOf } from '../../jobs/parts.ts';
import { cutCleanly, readRange } from '../../jobs/read.ts';
import type { Runtime } from '../../system/runtime.ts';

const PAGE_BYTES = 48 * 1024;

export type LogPage = Awaited<ReturnType<typeof logPage>>;

/** The page that starts at `offset`, or else the one that ends at `before`, or else the last. Both count bytes. */
interface Position {
  offset?: number;
  before?: number;
  /** For a page that ends somewhere: a smaller size than the usual one. */
  bytes?: number;
}

export async function jobLog(
  runtime: Runtime,
  { jobId, attempt, ...at }: Position & { jobId: string; attempt?: number },
  signal: AbortSignal,
) {
  const pieces = await piecesOf(runtime, await requireRecord(runtime.store, jobId), 'log', signal, attempt);
  return logPage(runtime.artifacts, pieces, at);
}

/** `index` counts through the commands of the suite's run, then through those of the run with the base's tests. */
export async function checkLog(
  { store, artifacts }: Runtime,
  { jobId, index, ...at }: Position & { jobId: string; index: number },
) {
  const { evidence } = resultOf(await requireAs(store, 'task', jobId));
  const command = [...(evidence?.commands ?? []), ...(evidence?.baseTestsRun?.commands ?? [])][index];
  if (!command) throw new TriangleError('not_found', `${jobId} has no check ${index}. Its checks count from 0.`);
  return logPage(artifacts, [commandLog(command)], at);
}

async function logPage(
  artifacts: Artifacts,
  pieces: Piece[],
  { offset, before, bytes: wanted = PAGE_BYTES }: Position,
) {
  const { bytes, start, totalBytes } = await (offset === undefined
    ? pageBefore(artifacts, pieces, Math.min(wanted, PAGE_BYTES), before)
    : pageAt(artifacts, pieces, offset));
  return { text: printable(bytes.toString()), offset: start, endOffset: start + bytes.length, totalBytes };
}

async function pageAt(artifacts: Artifacts, pieces: Piece[], offset: number) {
  const { bytes, totalBytes } = await readRange(artifacts, pieces, offset, PAGE_BYTES);
  const isLast = offset + bytes.length >= totalBytes;
  return { bytes: cutCleanly(bytes, isLast), start: Math.min(offset, totalBytes), totalBytes };
}

async function pageBefore(artifacts: Artifacts, pieces: Piece[], size: number, before = Number.POSITIVE_INFINITY) {
  const end = Math.min(before, (await readRange(artifacts, pieces, 0, 0)).totalBytes);
  const from = Math.max(0, end - size);
  const { bytes, totalBytes } = await readRange(artifacts, pieces, from, end - from);
  const skipped = from === 0 ? 0 : cleanStart(bytes);
  return { bytes: bytes.subarray(skipped), start: from + skipped, totalBytes };
}

/** The first line, word or at least character that begins in `bytes`, so that half a secret cannot slip past redaction. */
function cleanStart(bytes: Buffer): number {
  const inner = bytes.subarray(0, -1);
  const firstCharacter = bytes.findIndex((byte) => (byte & 0xc0) !== 0x80);
  return inner.indexOf('\n') + 1 || inner.indexOf(' ') + 1 || Math.max(firstCharacter, 0);
}
