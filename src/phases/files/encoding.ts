import { decodeText } from '../../base/files.ts';

type Encode = (text: string) => Buffer | undefined;

const utf8 = (text: string) => Buffer.from(text);
const utf16le = (text: string) => Buffer.from(text, 'utf16le');
const utf16be = (text: string) => utf16le(text).swap16();

const ENCODINGS: Encode[] = [
  ...[utf8, utf16le, utf16be].flatMap((encode) => [encode, (text: string) => encode(`\ufeff${text}`)]),
  windows1252,
];

/** `text` in the encoding of `original`. Undefined when that cannot hold it, or when the original is damaged. */
export function encodeLike(original: Buffer | undefined, text: string): Buffer | undefined {
  if (!original) return utf8(text);
  const decoded = decodeText(original);
  return ENCODINGS.find((encode) => encode(decoded)?.equals(original))?.(text);
}

function windows1252(text: string): Buffer | undefined {
  const alphabet = new TextDecoder('windows-1252').decode(Uint8Array.from({ length: 256 }, (_, byte) => byte));
  const bytes = Array.from(text, (character) => alphabet.indexOf(character));
  return bytes.includes(-1) ? undefined : Buffer.from(bytes);
}
