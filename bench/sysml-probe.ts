// Times one step of sysml.bench.ts in a process that has run none of it before, and prints `{ms, mebibytes}`.
import { indexPaths } from '../src/sysml/indexer.ts';
import { link } from '../src/sysml/resolve/link.ts';
import { sourcesOf } from '../src/sysml/sources/load.ts';
import { readTree } from '../src/sysml/sources/tree.ts';
import { time } from './measure.ts';

const [step, path] = process.argv.slice(2);
const steps = {
  link: async () => link((await sourcesOf(await readTree(path), {})).files).unresolved.length,
  index: async () =>
    (await indexPaths(process.env, [path], { signal: new AbortController().signal, progress() {} })).unresolved,
};

const before = process.memoryUsage.rss();
const ms = await time(async () => {
  if ((await steps[step]()) > 0) throw new Error(`${path} has references that do not resolve`);
});
console.log(JSON.stringify({ ms, mebibytes: (process.resourceUsage().maxRSS * 1024 - before) / 2 ** 20 }));
