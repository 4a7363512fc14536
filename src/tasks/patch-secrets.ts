import { createReadStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import type { SecretPlace } from '../../ledger/task.ts';
import { ifExists } from '../base/files.ts';
import { LineSplitter } from '../base/lines.ts';
import { registerSecrets } from '../base/redact.ts';
import { sha256 } from '../base/text.ts';
import { findValues } from '../system/secret-rules.ts';

const MAX_PLACES = 200;
const MAX_LINE_BYTES = 16 * 2 ** 20;

/**
 * Where a patch holds secrets that have no telling shape. Whoever shows it later may never have seen the variable or
 * the file that they came from. The places tell that process what to redact, and give nothing away in the ledger.
 */
export async function locateSecrets(patchPath: string): Promise<SecretPlace[] | undefined> {
  const secrets = new Set<string>();
  let path = '';
  const line = (text: string) => {
    path = /^(?:--- "?a|\+\+\+ "?b)\/(.*?)["\t]*$/.exec(text)?.[1] ?? path;
    for (const match of findValues(path, text.slice(1))) if (secrets.size < MAX_PLACES) secrets.add(match.text);
  };
  const lines = new LineSplitter(MAX_LINE_BYTES, { line, overlong: (head, tail) => line(`${head} ${tail}`) });
  for await (const chunk of createReadStream(patchPath)) lines.push(chunk);
  lines.flush();
  if (secrets.size === 0) return undefined;

  const patch = await readFile(patchPath);
  return [...secrets]
    .map((secret) => ({ offset: patch.indexOf(secret), bytes: Buffer.byteLength(secret), check: checkOf(secret) }))
    .filter(({ offset }) => offset !== -1);
}

/** From here on, this process redacts the secrets that `locateSecrets` found. */
export async function recallSecrets(patchPath: string, places: readonly SecretPlace[] = []): Promise<void> {
  for (const { offset, bytes, check } of places) {
    const read = await ifExists(buffer(createReadStream(patchPath, { start: offset, end: offset + bytes - 1 })));
    if (read && checkOf(read.toString()) === check) registerSecrets([read.toString()]);
  }
}

/** Enough of a hash to tell that the next round has replaced the patch, and too little to give the secret away. */
function checkOf(secret: string): string {
  return sha256(secret).slice(0, 4);
}
