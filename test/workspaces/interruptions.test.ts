import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import which from 'which';
import { sandbox } from '../support/index.ts';
import { BAD_SUM, controlPlane, delegated, GOOD_SUM, NODE_PROJECT } from '../support/tasks.ts';

const GIT = which.sync('git');
const KILL = 'kill -9 $PPID; exit 1';
const COLLECT_GARBAGE = `env -i ${GIT} -C "$REPO" gc --quiet --prune=now`;

/** Two rounds, with work in each place that the first can leave it. `event` comes before the first git call to match. */
test.each([
  ['the supervisor is killed as it takes in a side branch', '*read-tree*--aggressive*', KILL],
  ['the supervisor is killed as it renews the folder', '*/parked\\ *ls-files*', KILL],
  ["the user's git gc prunes the work before a ref holds it", '*--numstat*', COLLECT_GARBAGE],
])('nothing is lost when %s', async (_name, call, event) => {
  const box = sandbox();
  const aside = 'git switch -qc side; git add note.txt; git commit -qm Note; git switch -q -';
  const { repo, server } = await controlPlane(box, {
    files: { ...NODE_PROJECT, '.gitignore': '*.local\n' },
    work: [
      { write: { 'sum.js': BAD_SUM, 'note.txt': '', 'new.txt': '', 'mine.local': '' }, shell: aside },
      { write: { 'sum.js': GOOD_SUM } },
    ],
  });
  const happened = join(box.root, 'happened');
  const script = `REPO=${repo}; case "$PWD $*" in ${call}) mkdir ${happened} 2> /dev/null && { ${event}; } ;; esac`;
  writeFileSync(join(box.bin, 'git'), `#!/bin/sh\n${script}\nexec ${GIT} "$@"\n`, { mode: 0o755 });

  const card = await delegated(server, repo);
  expect(existsSync(happened)).toBe(true);
  expect(card).toMatchObject({ status: 'VERIFIED', diff: { paths: ['new.txt', 'note.txt', 'sum.js'] } });
  expect(card.warnings).toContainEqual(expect.stringContaining('mine.local'));
});
