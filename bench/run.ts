// `npm run bench [-- NAME...]` runs every NAME.bench.ts here. Each exports a function that returns rows.
import { readdirSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';

const wanted = process.argv.slice(2);
const names = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith('.bench.ts'))
  .map((file) => file.replace('.bench.ts', ''));
const unknown = wanted.filter((name) => !names.includes(name));
if (unknown.length > 0) {
  console.error(`There is no benchmark ${unknown.join(', ')}. Choose from: ${names.join(', ')}.`);
  process.exit(2);
}

const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(`${cpus().length} × ${cpus()[0].model}, ${memory}, ${process.platform}, Node ${process.version}\n`);
console.log('| Measure | Result | Target | |\n|---|---|---|---|');
for (const name of wanted.length > 0 ? wanted : names) {
  const { default: benchmark } = await import(`./${name}.bench.ts`);
  for (const row of await benchmark()) {
    console.log(`| ${row.name} | ${row.result} | ${row.target} | ${row.met ? 'met' : 'MISSED'} |`);
    if (!row.met) process.exitCode = 1;
  }
}
