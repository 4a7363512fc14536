import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resultOf } from '../../src/core/rounds.ts';
import { findProgram } from '../../src/system/process.ts';
import { hostOnGitHub, installGh } from '../fakes/github.ts';
import { sandbox, writeFiles } from '../support/index.ts';
import {
  controlPlane,
  delegated,
  GOOD_SUM,
  NODE_PROJECT,
  PASS,
  released,
  settled,
  suiteFile,
} from '../support/tasks.ts';
import { sharedPlane } from './shared-plane.ts';

const start = sharedPlane();

async function verified(options, plane = start(options)) {
  const card = await delegated(plane.server, plane.repo);
  expect(card.status).toBe('VERIFIED');
  const land = async (args) => (await plane.server.call('task_land', { jobId: card.id, ...args })).job;
  return { ...plane, card, land, read: (file) => readFileSync(join(plane.repo, file), 'utf8') };
}

test("a moved branch is rebased onto and checked again, and the user's other edits stay", async () => {
  const { box, repo, card, land, read, verifier } = await verified({ review: [PASS] });
  const moved = box.commit(repo, { 'other.txt': 'committed' });
  writeFiles(repo, { 'other.txt': 'edited', 'staged.txt': 'staged', 'untracked.txt': 'untracked' });
  box.git(repo, 'add', 'staged.txt');
  const before = box.git(repo, 'status', '--porcelain');

  const job = await land();
  expect(job.status).toBe('LANDED');
  expect(job.checks.tree).toBe(box.git(repo, 'rev-parse', 'main^{tree}'));
  expect(job.checks.tree).not.toBe(card.checks.tree);
  expect(box.git(repo, 'rev-parse', 'main^')).toBe(moved);
  expect([box.git(repo, 'status', '--porcelain'), read('other.txt'), read('sum.js')]).toEqual([
    before,
    'edited',
    GOOD_SUM,
  ]);
  expect(verifier.runs()).toHaveLength(1);

  expect((await land()).commit).toBe(job.commit);
  expect(box.git(repo, 'rev-parse', 'main')).toBe(job.commit);

  box.git(repo, 'reset', '--quiet', '--hard', 'HEAD~1');
  const again = await box.cli(['land', card.id]);
  expect([again.exitCode, again.stderr]).toEqual([1, expect.stringContaining('main no longer has it')]);
});

test.skipIf(process.platform === 'win32').for([
  ['before', 'git reset --quiet', 'LANDED'],
  ['after', 'true', 'no_changes'],
])('killed %s the index is written, a landing is not undone by the next commit', async ([, rewind, outcome]) => {
  const { box, repo, card, land } = await verified();
  const supervisor = `require('${box.home}/jobs.json').jobs.find(({ id }) => id === '${card.id}').supervision.owner.pid`;
  // The supervisor is stopped first, so that no other can take over before the user has committed.
  const hook = `#!/bin/sh\n[ -z "$GIT_INDEX_FILE" ] || exit 0\nrm "$0"; pid=$(node -p "${supervisor}"); kill -STOP $pid
    ${rewind}; echo mine > mine.txt; git add mine.txt; git commit --quiet -m Mine; kill -KILL $pid\n`;
  writeFileSync(join(repo, '.git/hooks/post-index-change'), hook, { mode: 0o755 });

  const job = await land();
  expect(job.reason ?? job.status).toBe(outcome);
  expect(['sum.js', 'mine.txt'].map((file) => `${box.git(repo, 'show', `main:${file}`)}\n`)).toEqual([
    GOOD_SUM,
    'mine\n',
  ]);
  expect(box.git(repo, 'status', '--porcelain')).toBe('');
});

const PAIRS = {
  Node: {
    command: 'node check.js',
    file: 'check.js',
    code: "process.exitCode = +['a', 'b'].every(require('fs').existsSync);",
  },
  Python: {
    command: 'python3 check.py',
    file: 'check.py',
    code: "import os, sys\nsys.exit(all(map(os.path.exists, 'ab')))",
  },
};

test.for(Object.keys(PAIRS))(
  'of two %s changes that pass alone and fail together, one lands',
  async (language, { skip }) => {
    const { command, file, code } = PAIRS[language];
    skip(!(await findProgram(command.split(' ')[0], process.env)), `${language} is not installed`);
    const { box, repo, server } = start({
      files: { [file]: code, '.dev-triangle/verify.json': suiteFile([command]) },
      work: ['a', 'b'].map((name) => ({ when: `Add ${name}!`, write: { [name]: name } })),
    });
    const cards = await Promise.all(['a', 'b'].map((name) => delegated(server, repo, { goal: `Add ${name}!` })));
    expect(cards.map(({ status }) => status)).toEqual(['VERIFIED', 'VERIFIED']);

    const landed = await Promise.all(cards.map(({ id }) => server.call('task_land', { jobId: id })));
    expect(landed.map(({ job }) => job.reason ?? job.status).sort()).toEqual(['LANDED', 'checks_failed']);
    expect(box.git(repo, 'rev-list', '--count', 'main')).toBe('2');
  },
);

