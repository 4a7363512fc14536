import { TriangleError } from '../../base/errors.ts';

const BOM = '\ufeff';

const utf16be = (text: string) => Buffer.from(text, 'utf16le').swap16();
const ENCODINGS: ((text: string) => Buffer | undefined)[] = [
  (text) => Buffer.from(text),
  (text) => Buffer.from(BOM + text),
  (text) => Buffer.from(BOM + text, 'utf16le'),
  (text) => Buffer.from(text, 'utf16le'),
  (text) => utf16be(BOM + text),
  utf16be,
  windows1252,
];

/** `edited`, encoded as `original` was to give `bytes`, so that every byte outside the edits stays. */
export function encodeAlike(path: string, bytes: Buffer, original: string, edited: string): Buffer {
  const encoded = ENCODINGS.find((encode) => encode(original)?.equals(bytes))?.(edited);
  if (encoded) return encoded;
  throw new TriangleError('cannot_rename', `The encoding of ${path} cannot keep this edit. Save the file as UTF-8.`);
}

function windows1252(text: string): Buffer | undefined {
  const alphabet = new TextDecoder('windows-1252').decode(Uint8Array.from({ length: 256 }, (_, byte) => byte));
  const bytes = Array.from(text, (character) => alphabet.indexOf(character));
  return bytes.includes(-1) ? undefined : Buffer.from(bytes);
}
