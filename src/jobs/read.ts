import type { Artifact, Artifacts } from '../../ledger/artifacts.ts';
import { PAGE_CHARS } from '../base/answer.ts';
import { redact, STILL_IN_THE_CHANGE } from '../base/redact.ts';
import type { Runtime } from '../system/runtime.ts';
import { currentRecord } from './get.ts';
import { type Part, type Piece, piecesOf } from './parts.ts';

/**
 * One page of a job's patch, log, checks or report, in bounded memory. Offsets count bytes.
 * `endOffset` is where to go on from later, for a log that is still growing; `nextOffset` is set while more is there.
 */
export async function readJob(
  runtime: Runtime,
  { jobId, part, offset, attempt }: { jobId: string; part: Part; offset: number; attempt?: number },
  signal: AbortSignal,
  pageChars = PAGE_CHARS,
) {
  const pieces = await piecesOf(runtime, await currentRecord(runtime, jobId), part, signal, attempt);
  const { bytes, totalBytes } = await readRange(runtime.artifacts, pieces, offset, pageChars);
  let page = cutCleanly(bytes, offset + bytes.length >= totalBytes);
  let text = redact(page.toString());
  // Escapes make JSON longer than the text.
  while (JSON.stringify(text).length > pageChars) {
    page = cutCleanly(page.subarray(0, Math.floor(page.length * 0.85)), false);
    text = redact(page.toString());
  }
  const endOffset = Math.min(offset + page.length, totalBytes);
  const [only] = pieces;
  return {
    jobId,
    part,
    text,
    warning: part === 'patch' && text !== page.toString() ? STILL_IN_THE_CHANGE : undefined,
    offset,
    endOffset,
    nextOffset: endOffset < totalBytes ? endOffset : undefined,
    totalBytes,
    path: pieces.length === 1 && only && 'key' in only ? await pathOf(runtime, only) : undefined,
  };
}

/** Of a team's artifacts only a patch is copied to this machine: a log would be copied again for each line. */
async function pathOf({ artifacts, team }: Runtime, artifact: Artifact): Promise<string | undefined> {
  if (!team) return artifacts.localPath(artifact);
  return artifact.kind === 'patch' ? artifacts.localCopy(artifact) : undefined;
}

export async function readRange(artifacts: Artifacts, pieces: Piece[], offset: number, length: number) {
  const parts: Buffer[] = [];
  let start = 0;
  for (const piece of pieces) {
    const size = 'text' in piece ? Buffer.byteLength(piece.text) : (await artifacts.measure(piece)).bytes;
    const [from, to] = [Math.max(offset - start, 0), Math.min(offset + length - start, size)];
    if (from < to) parts.push(await slice(artifacts, piece, from, to));
    start += size;
  }
  // A copy of each page would double the memory that a long log leaves for the garbage collector.
  return { bytes: parts.length === 1 && parts[0] ? parts[0] : Buffer.concat(parts), totalBytes: start };
}

async function slice(artifacts: Artifacts, piece: Piece, from: number, to: number): Promise<Buffer> {
  if ('text' in piece) return Buffer.from(piece.text).subarray(from, to);
  return (await artifacts.read(piece, { offset: from, length: to - from })) ?? Buffer.alloc(0);
}

/** Ends a page before a private key, at a line or word, or at least at a character, so that no secret is split. */
export function cutCleanly(bytes: Buffer, isLast: boolean): Buffer {
  if (isLast) return bytes;
  const key = bytes.lastIndexOf('-----BEGIN');
  if (key > 0 && !bytes.includes('-----END', key)) return bytes.subarray(0, key);
  const boundary = bytes.lastIndexOf('\n') + 1 || Math.max(...[...' "\';'].map((mark) => bytes.lastIndexOf(mark))) + 1;
  if (boundary > 0) return bytes.subarray(0, boundary);
  const lastCharacter = bytes.findLastIndex((byte) => (byte & 0xc0) !== 0x80);
  return lastCharacter > 0 ? bytes.subarray(0, lastCharacter) : bytes;
}
