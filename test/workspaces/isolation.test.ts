import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROJECT, until, writeFiles } from '../support/index.ts';
import { BAD_SUM, delegated, GOOD_SUM, NODE_PROJECT, released, settled, suiteFile } from '../support/tasks.ts';
import { sharedPlane } from '../tasks/shared-plane.ts';
import { fingerprint } from './support.ts';

// The sandbox is off, so that it is the workspace alone that keeps the repository safe.
const plane = sharedPlane();
const start = (options) => plane({ ...options, profile: { sandbox: false } });

const FIX = `echo '${GOOD_SUM.trim()}' > sum.js`;

test("a worker's stash and settings are its own", async () => {
  const shell = 'git stash; node test/sum.test.js; git stash pop; git config user.name Bot; git tag mine';
  const { box, repo, server } = start({ work: [{ write: { 'new.txt': 'new' }, shell }] });
  writeFiles(repo, { 'sum.js': '// my draft\n' });
  box.git(repo, 'stash');
  const before = fingerprint(repo);
  const card = await delegated(server, repo);
  expect(card).toMatchObject({ status: 'VERIFIED', diff: { paths: ['new.txt'] } });
  expect(fingerprint(repo)).toEqual(before);
  await server.call('task_land', { jobId: card.id });
  expect(box.git(repo, 'log', '-1', '--format=%an')).toBe('Test');
});

test("an install script cannot repoint the user's hooks", async () => {
  const scripts = {
    prepare: 'git config core.hooksPath "$PWD/.husky"',
    test: 'git config core.hooksPath | grep husky',
  };
  const { repo, server } = start({ files: { 'package.json': { scripts } } });
  const before = fingerprint(repo);
  const { job } = await server.call('task_verify', { repoPath: repo, verifier: 'none' });
  expect((await settled(server, job.id)).status).toBe('VERIFIED');
  expect(fingerprint(repo)).toEqual(before);
});

test("a worker that commits to main, and pushes it, moves no branch of the user's", async () => {
  const shell = 'git checkout -q main; git commit -qam Broken; git push origin main; true';
  const { box, repo, server } = start({ work: [{ write: { 'sum.js': BAD_SUM }, shell }] });
  box.git(repo, 'clone', '--quiet', '--bare', '.', `${repo}.git`);
  box.git(repo, 'remote', 'add', 'origin', `${repo}.git`);
  box.git(repo, 'switch', '--quiet', '--create', 'other');
  const tip = box.git(repo, 'rev-parse', 'main');
  expect((await delegated(server, repo, { maxRepairs: 0 })).reason).toBe('checks_failed');
  expect([repo, `${repo}.git`].map((each) => box.git(each, 'rev-parse', 'main'))).toEqual([tip, tip]);
});

test("work on an older branch lands as its own edit, and keeps the user's later commits", async () => {
  const { box, repo, server } = start({ work: [{ shell: `git checkout -q old; ${FIX}; git commit -qam Fix` }] });
  box.git(repo, 'branch', 'old');
  box.commit(repo, { 'later.txt': 'later' });
  const card = await delegated(server, repo);
  expect(card).toMatchObject({ status: 'VERIFIED', diff: { paths: ['sum.js'] } });
  expect(card.warnings).toEqual([expect.stringContaining('only its own edits')]);
});

test('where that edit clashes with the later commits, the task stops and says why', async () => {
  const { box, repo, server } = start({ work: [{ shell: `git checkout -q HEAD~1; ${FIX}` }, { shell: FIX }] });
  box.commit(repo, { 'sum.js': 'module.exports = (a, b) => b + a;\n' });
  const card = await delegated(server, repo);
  expect(card).toMatchObject({ reason: 'conflict', detail: expect.stringMatching(/older commit.*sum\.js/) });
  await server.call('task_reply', { jobId: card.id });
  expect((await settled(server, card.id)).status).toBe('VERIFIED');
});

test('work on a side branch is found, and a repair goes on from it', async () => {
  const aside = 'git checkout -qb side; git add -A; git commit -qm Try; git checkout -q -';
  const { box, repo, server } = start({
    work: [{ write: { 'sum.js': BAD_SUM, 'note.txt': 'note' }, shell: aside }, { shell: `test -f note.txt && ${FIX}` }],
  });
  const card = await delegated(server, repo);
  expect(card).toMatchObject({ status: 'VERIFIED', rounds: 2, diff: { paths: ['note.txt', 'sum.js'] } });
  expect(card.warnings).toEqual([expect.stringContaining('the branch side')]);
  expect(box.git(repo, 'branch', '--format=%(refname:short)')).toBe('main');
});

test('a try that the worker put aside for another is kept as a patch', async () => {
  const { repo, server } = start({ work: [{ write: { 'sum.js': BAD_SUM }, shell: `git stash -q; ${FIX}` }] });
  const card = await delegated(server, repo);
  expect(card.status).toBe('VERIFIED');
  const [, path] = /stash@\{0\}.* kept as (.*)\.$/.exec(card.warnings[0]);
  expect(readFileSync(path, 'utf8')).toContain(`+${BAD_SUM}`);
});

