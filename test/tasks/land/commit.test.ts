import { join } from 'node:path';
import { expect, test } from 'vitest';
import { landingCommit } from '../../../src/tasks/land/commit.ts';
import { sandbox, writeFiles } from '../../support/index.ts';
import { taskRecord } from '../../support/records.ts';

const SIGNER = `process.stdin.resume();
  console.error('\\n[GNUPG:] SIG_CREATED D');
  console.log('-----BEGIN PGP SIGNATURE-----\\nsigned\\n-----END PGP SIGNATURE-----');`;

test('the commit is signed for a user who signs, and is never made unsigned instead', async () => {
  const box = sandbox();
  const repoPath = box.repo({ 'a.txt': 'a' });
  const tree = box.git(repoPath, 'rev-parse', 'HEAD^{tree}');
  const commitWith = (signer) => {
    writeFiles(box.root, { 'gpg.cjs': signer });
    const program = box.install('gpg', join(box.root, 'gpg.cjs'));
    const settings = { 'commit.gpgSign': 'true', 'gpg.format': 'openpgp', 'gpg.program': program };
    const identity = { 'user.name': 'Test', 'user.email': 'test@example.com' };
    for (const setting of Object.entries({ ...settings, ...identity })) box.git(repoPath, 'config', ...setting);
    return landingCommit(
      taskRecord('task-1', { repoPath }),
      { tree, message: 'Sign' },
      { parent: 'HEAD', checkedTree: tree },
    );
  };
  expect(box.git(repoPath, 'cat-file', 'commit', await commitWith(SIGNER))).toContain('gpgsig');
  await expect(commitWith('process.exitCode = 2')).rejects.toThrow(/sign/);
});
