export const sumOf = (expression: string) => `module.exports = (a, b) => ${expression};\n`;

/** A project whose one test fails until sum.js adds. */
export const BROKEN_PROJECT = {
  'sum.js': sumOf('a - b'),
  'sum.test.js': "require('node:assert').equal(require('./sum.js')(2, 3), 5, 'two and three make five');\n",
  '.dev-triangle/verify.json': { schemaVersion: 1, suites: { default: { commands: ['node sum.test.js'] } } },
};
