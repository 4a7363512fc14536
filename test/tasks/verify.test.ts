import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { applyPatch } from '../../src/tasks/apply-patch.ts';
import { sandbox, writeFiles } from '../support/index.ts';
import { BAD_SUM, controlPlane, GOOD_SUM, NODE_PROJECT, settled, suiteFile } from '../support/tasks.ts';

async function start(options) {
  const plane = await controlPlane(sandbox(), options);
  const { server, repo } = plane;
  const verify = async (args) =>
    settled(server, (await server.call('task_verify', { repoPath: repo, ...args })).job.id);
  return { ...plane, verify };
}

test("the working tree is checked as it stands, without touching the user's index or stash, and does not land", async () => {
  const { box, repo, server, verify } = await start();
  expect(await verify()).toMatchObject({
    status: 'VERIFIED',
    diff: { files: 0 },
    checks: { commands: [{ exitCode: 0 }] },
  });

  writeFiles(repo, { 'sum.js': "module.exports = require('./untracked.js');", 'untracked.js': GOOD_SUM });
  const index = readFileSync(join(repo, '.git/index'));
  const card = await verify();
  expect(card).toMatchObject({
    reason: 'not_committed',
    checks: { outcome: 'passed' },
    diff: { paths: ['sum.js', 'untracked.js'] },
  });
  expect([readFileSync(join(repo, '.git/index')), box.git(repo, 'stash', 'list')]).toEqual([index, '']);
  expect((await server.fail('task_land', { jobId: card.id })).code).toBe('not_landable');

  box.git(repo, 'add', '--intent-to-add', 'untracked.js');
  expect((await verify()).status).toBe('VERIFIED');

  box.git(repo, 'update-index', '--assume-unchanged', 'sum.js');
  writeFiles(repo, { 'sum.js': BAD_SUM });
  expect(await verify()).toMatchObject({ status: 'NEEDS_REVIEW', reason: 'checks_failed', rounds: 1 });
});

test('a ref is measured from its merge base, and lands on the current branch', async () => {
  const { box, repo, server, verify } = await start();
  box.git(repo, 'switch', '--quiet', '--create', 'feature');
  box.commit(repo, { 'sum.js': GOOD_SUM });
  box.git(repo, 'switch', '--quiet', 'main');
  box.commit(repo, { 'later.txt': 'on main' });

  const card = await verify({ ref: 'feature' });
  expect(card).toMatchObject({ status: 'VERIFIED', diff: { paths: ['sum.js'] } });
  await server.call('task_land', { jobId: card.id });
  expect([box.git(repo, 'show', 'main:later.txt'), `${box.git(repo, 'show', 'main:sum.js')}\n`]).toEqual([
    'on main',
    GOOD_SUM,
  ]);
});

test('a ref that grew from the current branch brings none of that branch with it', async () => {
  const { box, repo, server, verify } = await start();
  box.git(repo, 'switch', '--quiet', '--create', 'feature');
  box.commit(repo, { 'regret.txt': 'added' });
  box.git(repo, 'branch', 'work', box.commit(repo, { 'sum.js': GOOD_SUM }, 'Take strings'));
  box.git(repo, 'reset', '--quiet', '--hard', 'HEAD^');
  box.commit(repo, { 'regret.txt': null });

  expect(await verify({ ref: 'work' })).toMatchObject({ title: 'Take strings', diff: { paths: ['sum.js'] } });
  const { id: jobId } = await verify({ ref: 'feature^' });
  expect((await server.fail('task_land', { jobId })).error).toContain('on feature already');
});

test('a patch with a secret is flagged, and the secret reaches no reply and no prompt', async () => {
  const { box, repo, server, verify, verifier } = await start({ review: [{ report: 'verdict: pass' }] });
  const secret = ['ghp', 'wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx'].join('_');
  writeFiles(box.root, { 'a.patch': `--- /dev/null\n+++ b/config.js\n@@ -0,0 +1 @@\n+const token = '${secret}';\n` });
  const card = await verify({ patchPath: join(box.root, 'a.patch') });
  expect(card).toMatchObject({ reason: 'secret_in_patch', verdict: 'pass' });
  const page = await server.call('job_read', { jobId: card.id, part: 'patch' });
  expect(JSON.stringify([card, page, verifier.runs(), box.ledger()])).not.toContain(secret);

  const refusal = async (args) => (await server.fail('task_verify', { repoPath: repo, ...args })).code;
  expect(await refusal({ ref: '--output=x' })).toBe('unknown_ref');
  expect(await refusal({ ref: 'main', patchPath: 'a.patch' })).toBe('invalid_arguments');
  expect(await refusal({ patchPath: 'sum.js' })).toBe('patch_does_not_apply');
  expect(await refusal({ patchPath: 'missing.patch' })).toBe('not_found');
});

test('a patch applies however it was saved, and keeps the CRs of a file that has them', async () => {
  const box = sandbox();
  const repo = box.repo(NODE_PROJECT);
  const patchOf = (files) => {
    box.commit(repo, files);
    return `${box.git(repo, 'diff', 'HEAD^', 'HEAD')}\n`;
  };
  const applies = async (bytes) =>
    expect(await applyPatch(repo, 'HEAD^', Buffer.from(bytes))).toBe(box.git(repo, 'rev-parse', 'HEAD^{tree}'));

  const patch = patchOf({ 'sum.js': GOOD_SUM, 'new.txt': 'né\n' });
  await applies(patch.replaceAll('\n', '\r\n'));
  await applies(`\ufeff${patch}`);
  await applies(patch.trimEnd());
  await applies(Buffer.from(`\ufeff${patch.replaceAll('\n', '\r\n')}`, 'utf16le'));
  await applies(patchOf({ 'run.bat': 'echo one\r\necho two\r\n', 'z.txt': 'z\n' }));
});

test('a tree that has passed is not run again for another task, and says so; a recheck runs it', async () => {
  const box = sandbox();
  const runs = join(box.root, 'runs');
  const { repo, server } = await controlPlane(box, {
    files: { '.dev-triangle/verify.json': suiteFile([`echo >> ${runs}`]) },
  });
  const verified = async () =>
    settled(server, (await server.call('task_verify', { repoPath: repo, verifier: 'none' })).job.id);
  const seen = ({ status, checks }) => [status, checks.commands[0].reused, readFileSync(runs, 'utf8').length];
  expect(seen(await verified())).toEqual(['VERIFIED', undefined, 1]);
  const second = await verified();
  expect(seen(second)).toEqual(['VERIFIED', true, 1]);
  await server.call('task_reply', { jobId: second.id, recheck: true });
  expect(seen(await settled(server, second.id))).toEqual(['VERIFIED', undefined, 2]);
});
