import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { checkCommit } from '../../../src/checks/check-commit.ts';
import { sandbox } from '../../support/index.ts';
import { PROJECT, writeFiles } from '../../support/sandbox.ts';
import { startMirror } from './mirror.ts';
import { TOOLS } from './tools.ts';

/** uv and Gradle, where .ci/run has put them. */
const CONDA_TOOLS = join(PROJECT, 'test/runners/.tools/bin');

/** A repository with no verify.json, and a mirror that only variables name. */
export async function inferredProject(variablesFor = (_url) => ({})) {
  const box = sandbox();
  const mirror = await startMirror(box.root);
  Object.assign(box.env, { PATH: [box.bin, TOOLS.PATH, CONDA_TOOLS].join(delimiter) }, variablesFor(mirror.url));
  const repo = box.repo({ '.gitignore': 'node_modules\n.venv\n.yarn\n.pnp*\ntarget\ndist\n' });
  let jobs = 0;
  return {
    box,
    mirror,
    repo,
    /** Commits files, and whatever `lock` makes of them in the user's checkout. */
    async commit(files, lock = undefined) {
      writeFiles(repo, files);
      if (lock) await promisify(execFile)('sh', ['-ec', `exec >&2; ${lock}`], { cwd: repo, env: box.env });
      box.commit(repo, {});
      mirror.asked();
    },
    /** Checks the last commit as a new job, whose folder is at another path than any before. */
    async check(outcome) {
      const jobId = `job-${'x'.repeat(jobs++)}`;
      const run = await checkCommit(box.runtime(), { repoPath: repo, commit: 'HEAD', jobId });
      const logs = run.commands
        .map(({ command, logPath }) => `$ ${command}\n${readFileSync(logPath, 'utf8')}`)
        .join('');
      expect([run.suite?.source, run.outcome], logs).toEqual(['inferred', outcome]);
      const setup = run.commands.filter(({ phase }) => phase === 'setup');
      const texts = (isReused) =>
        setup.filter(({ reused }) => Boolean(reused) === isReused).map(({ command }) => command);
      return { ...run, logs, reused: texts(true), ran: texts(false) };
    },
  };
}
