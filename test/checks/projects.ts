import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkChange } from '../../src/checks/check-change.ts';
import { commitEdits } from '../../src/checks/trees/changed-files.ts';
import { sandbox } from '../support/index.ts';

export const VERIFY = '.dev-triangle/verify.json';

export const verify = (commands, more = {}) => ({
  [VERIFY]: { schemaVersion: 1, suites: { default: { commands: [commands].flat() } }, ...more },
});

/** The interpreter itself, since a version manager's shim is slow and looks in the real HOME. */
export const PYTHON = spawnSync('python3', ['-c', 'import sys; print(sys.executable)'], {
  encoding: 'utf8',
}).stdout?.trim();
export const has = (program, ...args) => Boolean(program) && spawnSync(program, args).status === 0;

/** A repository at `base`, and a way to commit a change to it and check that. */
export function project(files, env = {}) {
  const box = sandbox(env);
  const repo = box.repo(files, 'a repo é');
  const base = readFileSync(join(repo, '.git/refs/heads/main'), 'utf8').trim();
  const check = (commit, more = {}) => {
    const tree = more.tree ?? box.git(repo, 'rev-parse', `${commit}^{tree}`);
    return checkChange(box.runtime(), { repoPath: repo, base, commit, tree, jobId: 'job', attempt: '1', ...more });
  };
  const logs = (jobId = 'job') => {
    const folder = join(box.home, 'logs', jobId);
    return existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.log')) : [];
  };
  return {
    box,
    repo,
    base,
    check,
    logs,
    /** Checks a commit on `base` with these files. A null deletes one. The working tree stays as it is. */
    async change(changes, more = {}) {
      const edits = Object.entries(changes).map(([path, content]) => {
        const text = typeof content === 'string' ? content : JSON.stringify(content);
        return { path, to: content === null ? undefined : { mode: '100644', text } };
      });
      const { commit, tree } = await commitEdits(repo, base, edits);
      return check(commit, { tree, ...more });
    },
    /** The kinds of suite run that were made, in alphabetical order. */
    runs: (jobId = 'job') =>
      logs(jobId)
        .filter((name) => name.endsWith('check-1.log'))
        .map((name) => name.replace(/-\d.*/, ''))
        .sort(),
  };
}
