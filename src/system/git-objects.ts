import type { Readable } from 'node:stream';
import { decodeText } from '../base/encoding.ts';
import { streamGit } from './git.ts';

const MAX_CONTENT_BYTES = 2 * 2 ** 20;
const MAX_TOTAL_BYTES = 128 * 2 ** 20;

interface GitObject {
  id: string;
  type: string;
  /** Absent for anything but a file of at most `maxBytes`, and once 128 MiB have been read. */
  text?: string;
}

/** Looks up many objects (an id, or `REVISION:PATH`) with one git process. A missing one is not in the map. */
export async function readObjects(
  repoPath: string,
  names: readonly string[],
  maxBytes = MAX_CONTENT_BYTES,
): Promise<Map<string, GitObject>> {
  const wanted = [...new Set(names)].filter((name) => !/[\r\n]/.test(name));
  const objects = new Map<string, GitObject>();
  if (wanted.length === 0) return objects;
  const consume = (stdout: Readable) =>
    readBatch(stdout, maxBytes, (index, object) => {
      objects.set(wanted[index] ?? '', object);
    });
  await streamGit(repoPath, ['cat-file', '--batch'], consume, { input: `${wanted.join('\n')}\n` });
  return objects;
}

async function readBatch(
  stdout: Readable,
  maxBytes: number,
  found: (index: number, object: GitObject) => void,
): Promise<void> {
  let index = 0;
  let room = MAX_TOTAL_BYTES;
  let pending: Buffer = Buffer.alloc(0);
  let body: { id: string; type: string; left: number; parts: Buffer[] | undefined } | undefined;
  for await (const chunk of stdout) {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length > 0) {
      if (!body) {
        const end = pending.indexOf('\n');
        if (end === -1) break;
        const [, id, type, size] = /^([0-9a-f]+) (\w+) (\d+)$/.exec(pending.toString('utf8', 0, end)) ?? [];
        pending = pending.subarray(end + 1);
        const isKept = type === 'blob' && Number(size) <= Math.min(room, maxBytes);
        if (isKept) room -= Number(size);
        // A line feed follows the content.
        if (id && type) body = { id, type, left: Number(size) + 1, parts: isKept ? [] : undefined };
        else index++;
        continue;
      }
      const part = pending.subarray(0, body.left);
      pending = pending.subarray(part.length);
      body.parts?.push(part);
      body.left -= part.length;
      if (body.left > 0) break;
      const text = body.parts && decodeText(Buffer.concat(body.parts).subarray(0, -1));
      found(index++, { id: body.id, type: body.type, text });
      body = undefined;
    }
  }
}
