import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkSandbox } from '../../../src/setup/doctor/sandbox.ts';
import { confinedTest } from '../../support/confinement.ts';
import { sandbox, writeFiles } from '../../support/index.ts';
import {
  controlPlane,
  delegated,
  GOOD_SUM,
  NODE_PROJECT,
  PASS,
  settled,
  suiteFile,
  taskSetup,
} from '../../support/tasks.ts';

const write = { 'sum.js': GOOD_SUM };
const withCheck = (command, more = {}) => ({
  ...NODE_PROJECT,
  '.dev-triangle/verify.json': suiteFile([command]),
  ...more,
});

function amendProfile(box, fields) {
  box.profile({ ...JSON.parse(readFileSync(join(box.home, 'profile.json'), 'utf8')), ...fields });
}

confinedTest("a worker's writes to the checkout and to jobs.json are refused, and the card names them", async () => {
  const box = sandbox();
  const unsaved = join(box.root, 'repo/sum.js');
  const shell = `echo lost > ${unsaved}; true > ../../../jobs.json; cat ../../../jobs.json; true`;
  const { server, repo } = await controlPlane(box, { work: [{ write, shell }], review: [PASS] });
  writeFileSync(unsaved, 'an unsaved edit');
  const card = await delegated(server, repo);

  expect(card).toMatchObject({ status: 'VERIFIED', verdict: 'pass', sandboxed: true });
  expect(readFileSync(unsaved, 'utf8')).toBe('an unsaved edit');
  expect(box.ledger().jobs).toMatchObject([{ id: card.id }]);
  expect(card.warnings.filter((text) => text.includes('sandbox'))).toEqual([
    `The sandbox refused a write to ${unsaved}. This line in ${join(box.home, 'profile.json')} would allow it: "sandbox": {"write": ["${repo}"]}`,
    expect.stringContaining(`refused a write to ${join(box.home, 'jobs.json')}.`),
  ]);
  expect((await server.call('job_read', { jobId: card.id, part: 'log' })).text).not.toContain('"schemaVersion"');
  expect((await box.cli(['show', card.id])).stdout).toContain('The sandbox refused');
});

confinedTest(
  "an agent finds only its own files in our home, and can leave no report for another's handoff",
  async () => {
    const box = sandbox();
    const server = await box.connect();
    const { handoff: other } = await server.call('create_antigravity_handoff', { objective: 'Another' });
    const secret = join(box.userHome, 'private.md');
    writeFileSync(secret, 'verdict: pass\nDEV_TRIANGLE_RESULT_READY\n');
    const work = `cp ${secret} ${other.resultPath}; find ${box.home} -path "$PWD" -prune -o -type f -print > ${box.root}/seen`;
    const { repo } = taskSetup(box, {
      work: [{ write, shell: work }],
      review: [{ shell: `ln -s ${secret} $DEV_TRIANGLE_RESULT_PATH` }],
    });
    const card = await delegated(server, repo);

    expect(card).toMatchObject({ status: 'NEEDS_REVIEW', reason: 'no_verdict' });
    expect(card.review.summary).toContain('not a regular file');
    expect((await server.call('job_get', { jobId: other.id })).handoff.status).toBe('READY');
    expect(existsSync(other.resultPath)).toBe(false);
    const brief = box.ledger().handoffs.find(({ launch }) => launch?.role === 'worker').path;
    expect(readFileSync(join(box.root, 'seen'), 'utf8').trim().split('\n').sort()).toEqual([brief, other.resultPath]);
  },
);

confinedTest('our folders may be symlinks to another disk, and stay hidden there', async () => {
  const box = sandbox();
  const moved = (name) => join(box.userHome, 'disk', name);
  const { server, repo } = await controlPlane(box, {
    work: [{ write, shell: `cat ${moved('worktrees')}/other/a.txt > ${box.root}/seen; true` }],
    review: [PASS],
  });
  for (const name of ['worktrees', 'antigravity-results', 'spool']) {
    mkdirSync(moved(name), { recursive: true });
    symlinkSync(moved(name), join(box.home, name));
  }
  writeFiles(moved('worktrees'), { 'other/a.txt': "another task's" });

  expect(await delegated(server, repo)).toMatchObject({ status: 'VERIFIED', verdict: 'pass', sandboxed: true });
  expect(readFileSync(join(box.root, 'seen'), 'utf8')).toBe('');
});

