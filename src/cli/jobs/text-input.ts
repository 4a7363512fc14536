import { decodeText } from '../../base/encoding.ts';
import { TriangleError } from '../../base/errors.ts';
import { readText, readUpTo } from '../../base/files.ts';
import { userPath } from '../../base/home.ts';
import { formatBytes } from '../../base/text.ts';

const MAX_BYTES = 2 ** 20;

/** A goal or a message: typed, in a file, or on stdin where either is `-`. Each line keeps its place. */
export async function textInput(typed: string | undefined, file: string | undefined): Promise<string | undefined> {
  if (typed !== undefined && file !== undefined) {
    throw new TriangleError('invalid_arguments', 'Give the text or --from-file, not both.');
  }
  if ((typed ?? file) === '-') return withLineFeeds(await readStdin());
  if (file === undefined) return typed;
  const text = await readText(userPath(file), MAX_BYTES);
  if (text === undefined) throw new TriangleError('not_found', `There is no file at ${file}. Check --from-file.`);
  return withLineFeeds(text);
}

function withLineFeeds(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}

async function readStdin(): Promise<string> {
  const bytes = await readUpTo(process.stdin, MAX_BYTES);
  if (bytes) return decodeText(bytes);
  throw new TriangleError('too_large', `The input is over the limit of ${formatBytes(MAX_BYTES)}. Make it shorter.`);
}
