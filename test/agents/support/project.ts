import { readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ifExists } from '../../../src/base/files.ts';

export const sumOf = (expression: string) => `module.exports = (a, b) => ${expression};\n`;

/** A project whose one test fails until sum.js adds. */
export const BROKEN_PROJECT = {
  'sum.js': sumOf('a - b'),
  'sum.test.js': "require('node:assert').equal(require('./sum.js')(2, 3), 5, 'two and three make five');\n",
  '.dev-triangle/verify.json': { schemaVersion: 1, suites: { default: { commands: ['node sum.test.js'] } } },
};

/** The content of every file below a folder. A supervisor may still be clearing up its temporary ones. */
export async function allTextIn(folder: string): Promise<string> {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const texts = await Promise.all(files.map((file) => ifExists(readFile(join(file.parentPath, file.name), 'utf8'))));
  return texts.join('\n');
}
