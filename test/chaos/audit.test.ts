import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { sandbox, writeFiles } from '../support/index.ts';
import { audit } from './audit/audit.ts';
import { processesOf, send } from './processes.ts';
import { projectFiles, USER_FILES } from './project.ts';

const onLinux = test.runIf(process.platform === 'linux');

onLinux('the audit passes a sound machine, and finds each promise broken on one that is not', () => {
  const box = sandbox();
  const repo = box.repo(projectFiles([]));
  const land = (files) => box.commit(repo, files, 'Land\n\nDev-Triangle-Job: task-1');
  const ledger = (handoffs) => writeFiles(box.home, { 'jobs.json': { jobs: [], handoffs } });
  writeFiles(box.root, { journal: '' });
  writeFiles(repo, USER_FILES);
  ledger([{ id: 'kept', status: 'READY' }]);
  const status = box.git(repo, 'status', '--porcelain');
  const witness = { jobs: [{ id: 'kept' }], notes: [], reports: [], cards: [], cancelled: [], killed: [], status };
  const nothing = { processes: [], sessions: [], pulls: [], agy: { runs: [], answers: [] } };
  const seen = { ...nothing, home: box.home, env: box.env, repo, journal: join(box.root, 'journal'), witness };
  expect(audit(seen).violations).toEqual([]);

  ledger([{ id: 'other', kind: 'handoff', status: 'FAILED' }]);
  land({ 'parts/one': 'broken\n' });
  land({ 'untracked.txt': 'Overwritten.\n' });
  writeFiles(repo, { '.git/index.lock': '' });
  const { violations } = audit({ ...seen, sessions: [{ id: '7', prompt: 'Again', messages: [] }] });
  expect(violations.map(({ promise, what }) => `${promise}: ${what}`)).toEqual(
    expect.arrayContaining([
      'nothing lost: kept was acknowledged and is gone',
      expect.stringContaining('true state: other is FAILED, though nothing befell its agent'),
      'nothing twice: task-1 landed twice',
      expect.stringContaining('nothing twice: no job owns the session 7'),
      expect.stringContaining('landed trees pass: task-1 landed as'),
      expect.stringMatching(/landed trees pass: the branch was at \w+, which was not checked/),
      'user files intact: untracked.txt is not as the user left it',
      'nothing left behind: the lock index.lock',
    ]),
  );
});

test('the audit imports nothing of the product', () => {
  const names = readdirSync(join(import.meta.dirname, 'audit'), { recursive: true }).filter((name) =>
    name.endsWith('.ts'),
  );
  const files = ['project.ts', ...names.map((name) => `audit/${name}`)];
  const source = files.map((name) => readFileSync(join(import.meta.dirname, name), 'utf8')).join('');
  const foreign = source.match(/from '.*'/g).filter((line) => !/'(node:|\.\.?\/\w+\.ts)/.test(line));
  expect(foreign).toEqual([]);
});

onLinux('only a process with exactly the HOME of the sandbox is a victim, and not once its pid is reused', () => {
  const { userHome } = sandbox();
  const [ours] = [userHome, `${userHome}-other`].map((HOME) => {
    const child = execa('sleep', ['100'], { env: { HOME }, reject: false });
    onTestFinished(() => void child.kill());
    return child;
  });
  const victims = processesOf(userHome);
  expect(victims.map(({ pid }) => pid)).toEqual([ours.pid]);
  expect([send({ ...victims[0], started: '1' }, 'SIGKILL'), send(victims[0], 'SIGKILL')]).toEqual([false, true]);
});