test('a conflict changes nothing, and the worker resolves it on a reply, markers and all', async () => {
  const resolved = `${GOOD_SUM}// both\n`;
  const { box, repo, server, card, land, read, worker } = await verified({
    work: [
      { write: { 'sum.js': GOOD_SUM } },
      { shell: 'git grep -q "^<<<<<<<" sum.js', write: { 'note.txt': 'Looked at it' } },
      { write: { 'sum.js': resolved } },
    ],
  });
  const tip = box.commit(repo, { 'sum.js': 'module.exports = (x, y) => x + y;\n' });

  expect(await land()).toMatchObject({
    status: 'NEEDS_REVIEW',
    reason: 'conflict',
    detail: expect.stringContaining('sum.js'),
  });
  expect([box.git(repo, 'rev-parse', 'main'), box.git(repo, 'status', '--porcelain')]).toEqual([tip, '']);

  await server.call('task_reply', { jobId: card.id });
  expect(await settled(server, card.id)).toMatchObject({
    reason: 'conflict',
    detail: 'Conflict markers remain in sum.js.',
  });
  expect(worker.runs()[1].prompt).toContain(`has moved to ${tip}`);
  await server.call('task_reply', { jobId: card.id });
  expect((await settled(server, card.id)).status).toBe('VERIFIED');
  expect([(await land()).status, read('sum.js')]).toEqual(['LANDED', resolved]);
});

test('uncommitted edits that overlap, even in an ignored file, stop the landing until they are gone', async () => {
  const { box, repo, server, card, land, read, worker } = await verified({
    work: [{ write: { 'sum.js': GOOD_SUM, 'local.cfg': 'theirs' } }],
  });
  const tip = box.git(repo, 'rev-parse', 'main');
  writeFiles(repo, { 'sum.js': 'mine', 'local.cfg': 'mine', '.git/info/exclude': 'local.cfg\n' });

  expect(await land()).toMatchObject({ reason: 'conflict', detail: expect.stringContaining('sum.js, local.cfg') });
  expect([box.git(repo, 'rev-parse', 'main'), read('sum.js'), read('local.cfg')]).toEqual([tip, 'mine', 'mine']);

  // The worker is never told to tidy the user's checkout.
  await server.call('task_reply', { jobId: card.id });
  expect([(await settled(server, card.id)).status, worker.runs().length]).toEqual(['VERIFIED', 1]);

  writeFiles(repo, { 'sum.js': NODE_PROJECT['sum.js'], 'local.cfg': null });
  expect((await land()).status).toBe('LANDED');
});

test('it lands on the branch of the delegation, whatever is checked out by then', async () => {
  const { box, repo, land, read } = await verified();
  box.git(repo, 'switch', '--quiet', '--create', 'elsewhere');
  expect((await land()).commit).toBe(box.git(repo, 'rev-parse', 'main'));
  expect([read('sum.js'), box.git(repo, 'status', '--porcelain')]).toEqual([NODE_PROJECT['sum.js'], '']);
});

test("a pull request carries the evidence, is opened once, and never publishes the user's own commits", async () => {
  const { box, repo, server, card, land } = await verified({}, await controlPlane(sandbox()));
  const gh = installGh(box, { login: null });
  expect((await server.fail('task_land', { jobId: card.id, mode: 'pr' })).code).toBe('no_remote');
  const { bare } = hostOnGitHub(box, repo);
  const pushed = box.git(repo, 'rev-parse', 'main');
  const unpushed = box.commit(repo, { 'private.txt': 'not for the world' });

  expect((await server.fail('task_land', { jobId: card.id, mode: 'pr' })).code).toBe('landing_failed');
  expect((await settled(server, card.id)).status).toBe('VERIFIED');
  gh.set({ login: 'acme', failures: { 'pr create': 'after' } });
  const job = await land({ mode: 'pr' });

  expect(gh.pulls()).toEqual([expect.objectContaining({ url: job.pullRequest, base: 'main' })]);
  expect(job.status).toBe('PR_OPENED');
  expect(gh.pulls()[0].body).toContain(`Tree: ${card.checks.tree}`);
  expect(gh.pulls()[0].body).toMatch(/^## What changed\n\n```\n- Change sum.js\n```\n\n## Checked/);
  expect(box.git(bare, 'rev-parse', `dev-triangle/${card.id}^`)).toBe(pushed);
  expect(box.git(repo, 'rev-parse', 'main')).toBe(unpushed);
});

test("a round in a folder that was kept across a rebase does not undo the user's commits", async () => {
  const { box, repo, server, card, land } = await verified({
    work: [{ write: { 'sum.js': GOOD_SUM } }, { write: { 'more.txt': 'more' } }],
  });
  const { change } = resultOf(await released(box, card.id));
  const { base } = change;
  const folder = join(box.home, 'worktrees', card.id, 'work');
  box.commit(repo, { 'mine.txt': 'mine' });
  writeFiles(repo, { 'sum.js': 'in the way' });
  expect((await land()).reason).toBe('conflict');
  await released(box, card.id);
  box.git(repo, 'checkout', '--quiet', 'sum.js');
  box.git(repo, 'worktree', 'add', '--quiet', '--detach', folder, change.commit);
  await box.runtime().store.update(card.id, ({ attempts: [attempt] }) => ({
    attempts: [{ ...attempt, workspace: { base, unchanged: [], saved: true } }],
  }));

  await server.call('task_reply', { jobId: card.id, message: 'Add more.' });
  await settled(server, card.id);
  expect((await land()).status).toBe('LANDED');
  expect(box.git(repo, 'ls-files', '*.txt')).toBe('mine.txt\nmore.txt');
});

test('a conflict that leaves no markers is not resolved by doing nothing', async () => {
  const { box, repo, server, card, land } = await verified({ work: [{ write: { 'logo.bin': '\0theirs' } }, {}] });
  box.commit(repo, { 'logo.bin': '\0mine', 'other.txt': '' });
  await land();
  await server.call('task_reply', { jobId: card.id });
  expect((await settled(server, card.id)).status).toBe('NEEDS_REVIEW');
});
