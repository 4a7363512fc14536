import { readdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { narrowEnvironment } from '../src/system/environment.ts';
import { delegated, released } from '../test/support/tasks.ts';
import { atMost, inSandbox, medians, ratio, time } from './measure.ts';

const ROUNDS = 5;
/** With the start of npm and Mocha, this makes a suite of 5 s. */
const WAIT_MS = 4500;

const SUITE = `const { expect } = require('chai');
require('express');
it('adds', () => expect(require('../src/sum.js')(1, 2)).to.equal(3));
it('takes its time', (done) => void setTimeout(done, ${WAIT_MS}));
`;

/** Each task's change differs, so that no result can come from a cache. */
const WORKERS = {
  source: 'echo "// $DEV_TRIANGLE_HANDOFF" >> src/sum.js',
  tested: `id=$DEV_TRIANGLE_HANDOFF
echo 'module.exports = 1;' > src/$id.js
echo "it('has $id', () => require('chai').expect(require('../src/$id.js')).to.equal(1));" > test/$id.js`,
};

export default function installs() {
  const { HOME: _home, PATH: _path, ...network } = narrowEnvironment(process.env);
  return inSandbox(measure, { NPM_CONFIG_USERCONFIG: join(homedir(), '.npmrc'), ...network });
}

async function measure(box) {
  const providers = Object.entries(WORKERS).map(([name, line]) => [
    name,
    { kind: 'command', command: ['sh', '-c', line] },
  ]);
  box.profile({ worker: 'source', providers: Object.fromEntries(providers) });
  const pinned = (name) => [name, readFileSync(join(import.meta.dirname, 'installed-project', name))];
  const repo = box.repo({
    ...Object.fromEntries(['package.json', 'package-lock.json'].map(pinned)),
    '.gitignore': 'node_modules\n',
    'src/sum.js': 'module.exports = (a, b) => a + b;\n',
    'test/sum.js': SUITE,
  });
  const npm = (verb) => execa('npm', [verb], { cwd: repo, env: box.env, extendEnv: false });
  await npm('ci');
  const packages = Object.keys(
    JSON.parse(readFileSync(join(repo, 'node_modules/.package-lock.json'), 'utf8')).packages,
  ).length;

  const server = await box.connect();
  const jobs = [];
  const task = (worker) => async () => {
    let card;
    const elapsed = await time(async () => {
      card = await delegated(server, repo, { worker });
    });
    if (card.status !== 'VERIFIED') throw new Error(`The task is ${card.status}: ${card.detail}`);
    await released(box, card.id);
    await server.call('task_land', { jobId: card.id });
    await released(box, card.id);
    jobs.push(card.id);
    return elapsed;
  };
  await task('source')();
  await npm('test');
  const [suite, source, tested] = await medians(ROUNDS, () => time(() => npm('test')), task('source'), task('tested'));
  const against = `with ${packages} packages, against one warm run of the suite`;
  return [
    ratio(`A change to source alone, ${against}`, source, suite, 1.5),
    ratio(`A change that adds a test, ${against}`, tested, suite, 2.5),
    atMost(`Setup commands run in those ${2 * ROUNDS} tasks`, setupsRun(box, jobs.slice(1)), 0, ''),
  ];
}

/** From the logs, since the evidence tells only of one workspace of each task. */
function setupsRun(box, jobs) {
  const logs = jobs.flatMap((id) => {
    const folder = join(box.home, 'logs', id);
    return readdirSync(folder).flatMap((name) => (/-setup-\d+\.log$/.test(name) ? join(folder, name) : []));
  });
  if (logs.length < 2 * jobs.length) throw new Error('The logs of some setups are missing.');
  return logs.filter((path) => !readFileSync(path, 'utf8').startsWith('Not run.')).length;
}
