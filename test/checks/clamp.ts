import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { verify } from './projects.ts';

/** A project with `clamp`, tested by node:test. */
export const RIGHT = 'exports.clamp = (value, low, high) => Math.min(Math.max(value, low), high);\n';
export const WRONG = 'exports.clamp = (value, low) => Math.max(value, low);\n';
export const TESTS = 'test/clamp.test.js';

export const testOf = (title, ...lines) =>
  `test('${title}', (t) => {\n${lines.map((line) => `  ${line}\n`).join('')}});\n`;
export const is = (value, wanted) => `assert.equal(code.clamp(${value}, 0, 10), ${wanted});`;
export const fileOf = (...tests) =>
  `const assert = require('node:assert');\nconst test = require('node:test');\nconst code = require('../src/clamp.js');\n\n${tests.join('\n')}`;

export const LOW = testOf('raises', is(-3, 0));
export const HIGH = testOf('lowers', is(15, 10));
export const RED = testOf('is red', "assert.fail('red all along');");
export const HALVES = testOf('halves', 'assert.equal(code.half(8), 4);');
export const withHalf = (value) => `${RIGHT}exports.half = (value) => ${value};\n`;

export const clampFiles = (tests = [LOW, HIGH], commands = 'node --test test/') => ({
  'src/clamp.js': RIGHT,
  [TESTS]: fileOf(...tests),
  ...verify(commands),
});

/** Fails when the next letter of the sandbox's `luck` is an F. */
export const WAVERS = testOf(
  'wavers',
  "const [fs, path] = [require('node:fs'), process.env.HOME + '/../luck'];",
  "const luck = fs.existsSync(path) ? fs.readFileSync(path, 'utf8') : '';",
  'if (luck) fs.writeFileSync(path, luck.slice(1));',
  "assert.notEqual(luck[0], 'F');",
);
export const setLuck = (box, letters) => writeFileSync(join(box.root, 'luck'), letters);

export const harmless = (note = '') => ({ 'src/clamp.js': `// Clamps.${note}\n${RIGHT}` });
