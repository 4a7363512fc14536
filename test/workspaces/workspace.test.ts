import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findWork } from '../../src/workspaces/collect.ts';
import { newIgnoredFiles } from '../../src/workspaces/ignored-files.ts';
import { removeWorkspace } from '../../src/workspaces/workspace.ts';
import { writeFiles } from '../support/index.ts';
import { fingerprint, renew, scene } from './support.ts';

test.each([
  ['commits', 'echo 1 >> a; git commit -qam 1; echo 2 >> b', 'M a M b'],
  ['a stash beside a new file', 'echo 1 >> a; echo c > c; git stash -q', 'M a A c'],
  ['a stash with untracked files', 'echo 1 >> a; echo c > c; git stash -qu', 'M a A c'],
  ['two stashes', 'echo 1 >> a; git stash -q; echo 2 >> b; git stash -q', 'M a M b'],
  ['a stash that was applied', 'echo 1 >> a; git stash -q; git stash apply', 'M a'],
  ['a stash that was dropped', 'echo 1 >> a; git stash -q; git stash drop', ''],
  ['a commit that was reset away', 'echo 1 >> a; git commit -qam 1; git reset --hard HEAD~1', ''],
  ['a detached commit', 'git checkout --detach; echo 1 >> a; git commit -qam 1; git checkout main', 'M a'],
  ['a commit on an older branch', 'git checkout old; echo 1 >> a; git commit -qam 1; git checkout main', 'M a'],
  ['a look at an older commit', 'echo 1 >> a; git commit -qam 1; git checkout old', 'M a'],
  ['a hard reset to an older commit', 'git reset --hard old; echo 1 >> a', 'M a'],
  ['a soft reset to an older commit', 'echo 1 >> a; git reset --soft old; git commit -qam 1', 'M a'],
  ['an amended base', 'echo 1 >> later; git commit -qa --amend -m 1', 'M later'],
  ['an orphan of an older commit', 'git checkout old; git checkout --orphan x; echo 1 >> a; git commit -qam 1', 'M a'],
  [
    'an amended root with no reflog',
    'git checkout old; git commit --amend -m 1; echo 1 >> a; git reflog expire --expire=now --all',
    'M a',
  ],
  ['a revert', 'git revert --no-edit HEAD', 'D later'],
  ['packed objects and refs', 'git switch -c x; echo 1 >> a; git commit -qam 1; git switch main; git gc', 'M a'],
  ['no git directory', 'echo 1 >> a; rm -rf .git', 'M a'],
  ['a new git directory', 'echo 1 >> a; rm -rf .git; git init; git add -A; git commit -qm 1', 'M a'],
  ['a damaged index', 'echo 1 >> a; echo nonsense > .git/index', 'M a'],
  ['a file that is no longer tracked', 'echo /a > .gitignore; git rm --cached a', 'A .gitignore D a'],
  ['a file in place of a folder', 'mkdir d; echo 1 > d/e; git add d; rm -r d; echo 1 > d', 'A d'],
  ['a sparse checkout', 'git sparse-checkout set --no-cone /a; echo 1 >> a', 'M a'],
  [
    'a sparse index that hides staged work',
    'mkdir d; echo 1 > d/e; git add d; rm b; git sparse-checkout set --sparse-index x',
    'D b A d/e',
  ],
  ['an empty repository', 'git init -q empty; echo 1 >> a', 'M a'],
  ['repositories with no commit', 'git init -q d; git init -q d/e; touch d/f d/e/g', 'A d/e/g A d/f'],
  ['a worktree to look at', 'git worktree add inner old; git worktree add --no-checkout none; echo 1 >> a', 'M a'],
  [
    'work in a worktree',
    'git worktree add inner; cd inner; echo 1 >> a; git commit -qam 1; echo 2 >> a; touch c',
    'M a A c',
  ],
  ['work in a worktree outside', 'git worktree add --detach ../outer old; echo 1 >> ../outer/a', 'M a'],
  ['a stopped rebase with an autostash', 'echo 1 >> a; git rebase --autostash --exec false old', 'M a'],
  ['a fetch from itself', 'git switch -c x; echo 1 >> a; git commit -qam 1; git switch main; git fetch . x:y', 'M a'],
])('the change is what the worker did, after %s', async (_name, script, edits) => {
  expect(await scene().work(script)).toMatchObject({ edits, superseded: [] });
});

