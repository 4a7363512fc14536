import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findWork } from '../../src/workspaces/collect.ts';
import { hasSubmoduleWork } from '../../src/workspaces/submodules.ts';
import { createWorkspace } from '../../src/workspaces/workspace.ts';
import { fingerprint, renew, scene } from './support.ts';

const LOCAL = ['-c', 'protocol.file.allow=always'];

function withSubmodule() {
  const { box, repoPath, folder, sh } = scene();
  const library = box.repo({ file: 'file\n' }, 'library');
  box.git(repoPath, ...LOCAL, 'submodule', 'add', '--quiet', library, 'lib');
  return { box, repoPath, folder, sh, library, commit: box.commit(repoPath, {}) };
}

test('a submodule that the user has not fetched can be cloned inside, and edits to it are noticed', async () => {
  const { box, repoPath, folder, sh, library } = withSubmodule();
  const workspace = { repoPath, folder };
  box.git(repoPath, 'update-index', '--cacheinfo', `160000,${box.commit(library, { newer: '' })},lib`);
  box.git(repoPath, 'commit', '--quiet', '-m', 'Newer library');
  const commit = box.git(repoPath, 'rev-parse', 'HEAD');
  await createWorkspace({ ...workspace, commit });
  expect(await hasSubmoduleWork(workspace)).toBe(false);

  sh(`git ${LOCAL.join(' ')} submodule update --init`);
  await renew(workspace, commit);
  expect(sh('git status --short && ls lib').stdout).toBe('file\nnewer\n');
  expect(await hasSubmoduleWork(workspace)).toBe(false);
  sh('echo more >> lib/file');
  expect(await hasSubmoduleWork(workspace)).toBe(true);
});

test("a file written into a submodule's empty folder is noticed", async () => {
  const { box, repoPath, folder, sh, commit } = withSubmodule();
  box.git(repoPath, 'submodule', 'deinit', '--force', 'lib');
  await createWorkspace({ repoPath, folder, commit });
  sh('touch lib/new');
  expect(await hasSubmoduleWork({ repoPath, folder })).toBe(true);
});

test("the user's repository may itself be a submodule", async () => {
  const { box, repoPath, folder, sh, library } = withSubmodule();
  const workspace = { repoPath: join(repoPath, 'lib'), folder };
  const commit = box.git(library, 'rev-parse', 'HEAD');
  const outsideObjects = () => Object.entries(fingerprint(repoPath)).filter(([name]) => !name.includes('/objects/'));
  const before = outsideObjects();
  await createWorkspace({ ...workspace, commit, branch: 'main' });
  sh('echo more >> file; git stash; touch new');
  const { tree } = await findWork(workspace, commit, []);
  expect(box.git(workspace.repoPath, 'diff', '--name-only', commit, tree)).toBe('file\nnew');
  expect(outsideObjects()).toEqual(before);
});
