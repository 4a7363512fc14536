import { isUtf8 } from 'node:buffer';
import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { windows1252fromString } from '@exodus/bytes/single-byte.js';

const ENCODERS = {
  'utf-8': (text: string) => Buffer.from(text),
  'utf-16le': (text: string) => Buffer.from(text, 'utf16le'),
  'utf-16be': (text: string) => Buffer.from(text, 'utf16le').swap16(),
  'windows-1252': (text: string) => Buffer.from(windows1252fromString(text)),
};

/** The one that a byte order mark names; else UTF-8 if it is valid; else what Windows saves as "ANSI". */
function encodingOf(bytes: Uint8Array): keyof typeof ENCODERS {
  return getBOMEncoding(bytes) ?? (isUtf8(bytes) ? 'utf-8' : 'windows-1252');
}

/** Drops the byte order mark, and keeps line ends. Node's own decoder misreads € and curly quotes in Windows-1252. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes, encodingOf(bytes));
}

/**
 * `text` in the encoding of `original`, with its byte order mark, so that an edit changes no other byte.
 * Undefined when that encoding cannot hold the text, or when the original is damaged.
 */
export function encodeLike(original: Buffer | undefined, text: string): Buffer | undefined {
  if (!original) return Buffer.from(text);
  const encode = ENCODERS[encodingOf(original)];
  const mark = getBOMEncoding(original) ? '\ufeff' : '';
  try {
    return encode(mark + decodeText(original)).equals(original) ? encode(mark + text) : undefined;
  } catch {
    return undefined;
  }
}
