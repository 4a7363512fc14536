import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { prepareWorkFolder } from '../../src/checks/running/work-folder.ts';
import { findWork } from '../../src/workspaces/collect.ts';
import { createWorkspace } from '../../src/workspaces/workspace.ts';
import { writeFiles } from '../support/index.ts';
import { project, verify } from './projects.ts';

async function workFolder(files) {
  const made = project(files);
  const { box, repo, base } = made;
  const folder = join(box.root, 'work');
  await createWorkspace({ repoPath: repo, folder, commit: base });
  const prepare = () => prepareWorkFolder(box.runtime(), { repoPath: repo, base, folder, jobId: 'job' });
  return { ...made, folder, prepare };
}

test("what was copied or set up stays out of the worker's commit, and the worker's own files stay in", async () => {
  const setup = ['mkdir deps out; touch deps/a out/b; echo rewritten > lock; cat config/.env'];
  const { box, repo, base, folder, prepare, logs } = await workFolder({
    lock: 'locked',
    '.gitignore': 'deps',
    ...verify('true', { setup, copy: ['config/.env'] }),
  });
  writeFiles(repo, { 'config/.env': 'DB=copied-value-3\n' });
  const prepared = await prepare();
  expect(prepared).toEqual({ unchanged: ['config/.env', 'out/b', 'deps'] });
  expect(readFileSync(join(folder, 'config/.env'), 'utf8')).toBe('DB=copied-value-3\n');

  writeFiles(folder, { 'config/new.json': '{}', '.gitignore': '' });
  expect(await prepare()).toEqual(prepared);
  expect(logs().map((name) => readFileSync(join(box.home, 'logs/job', name), 'utf8'))).toEqual(['DB=[REDACTED]\n']);
  const { tree } = await findWork({ repoPath: repo, folder }, base, prepared.unchanged);
  expect(box.git(repo, 'diff', '--name-only', base, tree)).toBe('.gitignore\nconfig/new.json');
});

test('a failed setup is a problem, and is tried again without harm to work done since', async () => {
  const { box, folder, prepare } = await workFolder({
    a: 'old',
    ...verify('true', { setup: ['touch half; test -e ~/ready'] }),
  });
  expect(await prepare()).toEqual({ unchanged: ['half'], problem: expect.stringContaining('exited with 1') });
  writeFiles(folder, { a: 'new', b: '' });
  writeFiles(box.userHome, { ready: '' });
  expect(await prepare()).toEqual({ unchanged: ['half'] });
  expect(readFileSync(join(folder, 'a'), 'utf8')).toBe('new');
});