test('a new file that git ignores is kept and named, until the worker adds it', async () => {
  const write = { 'sum.js': GOOD_SUM, 'src/lib/util.js': 'util', 'node_modules/a/a.js': '', 'dist/out.js': '' };
  const { box, repo, server, worker } = start({
    files: { ...NODE_PROJECT, '.gitignore': 'lib/\nnode_modules\ndist\n' },
    work: [{ write }, { shell: 'git add --force src/lib/util.js' }],
  });
  const card = await delegated(server, repo);
  const [, kept] = /git ignores: src\/lib\/util\.js\. Kept in (.*)\.$/.exec(card.warnings[0]);
  expect((await box.cli(['show', card.id])).stdout).toContain('src/lib/util.js');
  await released(box, card.id);
  await box.cli(['gc', '--older-than', '0', '--yes']);
  expect(readFileSync(join(kept, 'src/lib/util.js'), 'utf8')).toBe('util');

  await server.call('task_reply', { jobId: card.id, message: 'That file belongs in the change.' });
  const again = await settled(server, card.id);
  expect(worker.runs()[1].prompt).toContain('- src/lib/util.js');
  expect(again.diff.paths).toEqual(['src/lib/util.js', 'sum.js']);
  expect(again.warnings).toBeUndefined();
});

test("a check does not find a file by the path of the worker's folder", async () => {
  const shell = `mkdir lib; cp sum.js lib; echo "module.exports = require('$PWD/lib/sum.js');" > sum.js`;
  const { repo, server } = start({ files: { ...NODE_PROJECT, '.gitignore': 'lib/\n' }, work: [{ shell }] });
  expect((await delegated(server, repo, { maxRepairs: 0 })).reason).toBe('checks_failed');
});

test("the user's git gc breaks neither a running task nor kept work", async () => {
  const check = suiteFile(['git cat-file -e HEAD^:later.txt']);
  const { box, repo, server, worker } = start({ work: [{ write: { 'sum.js': GOOD_SUM }, hold: 'gc' }] });
  box.commit(repo, { 'later.txt': 'later', '.dev-triangle/verify.json': check });
  const collectGarbage = () => {
    box.git(repo, 'reflog', 'expire', '--expire=now', '--all');
    box.git(repo, 'gc', '--quiet', '--prune=now');
  };
  const { job } = await server.call('task_delegate', { goal: 'Fix it', repoPath: repo });
  await until(() => worker.runs().length > 0);
  box.git(repo, 'reset', '--quiet', '--hard', 'HEAD~1');
  collectGarbage();
  worker.release('gc');
  const card = await settled(server, job.id);
  expect(card.status).toBe('VERIFIED');
  collectGarbage();
  expect(box.git(repo, 'show', `${card.ref}:sum.js`)).toBe(GOOD_SUM.trim());
});

test('git push --mirror sends nothing that a task keeps', async () => {
  const { box, repo, server } = start({ work: [{ write: { 'token.txt': `ghp_${'a1B2'.repeat(9)}` } }] });
  const flagged = await delegated(server, repo);
  await server.call('job_cancel', { jobId: flagged.id });
  writeFiles(repo, { 'passwords.txt': 'mine' });
  const { job } = await server.call('task_verify', { repoPath: repo, verifier: 'none' });
  const kept = [flagged, await settled(server, job.id)].map(({ ref }) => box.git(repo, 'rev-parse', ref));

  const mirror = `${repo}.git`;
  box.git(repo, 'init', '--quiet', '--bare', mirror);
  box.git(repo, 'push', '--quiet', '--mirror', mirror);
  expect(box.git(mirror, 'for-each-ref', '--format=%(refname)')).toBe('refs/heads/main');
  for (const commit of kept) expect(() => box.git(mirror, 'cat-file', '-e', commit)).toThrow();
});

test("the card gives git's own figures, in which a rename is one file", async () => {
  const lines = (name) => Array.from({ length: 50 }, (_, index) => `${name} ${index}\n`).join('');
  const { box, repo, server } = start({
    files: { ...NODE_PROJECT, 'a.txt': lines('a'), 'b\tb.txt': lines('b') },
    work: [{ write: { 'a.txt': null, 'b\tb.txt': null, 'c.txt': `${lines('a')}more\n`, '2\t1\td.txt': lines('b') } }],
  });
  const { diff, ref } = await delegated(server, repo);
  expect(box.git(repo, 'diff', '--shortstat', 'main', ref)).toBe(' 2 files changed, 1 insertion(+)');
  expect(diff).toMatchObject({ files: 2, insertions: 1, deletions: 0 });
});

