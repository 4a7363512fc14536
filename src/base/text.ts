import { createHash } from 'node:crypto';
import { stripVTControlCharacters } from 'node:util';

export { plural } from './plural.ts';

/** At most `max` characters from the start, with an ellipsis where it was cut. */
export function clip(text: string, max: number): string {
  return text.length <= max ? text : `${text.slice(0, max - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** At most `max` characters from the end. */
export function tail(text: string, max: number): string {
  return text.length <= max ? text : `…${text.slice(1 - max).replace(/^[\udc00-\udfff]/, '')}`;
}

export function listPaths(paths: readonly string[]): string {
  return clip(paths.slice(0, 8).join(', '), 600) + (paths.length > 8 ? ` and ${paths.length - 8} more` : '');
}

/** Without escape sequences, control characters or direction overrides. Line feeds and tabs stay. */
export function printable(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r\n?|[\u2028\u2029]/g, '\n')
    .replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, '');
}

export function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, ' ').trim();
}

/** Lower-case ASCII words joined by dashes, safe as part of a file name everywhere. May be empty. */
export function slug(text: string, max = 48): string {
  const words =
    text
      .normalize('NFKD')
      .toLowerCase()
      .replace(/\p{M}/gu, '')
      .match(/[a-z0-9]+/g) ?? [];
  return words.join('-').slice(0, max).replace(/-$/, '');
}

export function sha256(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex');
}

export function formatBytes(bytes: number): string {
  const [size, unit] = bytes >= 2 ** 20 ? [bytes / 2 ** 20, 'MiB'] : [bytes / 2 ** 10, 'KiB'];
  return `${Number(size.toFixed(1))} ${unit}`;
}
