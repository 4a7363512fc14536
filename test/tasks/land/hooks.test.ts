import { chmodSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { writeFiles } from '../../support/index.ts';
import { delegated, GOOD_SUM, NODE_PROJECT, PASS, settled, suiteFile } from '../../support/tasks.ts';
import { sharedPlane } from '../shared-plane.ts';

const plane = sharedPlane();
const NO_TODO = 'if git diff --cached | grep "^+.*TODO"; then echo "no TODO, please"; exit 1; fi';
const WITH_TODO = `${GOOD_SUM}// TODO\n`;
const proposing = (message) => `## Summary\n\`\`\`commit\n${message}\n\`\`\`\nDone.`;

function writeScripts(repo, scripts) {
  for (const [path, text] of Object.entries(scripts)) {
    writeFiles(repo, { [path]: `#!/bin/sh\n${text}\n` });
    chmodSync(join(repo, path), 0o755);
  }
}

async function landed(server, jobId, args = {}) {
  await server.call('task_land', { jobId, ...args });
  return settled(server, jobId);
}

describe.skipIf(process.platform === 'win32')('commit hooks', () => {
  test('a refused change and a refused message go back to the worker, and what commit-msg adds stays a trailer', async () => {
    const { box, server, repo, worker } = plane({
      work: [
        { write: { 'sum.js': WITH_TODO }, report: proposing('Coerce the arguments') },
        { write: { 'sum.js': GOOD_SUM } },
        { report: proposing('SUM-1 Coerce the arguments\n\nThey go through Number.') },
      ],
    });
    writeScripts(repo, {
      '.git/hooks/pre-commit': NO_TODO,
      '.git/hooks/commit-msg': `grep -q ^SUM- "$1" || { echo "name a ticket"; exit 1; }; printf '\\nChange-Id: I1\\n' >> "$1"`,
    });
    const job = await delegated(server, repo, { goal: 'Make sum take strings\n\nFor Acme.', land: 'auto' });
    expect(job).toMatchObject({ status: 'LANDED' });
    expect(JSON.stringify(job)).not.toContain('changed nothing');
    expect(worker.runs()[1].prompt).toContain('no TODO, please');
    expect(worker.runs()[2].prompt).toContain('name a ticket');
    expect(box.git(repo, 'log', '-1', '--format=%B')).toMatch(
      /^SUM-1 Coerce the arguments\n\nThey go through Number\.\n\nChange-Id: I1\nDev-Triangle-Job: \S+\nDev-Triangle-Tree: \w+$/,
    );
    expect((await server.call('job_read', { jobId: job.id, part: 'log' })).text).toMatch(/pre-commit.*no TODO/s);
  });

  test.for([
    ['core.hooksPath', { '.githooks/pre-commit': NO_TODO }, {}, '.githooks'],
    ['a link', { 'tools/hook': NO_TODO }, {}],
    ['a script that it calls', { 'tools/lint': NO_TODO }, { '.git/hooks/pre-commit': 'sh tools/lint' }],
    ['a program that it calls', { 'tools/lint': NO_TODO }, { '.git/hooks/pre-commit': 'true && ./tools/lint' }],
    [
      "husky's layout",
      { '.husky/pre-commit': NO_TODO },
      { '.husky/_/pre-commit': 'sh -e "$(dirname "$(dirname "$0")")/pre-commit"' },
      '.husky/_',
    ],
  ])('a change cannot switch off a hook from %s', async ([what, tracked, local, hooksPath]) => {
    const off = Object.fromEntries(Object.keys(tracked).map((path) => [path, '#!/bin/sh\n']));
    const { box, server, repo } = plane({ work: [{ write: { 'sum.js': WITH_TODO, ...off } }] });
    writeScripts(repo, tracked);
    box.commit(repo, {});
    writeScripts(repo, local);
    if (what === 'a link') symlinkSync('../../tools/hook', join(repo, '.git/hooks/pre-commit'));
    if (hooksPath) box.git(repo, 'config', 'core.hooksPath', hooksPath);
    const job = await delegated(server, repo, { maxRepairs: 0, land: 'auto' });
    expect(job).toMatchObject({ status: 'NEEDS_REVIEW', reason: 'hook_refused' });
    expect(job.detail).toContain('no TODO, please');
  });

  test('what a hook rewrites is checked again, and nothing else that it leaves is committed', async () => {
    const suite = suiteFile(['node test/sum.test.js'], { setup: ['echo made > by-setup'] });
    const { box, server, repo } = plane({ files: { ...NODE_PROJECT, '.dev-triangle/verify.json': suite, other: '' } });
    const format = (line) => `test -f by-setup || exit 2; grep -q formatted sum.js && exit 0
      echo '${line} // formatted' >> sum.js; echo x > other; echo x > stray; echo x > staged; git add staged by-setup; exit 1`;
    const tip = box.git(repo, 'rev-parse', 'HEAD');

    writeScripts(repo, { '.git/hooks/pre-commit': format('throw 1;') });
    const broken = await delegated(server, repo, { maxRepairs: 0, land: 'auto' });
    expect(broken).toMatchObject({ status: 'NEEDS_REVIEW', reason: 'checks_failed' });
    expect(box.git(repo, 'rev-parse', 'HEAD')).toBe(tip);

    writeScripts(repo, { '.git/hooks/pre-commit': format('') });
    const job = await delegated(server, repo, { land: 'auto' });
    expect(job).toMatchObject({ status: 'LANDED', checks: { tree: box.git(repo, 'rev-parse', 'HEAD^{tree}') } });
    expect(box.git(repo, 'diff', '--name-only', tip).split('\n')).toEqual(['staged', 'sum.js']);
    expect(readFileSync(join(repo, 'sum.js'), 'utf8')).toContain('formatted');
    expect(existsSync(join(repo, 'stray'))).toBe(false);
  });

  test("in a batch each commit passes the hooks, which cannot reach the user's repository", async () => {
    const files = { a: 'fine', b: 'TODO', c: 'fine too' };
    const { box, server, repo } = plane({
      work: Object.entries(files).map(([name, text]) => ({ when: `Write ${name}`, write: { [name]: text } })),
    });
    const elsewhere = `cd '${dirname(repo)}' && touch '${basename(repo)}'/reached`;
    writeScripts(repo, { '.git/hooks/pre-commit': `git tag by-hook; (${elsewhere}); ${NO_TODO}` });
    const ready = Object.keys(files).map((name) => delegated(server, repo, { goal: `Write ${name}`, maxRepairs: 0 }));
    const cards = await Promise.all(ready);
    const { jobs } = await server.call('task_land', { jobIds: cards.map(({ id }) => id) });
    expect(jobs.map(({ status, reason }) => reason ?? status)).toEqual(['LANDED', 'hook_refused', 'LANDED']);
    expect(box.git(repo, 'tag')).toBe('');
    expect(existsSync(join(repo, 'reached'))).toBe(!cards[0].sandboxed);
  });

  test('a verdict does not cover a file that a hook adds, in a batch or alone', async () => {
    const work = ['a', 'b'].map((name) => ({ when: `Write ${name}`, write: { [name]: name } }));
    const { server, repo } = plane({ work, review: [PASS, PASS] });
    writeScripts(repo, { '.git/hooks/pre-commit': 'echo x > staged; git add staged' });
    const cards = await Promise.all(work.map(({ when }) => delegated(server, repo, { goal: when })));
    expect(cards.map(({ status }) => status)).toEqual(['VERIFIED', 'VERIFIED']);
    const { jobs } = await server.call('task_land', { jobIds: cards.map(({ id }) => id) });
    expect(jobs.map(({ reason }) => reason)).toEqual(['no_verdict', 'no_verdict']);
  });

  test('an accepted risk does not cover another of its kind that a hook adds', async () => {
    const token = (end) => `ghp_${'aB3dE5gH7j'.repeat(3)}K9mN1${end}`;
    const { server, repo } = plane({ work: [{ write: { 'sum.js': GOOD_SUM, 'key.txt': token('p') } }] });
    writeScripts(repo, { '.git/hooks/pre-commit': `echo '// ${token('q')}' >> sum.js` });
    const { id, risks } = await delegated(server, repo, { maxRepairs: 0 });
    expect(risks).toEqual(['secret_in_patch']);
    const job = await landed(server, id, { acceptRisks: risks });
    expect(job).toMatchObject({ status: 'NEEDS_REVIEW', reason: 'secret_in_patch' });
    expect(job.detail).toContain('sum.js');
  });

  test('a hook that fails after a failed setup is not for the worker', async () => {
    const suite = suiteFile(['node test/sum.test.js'], { setup: ['case "$PWD" in *hooks*) exit 1;; esac'] });
    const { server, repo, worker } = plane({ files: { ...NODE_PROJECT, '.dev-triangle/verify.json': suite } });
    writeScripts(repo, { '.git/hooks/pre-commit': 'exit 1' });
    const job = await delegated(server, repo, { land: 'auto' });
    expect(job).toMatchObject({ reason: 'hook_refused', detail: expect.stringContaining('could not be set up') });
    expect(worker.runs()).toHaveLength(1);
  });

  test('a second refusal of the same tree comes to the user, with the ways out', async () => {
    const { server, repo, worker } = plane({
      work: [{ write: { 'sum.js': GOOD_SUM } }, { report: proposing('Coerce') }],
    });
    writeScripts(repo, { '.git/hooks/commit-msg': 'grep -q ^Signed-off-by "$1"' });
    const job = await delegated(server, repo, { maxRepairs: 3, land: 'auto' });
    expect(job).toMatchObject({ status: 'NEEDS_REVIEW', reason: 'hook_refused' });
    expect(job.detail).toMatch(/land -m.*dev-triangle\.hooks false/);
    expect(worker.runs()).toHaveLength(2);
  });

  test('what no worker can mend comes to the user', async () => {
    const suites = { default: { commands: ['node test/sum.test.js'], timeoutSec: 8 } };
    const files = { ...NODE_PROJECT, '.dev-triangle/verify.json': JSON.stringify({ schemaVersion: 1, suites }) };
    const { box, server, repo, worker } = plane({ files });
    const { id } = await delegated(server, repo, { title: 'Take strings' });
    const troubleWith = async (hook, args) => {
      writeScripts(repo, { '.git/hooks/commit-msg': hook });
      const job = await landed(server, id, args);
      expect(job).toMatchObject({ status: 'NEEDS_REVIEW', reason: 'hook_refused' });
      return job.detail;
    };
    expect(await troubleWith('no-such-linter')).toContain('needs a program');
    expect(await troubleWith('sleep 600')).toContain('limit of 8 s');
    expect(await troubleWith('exit 1', { message: 'Mine' })).toContain('refused your message');
    expect(worker.runs()).toHaveLength(1);

    box.git(repo, 'config', 'dev-triangle.hooks', 'false');
    expect(await landed(server, id)).toMatchObject({ status: 'LANDED' });
    expect(box.git(repo, 'log', '-1', '--format=%s')).toBe('Take strings');
  });
});
