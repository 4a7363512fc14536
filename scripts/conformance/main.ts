// `npm run conformance -- DIR [--verbose]` compares the built program with the OMG reference implementation.
// docs/sysml.md describes what DIR holds.
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { createSandbox } from '../../test/support/sandbox.ts';
import { compare, judge } from './compare.ts';

const WORKSPACES = {
  library: 'models/sysml.library',
  examples: 'models/sysml/src/examples',
  training: 'models/sysml/src/training',
  kerml: 'models/kerml/src',
};

const { values, positionals } = parseArgs({ allowPositionals: true, options: { verbose: { type: 'boolean' } } });
const corpus = resolve(process.env.INIT_CWD ?? '.', positionals[0] ?? '.');
if (positionals.length !== 1 || !existsSync(join(corpus, 'oracle'))) {
  console.error('Usage: npm run conformance -- DIR [--verbose], where DIR has the folders models, cases and oracle.');
  process.exit(2);
}

const box = createSandbox({ SYSML_LIBRARY_PATH: join(corpus, WORKSPACES.library) });
try {
  const workspaces = [];
  for (const [name, folder] of Object.entries(WORKSPACES)) {
    workspaces.push({ name, ...(await check(join(corpus, folder), readOracle(name, 'models'))) });
  }
  const cases = [];
  for (const file of readOracle('cases', 'cases'))
    cases.push({ name: file.source, ...(await check(file.path, [file])) });
  report(workspaces, cases);
} finally {
  await box.dispose();
}

function readOracle(name, folder) {
  const lines = readFileSync(join(corpus, 'oracle', `${name}.jsonl`), 'utf8')
    .trim()
    .split('\n');
  return lines
    .map((line) => JSON.parse(line))
    .map((file) => ({ ...file, path: realpathSync(join(corpus, folder, file.source)) }));
}

async function check(root, oracle) {
  const { diagnostics } = await run('analyze', root, '--json');
  return compare(oracle, await run('export', root), diagnostics);
}

async function run(...args) {
  const { exitCode, stdout, stderr } = await box.cli(['sysml', ...args]);
  if (exitCode !== 0) throw new Error(`dev-triangle sysml ${args.join(' ')} failed: ${stderr}`);
  return JSON.parse(stdout);
}

function report(workspaces, cases) {
  console.log(
    '| Workspace | Files parsed | Declared elements | Edges | Wrong edges | Unresolved |\n|---|---|---|---|---|---|',
  );
  for (const { name, files, declared, edges, ourEdges, unresolved } of [...workspaces, ...cases]) {
    const share = ({ total, misses }) => `${total - misses.length} of ${total}`;
    console.log(
      `| ${name} | ${share(files)} | ${share(declared)} | ${share(edges)} | ${ourEdges.misses.length} | ${unresolved} |`,
    );
  }
  console.log('\n| Measure | Result | Target | |\n|---|---|---|---|');
  const rows = judge(workspaces, cases);
  for (const { name, result, target, met } of rows)
    console.log(`| ${name} | ${result} | ${target} | ${met ? 'met' : 'MISSED'} |`);
  if (rows.some(({ met }) => !met)) process.exitCode = 1;

  for (const result of values.verbose || process.exitCode ? [...workspaces, ...cases] : []) {
    const titles = {
      files: 'syntax error',
      declared: 'missing element',
      edges: 'missing edge',
      ourEdges: 'wrong edge',
    };
    for (const [key, title] of Object.entries(titles)) {
      for (const miss of result[key].misses.slice(0, 20)) console.log(`${result.name}: ${title}: ${miss}`);
    }
  }
}
