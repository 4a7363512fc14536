// `npm run bench [-- NAME...]` runs every NAME.bench.ts here. Each exports a function that returns rows.
// One that also exports `parts` is given those to run: all, or the one that NAME:PART names.
import { readdirSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';

/** It needs PostgreSQL and a quarter of an hour. */
const ONLY_BY_NAME = ['team'];

const wanted = process.argv.slice(2);
const names = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith('.bench.ts'))
  .map((file) => file.replace('.bench.ts', ''));
const benchmarks = [];
for (const word of wanted.length > 0 ? wanted : names.filter((name) => !ONLY_BY_NAME.includes(name))) {
  const [name, part] = word.split(':');
  const { default: benchmark, parts = {} } = names.includes(name) ? await import(`./${name}.bench.ts`) : {};
  if (!benchmark || (part && !parts[part])) {
    const choices = [...names, ...Object.keys(parts).map((each) => `${name}:${each}`)];
    console.error(`There is no benchmark ${word}. Choose from: ${choices.join(', ')}.`);
    process.exit(2);
  }
  benchmarks.push(() => benchmark(part ? [parts[part]] : Object.values(parts)));
}

const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(`${cpus().length} × ${cpus()[0].model}, ${memory}, ${process.platform}, Node ${process.version}\n`);
console.log('| Measure | Result | Target | |\n|---|---|---|---|');
for (const benchmark of benchmarks) {
  for (const row of await benchmark()) {
    console.log(`| ${row.name} | ${row.result} | ${row.target} | ${row.met ? row.target && 'met' : 'MISSED'} |`);
    if (!row.met) process.exitCode = 1;
  }
}
