import { createRequire } from 'node:module';
import { join } from 'node:path';

const require = createRequire(join(import.meta.dirname, 'width.js'));

/** ASCII and the marks that we print ourselves, all one column wide. */
const NARROW = /^[ -~·…─│●✓✗]*$/;

/** The columns that a text takes. The library's tables take a third of a command's time to load, so they wait. */
export function stringWidth(text: string): number {
  if (NARROW.test(text)) return text.length;
  const library: typeof import('string-width') = require('string-width');
  return library.default(text);
}
