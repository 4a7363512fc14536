import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { sha256 } from '../../src/base/text.ts';
import { findWork } from '../../src/workspaces/collect.ts';
import { parkWorkspace, renewParked, unparkWorkspace } from '../../src/workspaces/parking.ts';
import { createWorkspace } from '../../src/workspaces/workspace.ts';
import { sandbox } from '../support/index.ts';

const OURS = /^\.git\/(objects\/|refs\/dev-triangle-)/;

/** Every file of a repository and of its git directory, but for objects and our own refs. */
export function fingerprint(repo) {
  const files = readdirSync(repo, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(repo, join(entry.parentPath, entry.name)).replaceAll('\\', '/'))
    .filter((name) => !OURS.test(name));
  return Object.fromEntries(files.map((name) => [name, sha256(readFileSync(join(repo, name)))]));
}

/** What happens to a worker's folder between two rounds. */
export async function renew(workspace, commit) {
  await parkWorkspace(workspace.folder);
  await renewParked(workspace, { commit }, []);
  await unparkWorkspace(workspace.folder);
}

/** A repository whose main is one commit ahead of the branch `old`, and a way to work in a workspace of it. */
export function scene(files = {}) {
  const box = sandbox();
  const repoPath = box.repo({ a: 'a\n', b: 'b\n', ...files });
  box.git(repoPath, 'branch', 'old');
  const base = box.commit(repoPath, { later: 'later\n' });
  const folder = join(box.root, 'work');
  const sh = (script) => spawnSync('sh', ['-c', script], { cwd: folder, env: box.env, encoding: 'utf8' });
  const open = (from = repoPath) => createWorkspace({ repoPath: from, folder, commit: base, branch: 'main' });
  /** Gives the repository a remote, whose commit adds `theirs` to `old` and is held by `ref`. */
  function withRemote(ref) {
    const remote = join(box.root, 'remote');
    box.git(box.root, 'clone', '--quiet', '--branch', 'old', repoPath, remote);
    box.git(remote, 'switch', '--quiet', '--detach');
    box.git(remote, 'update-ref', ref, box.commit(remote, { theirs: '' }));
    box.git(repoPath, 'remote', 'add', 'origin', remote);
  }
  async function work(script, unchanged = []) {
    await open();
    sh(script);
    const found = await findWork({ repoPath, folder }, base, unchanged);
    return { ...found, edits: box.git(repoPath, 'diff', '--name-status', base, found.tree).replace(/\s+/g, ' ') };
  }
  return { box, repoPath, base, folder, sh, open, withRemote, work };
}
