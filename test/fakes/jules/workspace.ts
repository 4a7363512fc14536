import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeFiles } from '../../support/sandbox.ts';

/** A session's own clone of a branch, or an empty folder when there is no source. */
export function openWorkspace(bare, branch) {
  const folder = mkdtempSync(join(tmpdir(), 'jules-emulator-'));
  const env = { PATH: process.env.PATH, HOME: folder, GIT_CONFIG_NOSYSTEM: '1' };
  const git = (...args) =>
    execFileSync('git', args, { cwd: folder, env, encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 28 });
  const dispose = () => rmSync(folder, { recursive: true, force: true });
  try {
    if (bare) git('clone', '--quiet', '--shared', '--template=', '--branch', branch, bare, '.');
  } catch (error) {
    dispose();
    throw error;
  }
  return {
    baseCommitId: bare && git('rev-parse', 'HEAD').trim(),
    dispose,
    /** Applies `{path: content}`, or calls a function with the folder. Returns the patch of all edits so far. */
    edit(files) {
      if (!existsSync(join(folder, '.git'))) git('init', '--quiet', '--template=');
      if (typeof files === 'function') files(folder);
      else writeFiles(folder, files);
      git('add', '--all');
      return git('diff', '--cached', '--binary');
    },
  };
}
