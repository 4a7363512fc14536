import { join } from 'node:path';
import { expect, test } from 'vitest';
import { migrateHome } from '../../src/system/migrate-home.ts';
import { refOf } from '../../src/system/own-refs.ts';
import { sandbox, writeFiles } from '../support/index.ts';

test("the ref of a task from a worktree that has since been removed is renamed too, and another home's is not", async () => {
  const box = sandbox();
  const repoPath = box.repo({ 'a.txt': 'a' });
  for (const id of ['task-1', 'task-2', 'task-foreign']) {
    box.git(repoPath, 'update-ref', `refs/dev-triangle/${id}`, 'HEAD');
  }
  const list = async () => [
    { kind: 'task', id: 'task-1', repoPath },
    { kind: 'task', id: 'task-2', repoPath: join(box.root, 'removed-worktree') },
  ];
  writeFiles(box.home, { 'jobs.json': {} });
  await migrateHome({ paths: box.runtime().paths, store: { list } });
  expect(box.git(repoPath, 'for-each-ref', '--format=%(refname)').split('\n').sort()).toEqual(
    [refOf('task-1'), refOf('task-2'), 'refs/dev-triangle/task-foreign', 'refs/heads/main'].sort(),
  );
});