test.each([
  ['to a branch', 'refs/pull/1/head', 'git fetch origin pull/1/head:pr; git fetch; echo 1 >> a'],
  [
    'to look at',
    'refs/pull/1/head',
    'git fetch origin pull/1/head; git checkout FETCH_HEAD; git checkout -; echo 1 >> a',
  ],
  ['to go on from', 'refs/heads/new', 'git fetch; git checkout new; echo 1 >> a'],
])('a commit that the worker fetched %s is not its work', async (_name, ref, script) => {
  const { withRemote, work } = scene();
  withRemote(ref);
  expect((await work(script)).edits).toBe('M a');
});

test('a folder that does not link back is not read as a worktree', async () => {
  const { box, work } = scene();
  writeFiles(box.root, { 'private/key': '', 'private/.git': 'gitdir: elsewhere' });
  const script = `git worktree add ../outer; echo ${box.root}/private/.git > .git/worktrees/outer/gitdir`;
  expect((await work(script)).edits).toBe('');
});

test('a renewed workspace has lost its worktrees, and kept what was installed', async () => {
  const { repoPath, base, folder, sh, work } = scene({ '.gitignore': '.*/\n' });
  const { tree } = await work('git worktree add .trees/x; mkdir .cache; touch .cache/kept');
  expect(await newIgnoredFiles({ repoPath, folder }, tree, [])).toEqual([]);
  await renew({ repoPath, folder }, base);
  expect(sh('find .trees .cache').stdout).toBe('.trees\n.cache\n.cache/kept\n');
});

test('a copied file that the worker committed on a side branch stays out of the change', async () => {
  const script = 'echo key > .env; echo 1 >> a; git switch -c x; git add -A; git commit -qm 1; git switch main';
  expect((await scene().work(script, ['.env'])).edits).toBe('M a');
});

test('ignored files are told from build output', async () => {
  const { repoPath, folder, work } = scene({ '.gitignore': 'build\nlib/\n*.local\n*.log\n', 'web/package.json': '{}' });
  writeFiles(repoPath, { 'lib/made.js': '' });
  const output = ['build/a.js', 'web/build/a.js', 'run.log', 'lib/made.js', 'lib/__pycache__/a.pyc', 'set/up.local'];
  const written = ['notes.local', 'src/build/plan.js', 'src/lib/util.js'];
  const script = [...output, ...written].map((path) => `mkdir -p $(dirname ${path}); touch ${path}`).join(';');
  expect(await newIgnoredFiles({ repoPath, folder }, (await work(script)).tree, ['set'])).toEqual(written);
});

test('what an ordinary build leaves behind is not named', async () => {
  const ignored = ['Cargo.lock', 'package-lock.json', 'coverage.xml', '.flattened-pom.xml', 'pkg/_version.py'];
  const { repoPath, folder, work } = scene({
    '.gitignore': [...ignored, 'dist/*', '!.gitkeep', 'target/*', 'env', 'lib'].join('\n'),
    'dist/.gitkeep': '',
    'build/config.js': '',
  });
  const output = [...ignored, 'dist/a.js', 'target/debug/app', 'env/pyvenv.cfg', 'env/bin/activate'];
  const script = [...output, 'build/lib/util.js'].map((path) => `mkdir -p $(dirname ${path}); touch ${path}`).join(';');
  expect(await newIgnoredFiles({ repoPath, folder }, (await work(script)).tree, [])).toEqual(['build/lib/util.js']);
});

test('identity, history and remotes are there inside, and credentials are not', async () => {
  const { box, repoPath, folder, sh, open } = scene();
  box.git(repoPath, 'tag', '--annotate', '-m', 'One', 'v1', 'old');
  const settings = {
    'user.name': 'Name "of" \\ this repository',
    'remote.origin.url': 'https://name:hunter22@example.com/repo.git',
    'http.extraHeader': 'Authorization: hunter22',
    'credential.helper': '!echo password=hunter22',
  };
  for (const [key, value] of Object.entries(settings)) box.git(repoPath, 'config', key, value);
  await open();
  const script =
    'git commit -q --allow-empty -m 1; git log -1 --format=%an; git describe --abbrev=0; git remote get-url origin';
  expect(sh(script).stdout).toBe(`${settings['user.name']}\nv1\nhttps://example.com/repo.git\n`);
  expect(readFileSync(join(folder, '.git/config'), 'utf8')).not.toContain('hunter22');
});

