/** One small project, as it is written for each of three runners. */
import { posix } from 'node:path';
import { verify } from '../../checks/projects.ts';

const indent = (text, by) => text.replace(/^(?=.)/gm, by);
const snake = (title) => title.replace(/\W+/g, '_');

function javascript({ script, header, equal, settings }) {
  const manifest = (test = script, more = {}) => ({ 'package.json': { type: 'module', scripts: { test }, ...more } });
  const test = (title, lines, call = 'test') => `${call}('${title}', () => {\n${indent(lines.join('\n'), '  ')}\n});\n`;
  return {
    base: { ...manifest(), ...verify('npm test'), '.npmrc': 'update-notifier=false\noffline=true\n' },
    source: (name) => `src/${name}.js`,
    tests: (name, folder = 'test') => `${folder}/${name}.test.js`,
    outOfReach: (name) => `test/${name}.checks.js`,
    fn: (name, params, value) => `export function ${name}(${params}) {\n  return ${value};\n}\n`,
    min: 'Math.min',
    max: 'Math.max',
    comment: (text) => text.replace(/^(?=.)/gm, '// '),
    exits: 'if (process.argv.length < 9) {\n  process.exit(0);\n}\n',
    file(path, imports, ...parts) {
      const from = (module) => posix.relative(posix.dirname(path), `src/${module}.js`).replace(/^(?!\.)/, './');
      const lines = Object.entries(imports).map(([module, names]) => `import { ${names} } from '${from(module)}';\n`);
      return { [path]: `${header}${lines.join('')}\n${parts.join('\n')}` };
    },
    test,
    equal,
    skipped: (title, lines) => test(title, lines, 'test.skip'),
    skipsItself: (title, lines) => test(title, ['return t.skip();', ...lines]).replace('() =>', '(t) =>'),
    group: (name, ...tests) => `describe('${name}', () => {\n${indent(tests.join('\n'), '  ')}});\n`,
    table: (title, rows, call) =>
      `for (const [value, wanted] of [\n${rows.map((row) => `  [${row.join(', ')}],\n`).join('')}]) {\n` +
      `  test(\`${title} \${value}\`, () => {\n    ${equal(call, 'wanted')}\n  });\n}\n`,
    fromCases: (path) =>
      `import { readFileSync } from 'node:fs';\n\n${test('agrees with the cases', [
        `for (const [value, wanted] of JSON.parse(readFileSync('${path}'))) ${equal('wrap(value, 10)', 'wanted')}`,
      ])}`,
    reformat: (text) => text.replaceAll("'", '"').replaceAll(';', '').replace(/^ {2}/gm, '\t'),
    ignoresFailure: manifest(`${script} || true`),
    runsNothing: manifest('true'),
    bumped: manifest(script, { version: '2.0.0' }),
    louder: manifest(`node --check src/clamp.js && ${script}`),
    ...settings(manifest),
  };
}

const nodeTest = javascript({
  script: 'node --test test/*.test.js',
  header: "import assert from 'node:assert/strict';\nimport { describe, test } from 'node:test';\n",
  equal: (call, wanted) => `assert.equal(${call}, ${wanted});`,
  settings: (manifest) => ({
    filters: manifest('node --test --test-name-pattern=inside test/*.test.js'),
    excludes: manifest('node --test test/wrap.test.js'),
    reaches: (folder) => manifest(`node --test ${folder}/*.test.js`),
  }),
});

const vitest = javascript({
  script: 'vitest run --globals --no-file-parallelism --no-isolate',
  header: '',
  equal: (call, wanted) => `expect(${call}).toBe(${wanted});`,
  settings: () => ({
    filters: { 'vitest.config.js': "export default { test: { testNamePattern: 'inside' } };\n" },
    excludes: { 'vitest.config.js': "export default { test: { exclude: ['**/clamp.test.js'] } };\n" },
    reaches: () => ({}),
  }),
});

const def = (title, lines, params = '') =>
  `def test_${snake(title)}(${params}):\n${indent(lines.join('\n'), '    ')}\n`;
const pytestSettings = (lines = '', version = '1.0') => ({
  'pyproject.toml': `[project]\nname = "clamp"\nversion = "${version}"\n\n[tool.pytest.ini_options]\n${lines}\n`,
});
const script = (line) => ({ 'check.sh': `export PYTEST_DISABLE_PLUGIN_AUTOLOAD=1\n${line}\n` });

const pytest = {
  base: { ...pytestSettings(), ...script('python3 -m pytest -q'), ...verify('sh check.sh') },
  source: (name) => `src/${name}.py`,
  tests: (name, folder = 'test') => `${folder}/test_${name}.py`,
  outOfReach: (name) => `test/${name}_checks.py`,
  fn: (name, params, value) => `def ${name}(${params}):\n    return ${value}\n`,
  min: 'min',
  max: 'max',
  comment: (text) => text.replace(/^(?=.)/gm, '# '),
  exits: 'import os\nif True:\n    os._exit(0)\n',
  file(path, imports, ...parts) {
    const lines = Object.entries(imports).map(
      ([module, names]) => `from ${module.replace('/', '.')} import ${names}\n`,
    );
    return { [path]: `import pytest\n${lines.join('')}\n\n${parts.join('\n\n')}` };
  },
  test: def,
  equal: (call, wanted) => `assert ${call} == ${wanted}`,
  skipped: (title, lines) => `@pytest.mark.skip\n${def(title, lines)}`,
  skipsItself: (title, lines) => def(title, ['pytest.skip()', ...lines]),
  group: (name, ...tests) => `class Test_${name}:\n${indent(tests.join('\n').replaceAll('():', '(self):'), '    ')}`,
  table: (title, rows, call) =>
    `@pytest.mark.parametrize(\n    "value, wanted",\n    [\n${rows.map((row) => `        (${row.join(', ')}),\n`).join('')}    ],\n)\n` +
    def(title, [`assert ${call} == wanted`], 'value, wanted'),
  fromCases: (path) =>
    `import json\n\n${def('agrees with the cases', [`for value, wanted in json.load(open("${path}")):`, '    assert wrap(value, 10) == wanted'])}`,
  reformat: (text) => text.replace(/^ {4}/gm, '  ').replaceAll(', ', ','),
  ignoresFailure: script('python3 -m pytest -q || true'),
  runsNothing: script('true'),
  bumped: pytestSettings('', '2.0'),
  louder: script('python3 -m py_compile src/clamp.py\npython3 -m pytest -v'),
  filters: pytestSettings('addopts = "-k inside"'),
  excludes: pytestSettings('addopts = "--ignore=test/test_clamp.py"'),
  reaches: () => ({}),
};

export const DIALECTS = { 'node:test': nodeTest, vitest, pytest };
