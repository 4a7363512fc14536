import { statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { patchOf } from '../../ledger/artifacts.ts';
import { patchBetween } from '../../src/tasks/change.ts';
import { sandbox, writeFiles } from '../support/index.ts';

test.skipIf(process.platform === 'win32')(
  'the first write makes a private home folder and a private file',
  async () => {
    const box = sandbox();
    await box.runtime().artifacts.write(patchOf('a'), 'x');
    const modes = [box.home, join(box.home, 'patches/a.patch')].map((path) => statSync(path).mode & 0o777);
    expect(modes).toEqual([0o700, 0o600]);
  },
);

test.skipIf(process.platform === 'win32')('a symlink is neither read, measured nor listed through', async () => {
  const box = sandbox();
  const { artifacts } = box.runtime();
  writeFiles(box.root, { 'mine/notes': 'Private' });
  const link = { kind: 'logs', key: 'link.log' };
  await artifacts.write({ kind: 'logs', key: 'other' }, '');
  symlinkSync(join(box.root, 'mine/notes'), artifacts.localPath(link));
  symlinkSync(join(box.root, 'mine'), join(box.home, 'logs/folder'));
  expect(await artifacts.read(link)).toBeUndefined();
  expect([(await artifacts.measure(link)).bytes, await artifacts.list('logs', 'folder')]).toEqual([0, []]);
});

test('a patch that git fails to make does not replace the stored one', async () => {
  const box = sandbox();
  const { artifacts } = box.runtime();
  await artifacts.write(patchOf('a'), 'Earlier');
  const patch = patchBetween(box.repo({ 'a.txt': 'a' }), 'HEAD', 'f'.repeat(40));
  await expect(artifacts.write(patchOf('a'), patch)).rejects.toMatchObject({ code: 'git_failed' });
  expect(String(await artifacts.read(patchOf('a')))).toBe('Earlier');
});