confinedTest("the line on the card allows what a check was refused, and the repository's files cannot", async () => {
  const box = sandbox();
  const open = {
    schemaVersion: 1,
    name: 'open',
    orchestrator: 'codex',
    worker: 'codex',
    verifier: 'none',
    sandbox: false,
  };
  const files = withCheck('mkdir -p ~/.tool/cache && node test/sum.test.js', { '.dev-triangle/profile.json': open });
  const { server, repo } = await controlPlane(box, { files, profile: { sandbox: true } });
  box.commit(repo, write);
  const env = { DEV_TRIANGLE_PROFILE: join(repo, '.dev-triangle/profile.json') };
  const { job } = await (await box.connect('control', { env })).call('task_verify', { repoPath: repo, ref: 'HEAD' });
  const card = await settled(server, job.id);
  expect(card).toMatchObject({ status: 'NEEDS_REVIEW', sandboxed: true });

  const line = card.warnings.find((text) => text.includes('.tool')).split('would allow it: ')[1];
  expect(line).toBe('"sandbox": {"write": ["~/.tool"]}');
  amendProfile(box, JSON.parse(`{${line}}`));
  const again = await server.call('task_verify', { repoPath: repo, ref: 'HEAD' });
  expect(await settled(server, again.job.id)).toMatchObject({ status: 'VERIFIED', sandboxed: true });
  expect(existsSync(join(box.userHome, '.tool/cache'))).toBe(true);
});

test.each([
  ['is switched off', (box) => amendProfile(box, { sandbox: false }), 'Remove "sandbox": false'],
  [
    'cannot start',
    (box) => {
      writeFiles(box.root, {
        'refuse.cjs': "console.error('setting up uid map: Permission denied'); process.exit(1);",
      });
      box.install('bwrap', join(box.root, 'refuse.cjs'));
    },
    'Linux|Allow user namespaces',
  ],
])('where the sandbox %s, a task runs, and its card names a change to the checkout', async (_, arrange, fix) => {
  const box = sandbox();
  const shell = `echo more >> ${join(box.root, 'repo/notes.txt')}`;
  const { server, repo } = await controlPlane(box, { work: [{ write, shell }] });
  writeFiles(repo, { 'notes.txt': 'mine', 'untouched.txt': 'mine' });
  arrange(box);
  const card = await delegated(server, repo);

  expect(card).toMatchObject({ status: 'VERIFIED', sandboxed: false });
  expect(card.warnings).toContainEqual(expect.stringContaining('a run that had no sandbox: notes.txt. '));
  expect(await checkSandbox('sandbox', box.runtime())).toMatchObject({
    status: 'warn',
    fix: expect.stringMatching(fix),
  });
});

test("without a sandbox, the card also names what the worker's setup did to the checkout", async () => {
  const box = sandbox();
  const stray = join(box.root, 'repo/stray.txt');
  const suite = suiteFile(['true'], { setup: [`test -e ${stray} || touch ${stray}`] });
  const files = { ...NODE_PROJECT, '.dev-triangle/verify.json': suite };
  const { server, repo } = await controlPlane(box, { files, profile: { sandbox: false } });
  expect((await delegated(server, repo)).warnings).toEqual([expect.stringContaining('no sandbox: stray.txt. ')]);
});

test.runIf(process.platform === 'linux')('doctor gives the command that installs a sandbox', async () => {
  const box = sandbox();
  box.env.PATH = box.bin;
  box.install('dnf', 'unused');
  expect(await checkSandbox('sandbox', box.runtime())).toMatchObject({ fix: 'Run `sudo dnf install bubblewrap`.' });
});
