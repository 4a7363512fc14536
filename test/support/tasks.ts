import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ifExists } from '../../src/base/files.ts';
import { untilReleased } from '../../src/scheduler/stop.ts';
import { outsidePid } from '../fakes/process-note.mjs';
import { PROJECT } from './sandbox.ts';

export const GOOD_SUM = 'module.exports = (a, b) => Number(a) + Number(b);\n';
export const BAD_SUM = 'module.exports = (a, b) => a - b;\n';
export const PASS = { report: 'verdict: pass\n\n## Summary\nIt does what was asked.' };

export function suiteFile(commands, more = {}) {
  return JSON.stringify({ schemaVersion: 1, suites: { default: { commands } }, ...more });
}

/** A small Node project whose suite passes. */
export const NODE_PROJECT = {
  'sum.js': 'module.exports = (a, b) => a + b;\n',
  'test/sum.test.js': "require('node:assert').equal(require('../sum.js')(1, 2), 3, 'one and two make three');\n",
  '.dev-triangle/verify.json': suiteFile(['node test/sum.test.js']),
};

/** A scripted agent (test/fakes/agent.mjs) as a `command` provider. */
export function scriptedAgent(box, name, turns, env = []) {
  const script = join(box.root, `${name}.json`);
  writeFileSync(script, JSON.stringify(turns));
  const record = `${script}.runs`;
  return {
    provider: { kind: 'command', command: [process.execPath, join(PROJECT, 'test/fakes/agent.mjs'), script], env },
    runs: () =>
      existsSync(record)
        ? readFileSync(record, 'utf8')
            .split('\n')
            .slice(0, -1)
            .map((line) => JSON.parse(line))
            .map((run) => ({ ...run, pid: outsidePid(run, box.userHome) }))
        : [],
    release: (hold) => writeFileSync(`${script}.${hold}`, ''),
  };
}

/** A repository, and a profile with a scripted worker and, if it is given turns, a scripted verifier. */
export function taskSetup(
  box,
  { work = [{ write: { 'sum.js': GOOD_SUM } }], review, files = NODE_PROJECT, name, keys, profile } = {},
) {
  const worker = scriptedAgent(box, 'worker', work, keys);
  const verifier = scriptedAgent(box, 'verifier', review ?? []);
  const providers = { scripted: worker.provider, reviewer: verifier.provider };
  box.profile({ worker: 'scripted', verifier: review ? 'reviewer' : 'none', providers, ...profile });
  return { repo: box.repo(files, name), worker, verifier };
}

/** Waits through the server until the job needs a decision or is over, and returns its card. */
export async function settled(server, jobId) {
  return (await server.call('job_wait', { jobIds: [jobId] })).jobs[0];
}

export async function delegated(server, repoPath, args = {}) {
  const { job } = await server.call('task_delegate', { goal: 'Make sum take strings', repoPath, ...args });
  return settled(server, job.id);
}

/** Waits until the job's supervisor has tidied up and let go, and returns the record. */
export function released(box, jobId) {
  return untilReleased(box.runtime(), jobId, 90);
}

/** The content of every file in the home folder, once no supervisor is left to add or remove one. */
export async function storedText(box) {
  for (const { id } of await box.runtime().store.running()) await released(box, id);
  return textBelow(box.home);
}

/** The write that released a job may not yet have removed its lock and its drafts. */
async function textBelow(folder) {
  const texts = ((await ifExists(readdir(folder, { withFileTypes: true }))) ?? []).map((entry) => {
    const path = join(folder, entry.name);
    return entry.isDirectory() ? textBelow(path) : entry.isFile() && ifExists(readFile(path, 'utf8'));
  });
  return (await Promise.all(texts)).filter(Boolean).join('\n');
}

/** A sandbox with `taskSetup` and a connected control plane. */
export async function controlPlane(box, options) {
  return { box, ...taskSetup(box, options), server: await box.connect() };
}
