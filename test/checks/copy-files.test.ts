import { expect, test } from 'vitest';
import { findCopies } from '../../src/checks/running/copy-files.ts';
import { sandbox, writeFiles } from '../support/index.ts';

test('a pattern finds untracked files, ignored or not, outside installed packages and other repositories', async () => {
  const box = sandbox();
  const repo = box.repo({ '.gitignore': '.env\nnode_modules', '.env.example': '' });
  const wanted = ['.env', '.env.local', 'app/[id]/a.pem', 'certs-dev/a/b', 'web/.env'];
  const others = ['web/node_modules/a/.env', 'inner/.env', 'app/i/a.pem', 'notes.txt'];
  writeFiles(repo, Object.fromEntries([...wanted, ...others].map((path) => [path, ''])));
  box.git(repo, 'init', 'inner');

  const { files, problem } = await findCopies(repo, ['.env', '**/.env*', 'certs-*', 'app/[id]/*.{pem,key}', 'none/*']);
  expect([files.sort(), problem]).toEqual([wanted, undefined]);
  expect((await findCopies(repo, ['web/node_modules/*/.env'])).files).toEqual(['web/node_modules/a/.env']);
});
