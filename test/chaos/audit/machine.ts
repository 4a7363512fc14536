import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { USER_FILES } from '../project.ts';
import { namesIn } from './scene.ts';

export function* userFilesIntact({ repo, witness, git }) {
  for (const [name, content] of Object.entries(USER_FILES)) {
    const path = join(repo, name);
    if (!existsSync(path) || readFileSync(path, 'utf8') !== content) yield `${name} is not as the user left it`;
  }
  // Also shows a checkout that did not follow its branch, and an index that lost what was staged.
  const status = git('status', '--porcelain');
  if (status !== witness.status) yield `git status was ${JSON.stringify(witness.status)}, is ${JSON.stringify(status)}`;
}

export function* nothingLeft({ home, repo, processes }) {
  for (const { pid, command } of processes) yield `the process ${pid}: ${command.slice(0, 120)}`;
  for (const folder of [home, join(repo, '.git')]) {
    for (const name of namesIn(folder, { recursive: true })) if (name.endsWith('.lock')) yield `the lock ${name}`;
  }
  for (const folder of [join(home, 'worktrees'), join(home, 'spool'), join(repo, '.git/worktrees')]) {
    for (const name of namesIn(folder)) yield join(folder, name);
  }
}
