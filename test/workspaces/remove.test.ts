import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { PROJECT, sandbox, writeFiles } from '../support/index.ts';

test.skipIf(process.platform === 'win32')('a workspace is removed with the read-only folders in it', async () => {
  const { root } = sandbox();
  const folder = join(root, 'check');
  writeFiles(folder, { 'cache/module/file': '' });
  for (const name of ['cache/module', 'cache']) chmodSync(join(folder, name), 0o555);
  // Permissions do not bind root, so root hands the files to another user and becomes that user.
  const isRoot = process.getuid() === 0;
  if (isRoot) await execa('chown', ['-R', '65534', root]);
  const script = `import { removeWorkspace } from './src/workspaces/workspace.ts';
    if (${isRoot}) process.setuid(65534);
    await removeWorkspace(process.argv[1]);`;
  await execa(process.execPath, ['--import=tsx', '--input-type=module', '-e', script, folder], { cwd: PROJECT });
  expect(existsSync(folder)).toBe(false);
});
