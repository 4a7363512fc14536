import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { transition } from '../../../src/core/transition.ts';
import { moveBranch, settle } from '../../../src/tasks/land/move-branch.ts';
import { writeFiles } from '../../support/index.ts';
import { taskRecord } from '../../support/records.ts';

/** What the task's record would be changed to. */
const afterwards = (outcome) => outcome && (outcome.event ? transition(outcome.task, outcome.event) : {});

/** A repository on main, and a commit on top of it that `change` makes: files to write, or a function that stages. */
export function landingScene(box, files, change, name = 'repo') {
  const repoPath = box.repo(files, name);
  const git = (...args) => box.git(repoPath, ...args);
  const write = (more) => writeFiles(repoPath, more);
  const parent = git('rev-parse', 'HEAD');
  const commit = box.commit(repoPath, typeof change === 'function' ? (change({ git, write, repoPath }) ?? {}) : change);
  git('reset', '--quiet', '--hard', parent);
  const [task, move] = [taskRecord('task-1', { status: 'LANDING', repoPath, branch: 'main' }), { parent, commit }];
  return {
    ...move,
    task,
    repoPath,
    git,
    write,
    read: (file) => readFileSync(join(repoPath, file), 'utf8'),
    has: (file) => existsSync(join(repoPath, file)),
    status: () => git('status', '--porcelain'),
    land: (other = move) => moveBranch({ runtime: box.runtime() }, task, other).then(afterwards),
    settle: () => settle(task, move).then(afterwards),
    /** All that a refused landing must leave as it was. */
    state: () => ({ tip: git('rev-parse', 'main'), index: git('ls-files', '-sv'), files: filesIn(repoPath) }),
  };
}

export function filesIn(folder, prefix = '') {
  const found = {};
  for (const name of readdirSync(folder)) {
    if (name === '.git' && !prefix) continue;
    const [path, info] = [join(folder, name), lstatSync(join(folder, name))];
    if (info.isDirectory()) Object.assign(found, filesIn(path, `${prefix}${name}/`));
    else found[prefix + name] = info.isSymbolicLink() ? `-> ${readlinkSync(path)}` : readFileSync(path, 'utf8');
  }
  return found;
}