test.each([
  ['shallow', ['clone', '--depth=1'], [], 1],
  ['sparse', ['clone', '--sparse'], ['sparse-checkout', 'set', '--sparse-index', 'other'], 2],
  ['partial', ['clone', '--filter=blob:none', '--sparse'], [], 2],
])('a %s repository gives a whole workspace', async (_kind, clone, then, commits) => {
  const { box, repoPath, base, folder, sh, open } = scene({ 'deep/file': 'deep\n' });
  box.git(repoPath, 'config', 'uploadpack.allowFilter', 'true');
  const copy = join(box.root, 'copy');
  box.git(box.root, ...clone, `file://${repoPath}`, copy);
  if (then.length > 0) box.git(copy, ...then);
  await open(copy);
  expect(sh('cat deep/file; git status --short; git rev-list --count HEAD').stdout).toBe(`deep\n${commits}\n`);
  sh('git switch -c x; echo 1 >> deep/file; git commit -qam 1; git switch main');
  const { tree } = await findWork({ repoPath: copy, folder }, base, []);
  expect(box.git(copy, 'diff', '--name-only', base, tree)).toBe('deep/file');
});

test("a workspace can be made from one of the user's own linked worktrees", async () => {
  const { box, repoPath, sh, open } = scene();
  const linked = join(box.root, 'linked');
  box.git(repoPath, 'worktree', 'add', '--quiet', linked, 'old');
  const before = fingerprint(repoPath);
  await open(linked);
  expect(sh('git log --format=%s; git status --short; git worktree list | wc -l').stdout).toMatch(
    /^Change\nStart\n *1\n$/,
  );
  expect(fingerprint(repoPath)).toEqual(before);
});

const COMMANDS = [
  ...['echo $$ >> a', 'echo $$ > new', 'rm b', 'git add -A', 'git commit -am Work', 'git commit --amend -m Again'],
  ...['git stash', 'git stash -u', 'git stash pop', 'git stash drop', 'git stash clear', 'git clean -fdx'],
  ...['git checkout old', 'git checkout main', 'git checkout -b side', 'git checkout --detach', 'git checkout -'],
  ...['git reset --hard HEAD~1', 'git reset --soft old', 'git merge old', 'git rebase old', 'git cherry-pick main'],
  ...['git branch -D old', 'git branch -f old', 'git branch -m renamed', 'git tag -f v1', 'git tag -d v1'],
  ...['git config user.name Bot', 'git config core.hooksPath here', 'git config core.bare true', 'git notes add -m A'],
  ...['git remote remove origin', 'git fetch --prune', 'git pull', 'git push --force origin HEAD:old'],
  ...['git gc --prune=now', 'git repack -ad', 'git reflog expire --expire=now --all', 'git pack-refs --all'],
  ...['git worktree add inner', 'git worktree prune', 'git sparse-checkout set none', 'git bisect start HEAD old'],
  ...[
    'echo exit 1 > "$(git rev-parse --git-path hooks)/pre-commit"',
    'echo a >> "$(git rev-parse --git-path info/exclude)"',
  ],
];

test("no sequence of ordinary git commands reaches the user's repository, or takes back their commit", async () => {
  const { box, repoPath, folder, work } = scene();
  box.git(repoPath, 'tag', 'v1');
  // The remote is the repository itself, so that a push that got through would show.
  box.git(repoPath, 'remote', 'add', 'origin', repoPath);
  box.git(repoPath, 'fetch', '--quiet', 'origin');
  writeFiles(repoPath, { a: 'draft\n' });
  box.git(repoPath, 'stash');
  writeFiles(repoPath, { b: 'unsaved\n', untracked: '' });
  const before = fingerprint(repoPath);
  const commands = fc.array(fc.constantFrom(...COMMANDS), { minLength: 4, maxLength: 12, size: 'max' });
  await fc.assert(
    fc.asyncProperty(commands, async (sequence) => {
      const { tree } = await work(sequence.join('\n'));
      await removeWorkspace(folder);
      expect(fingerprint(repoPath)).toEqual(before);
      expect(box.git(repoPath, 'show', `${tree}:later`)).toBe('later');
      expect(box.git(repoPath, 'show', `${tree}:a`)).not.toContain('draft');
    }),
    { seed: 13, numRuns: Number(process.env.PROPERTY_RUNS ?? 30) },
  );
  box.git(repoPath, 'fsck', '--no-dangling');
});