test("no program is run on the word of a worker's git directory", async () => {
  const { box, repo, server } = start({ work: [{ write: { 'sum.js': GOOD_SUM }, shell: 'sh ./configure' }] });
  const library = box.repo({ 'lib.js': '' }, 'library');
  box.git(repo, '-c', 'protocol.file.allow=always', 'submodule', 'add', '--quiet', library, 'lib');
  const trace = `${repo}.ran`;
  const configure = `git commit -qam Work; git stash list
    for folder in . lib; do
      git -C $folder config core.fsmonitor 'touch ${trace}; false'
      git -C $folder config filter.all.clean 'touch ${trace}; cat'
      echo '* filter=all' > $folder/.git/info/attributes
    done
    touch lib/lib.js`;
  box.commit(repo, { configure });
  const card = await delegated(server, repo);
  await released(box, card.id);
  expect(card).toMatchObject({ status: 'VERIFIED', diff: { paths: ['sum.js'] } });
  expect(existsSync(trace)).toBe(false);
});

const hasProgram = (name) => {
  try {
    return Boolean(execFileSync(name, ['version'], { stdio: 'pipe' }));
  } catch {
    return false;
  }
};

const FILTERS = {
  'git-crypt': { attributes: 'filter=git-crypt diff=git-crypt', install: ['crypt', 'init'], stored: 'GITCRYPT' },
  'git-lfs': { attributes: 'filter=lfs diff=lfs -text', install: ['lfs', 'install', '--local'], stored: 'oid sha256' },
};

for (const [program, { attributes, install, stored }] of Object.entries(FILTERS)) {
  test.skipIf(!hasProgram(program))(`files that ${program} filters are plain inside, and stored filtered`, async () => {
    const isClean = 'touch data.bin; test -z "$(git status --porcelain)"';
    const shell = `set -e; ${isClean}; rm data.bin; git checkout -q data.bin; grep old data.bin; echo new >> data.bin`;
    const { box, repo, server } = plane({
      files: { '.dev-triangle/verify.json': suiteFile([isClean, 'grep old data.bin', 'grep new data.bin']) },
      work: [{ shell }],
    });
    box.git(repo, ...install);
    box.commit(repo, { '.gitattributes': `*.bin ${attributes}\n`, 'data.bin': 'old\n' });
    const card = await delegated(server, repo);
    expect(card).toMatchObject({ status: 'VERIFIED', diff: { paths: ['data.bin'] } });
    box.commit(repo, { 'later.txt': '' });
    await server.call('task_land', { jobId: card.id });
    expect(readFileSync(join(repo, 'data.bin'), 'utf8')).toBe('old\nnew\n');
    expect(box.git(repo, 'cat-file', 'blob', 'HEAD:data.bin')).toContain(stored);
    expect(box.git(repo, 'status', '--porcelain')).toBe('');
  });
}

test.skipIf(!hasProgram('git-lfs'))("Git LFS keeps a side branch's file, and installs its hooks nowhere", async () => {
  const shell = 'git switch -qc side; echo new > new.bin; git add -A; git commit -qm Work; git switch -q main';
  const { box, repo, server } = start({
    files: { '.dev-triangle/verify.json': suiteFile(['grep new new.bin']) },
    work: [{ shell }],
  });
  box.git(repo, 'lfs', 'install', '--local', '--skip-repo');
  box.commit(repo, { '.gitattributes': '*.bin filter=lfs -text\n', 'old.bin': 'old\n' });
  const hooks = join(repo, '.git/hooks');
  rmSync(hooks, { recursive: true, force: true });
  // So that even `git status` has to put it through the filter.
  utimesSync(join(repo, 'old.bin'), 0, 0);
  const card = await delegated(server, repo);
  // Where /dev/null is a relative path, as on Windows, hooks that are sent there end up in the change.
  expect(card).toMatchObject({ status: 'VERIFIED', diff: { paths: ['new.bin'] } });
  expect(existsSync(hooks)).toBe(false);
});

test("git's hooks are never sent to a device's name, which on Windows is a folder in the working tree", () => {
  const sources = readdirSync(join(PROJECT, 'src'), { recursive: true, encoding: 'utf8' }).filter((name) =>
    name.endsWith('.ts'),
  );
  const toDevice = /hookspath.*(dev\/null|devNull|\bNUL\b)/i;
  expect(sources.filter((name) => toDevice.test(readFileSync(join(PROJECT, 'src', name), 'utf8')))).toEqual([]);
});

test('a rebase that the worker left at a conflict is not verified', async () => {
  const commit = (text) => `echo ${text} > notes.txt; git add -A; git commit -qm ${text}`;
  const shell = `${FIX}; git commit -qam Fix; git switch -qc x; ${commit('one')}; git switch -q main; ${commit('two')}; git rebase x; true`;
  const { repo, server } = start({ work: [{ shell }] });
  expect(await delegated(server, repo)).toMatchObject({
    reason: 'conflict',
    detail: expect.stringContaining('notes.txt'),
  });
});
