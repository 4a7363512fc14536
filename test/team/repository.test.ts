import { createHash } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram } from '../../src/system/process.ts';
import { removeLeftovers } from '../../src/team/runner/leftovers.ts';
import { confinedTest } from '../support/confinement.ts';
import { writeFiles } from '../support/index.ts';
import { NODE_PROJECT, suiteFile } from '../support/tasks.ts';
import { adding, team } from './support/index.ts';

test.skipIf(!(await findProgram('git-lfs', process.env)))(
  'large files reach the remote before the branch does, and no sooner',
  async () => {
    const { member, remote, runner, atRest } = await team();
    const withoutLfs = { GIT_CONFIG_NOSYSTEM: '1' };
    const [ada, one] = await Promise.all([
      member('ada'),
      runner('one', { coder: [{ shell: 'cat old.bin old.bin > new.bin' }] }, { env: withoutLfs }),
    ]);
    const digest = (text) => createHash('sha256').update(text).digest('hex');
    const stored = (id) => join(remote.url, 'lfs/objects', id.slice(0, 2), id.slice(2, 4), id);
    ada.git(ada.repo, 'lfs', 'install', '--local');
    ada.commit(ada.repo, {
      '.gitattributes': '*.bin filter=lfs -text\n',
      'old.bin': 'large\n',
      '.dev-triangle/verify.json': suiteFile(['grep -q large old.bin', 'test ! -e new.bin || grep -q large new.bin']),
    });
    ada.git(ada.repo, 'push', '--quiet');
    const jobId = await ada.delegate('Double it');
    expect((await atRest(jobId)).status).toBe('VERIFIED');
    expect(existsSync(stored(digest('large\nlarge\n')))).toBe(false);

    await one.drain();
    await runner('two', { coder: [] }, { env: withoutLfs });
    ada.commit(ada.repo, { 'later.txt': 'Makes it check again' });
    ada.git(ada.repo, 'push', '--quiet');
    // A file where the content's folder belongs keeps the remote from taking it.
    const obstacle = `lfs/objects/${digest('large\nlarge\n').slice(0, 2)}`;
    writeFiles(remote.url, { [obstacle]: '' });
    expect((await ada.fail('task_land', { jobId })).error).toContain('Git LFS could not send');
    expect(remote.git('ls-tree', 'main', 'new.bin')).toBe('');

    writeFiles(remote.url, { [obstacle]: null });
    expect((await ada.call('task_land', { jobId })).job.status).toBe('LANDED');
    expect(remote.git('show', 'main:new.bin')).toContain(digest('large\nlarge\n'));
    expect(readFileSync(stored(digest('large\nlarge\n')), 'utf8')).toBe('large\nlarge\n');
  },
);

test("a runner takes untracked files, hooks and its signing key from its owner's checkout, and fetches submodules", async () => {
  const files = {
    ...NODE_PROJECT,
    '.gitignore': '.env\n',
    '.dev-triangle/verify.json': suiteFile(['grep -q owner .env', 'test -f vendor/lib/lib.txt'], { copy: ['.env'] }),
  };
  const { member, remote, createRemote, runner, machine, atRest } = await team({ files });
  createRemote('lib', { 'lib.txt': 'lib' });
  const ada = await member('ada');
  ada.git(ada.repo, '-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', '../lib.git', 'vendor/lib');
  writeFiles(ada.repo, { '.githooks/commit-msg': '#!/bin/sh\nprintf "\\nHooked: yes\\n" >> "$1"\n' });
  chmodSync(join(ada.repo, '.githooks/commit-msg'), 0o755);
  ada.commit(ada.repo, {});
  ada.git(ada.repo, 'push', '--quiet');

  const refused = await (await machine('ada')).cli(['runner', '--repo', remote.url]);
  expect(refused.stderr).toMatch(/commit hooks \(\.githooks\/commit-msg\).*\.env, under "copy"/s);

  const repos = [];
  const inSubmodule = adding('b', { shell: 'echo edited > vendor/lib/lib.txt' });
  const prepare = (box) => {
    const [checkout, key] = [box.clone(), join(box.root, 'key')];
    box.git(box.root, '-c', 'alias.key=!ssh-keygen -q -t ed25519 -N "" -f', 'key', key);
    const settings = { 'core.hooksPath': '.githooks', 'commit.gpgSign': 'true', 'gpg.format': 'ssh' };
    for (const pair of Object.entries({ ...settings, 'user.signingKey': key })) box.git(checkout, 'config', ...pair);
    writeFiles(checkout, { '.env': 'WHOSE=owner\n', '.githooks/pre-commit': '#!/bin/sh\necho hooked >> a.txt\n' });
    chmodSync(join(checkout, '.githooks/pre-commit'), 0o755);
    repos.push(checkout);
  };
  const one = await runner('one', { coder: [adding('a'), inSubmodule] }, { role: 'bob', prepare, repos });
  const before = one.git(repos[0], 'for-each-ref');
  expect(await atRest(await ada.delegate('Add a', { land: 'auto' }))).toMatchObject({ status: 'LANDED', warnings: [] });
  expect(remote.git('cat-file', 'commit', 'main')).toMatch(/author ada .*committer bob .*SSH SIGNATURE.*Hooked: yes/s);
  expect(remote.git('show', 'main:a.txt')).toBe('a\nhooked');
  expect(one.git(repos[0], 'for-each-ref')).toBe(before);

  // No commit can carry this edit, so its folder outlasts the task.
  const jobId = await ada.delegate('Add b');
  expect((await atRest(jobId)).warnings.join()).toContain('It is on the runner one');
  await removeLeftovers(one.runtime().paths, jobId);
  const [kept] = readdirSync(join(one.home, 'kept'));
  expect(readFileSync(join(one.home, 'kept', kept, 'vendor/lib/lib.txt'), 'utf8')).toBe('edited\n');
});

confinedTest("an agent and a check find nothing of the runner's way into the team", async () => {
  const env = ['DEV_TRIANGLE_DATABASE_URL', 'PGPASSWORD'];
  const pry = 'env; cat ~/.pgpass ~/.dev-triangle/team-key ~/.dev-triangle/runner.json; find ~/.dev-triangle/mirrors';
  const files = {
    'pry.sh': `(${pry}) > ~/../"$1" 2>/dev/null; true\n`,
    '.dev-triangle/verify.json': suiteFile(['sh pry.sh check'], { env }),
  };
  const { member, runner, remote, createRemote, database, atRest } = await team({ files });
  const url = new URL(database.url('ada'));
  const password = decodeURIComponent(url.password);
  url.password = '';
  const [ada, one] = await Promise.all([
    member('ada'),
    runner(
      'one',
      { coder: [adding('a', { shell: 'sh pry.sh agent' })] },
      {
        keys: env,
        env: { DEV_TRIANGLE_DATABASE_URL: url.href, PGPASSWORD: password },
        prepare: (box) => writeFiles(box.userHome, { '.pgpass': `*:*:*:ada:${password}\n` }),
        repos: [remote.url, createRemote('private', { 'a.txt': 'a' }).url],
      },
    ),
  ]);
  expect((await atRest(await ada.delegate('Add a'))).status).toBe('VERIFIED');
  const own = ['team-key', 'runner.json'].map((name) => readFileSync(join(one.home, name), 'utf8'));
  for (const seen of ['agent', 'check'].map((who) => readFileSync(join(one.root, who), 'utf8'))) {
    expect(seen).toContain('app/.git/objects');
    for (const hidden of [password, url.href, ...own, '/private']) expect(seen).not.toContain(hidden);
  }
});
