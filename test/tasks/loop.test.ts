import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { installAgy } from '../fakes/install-agy.ts';
import { killSupervisor, sandbox, until, writeFiles } from '../support/index.ts';
import {
  BAD_SUM,
  controlPlane,
  delegated,
  GOOD_SUM,
  NODE_PROJECT,
  PASS,
  released,
  settled,
  storedText,
  suiteFile,
} from '../support/tasks.ts';
import { sharedPlane } from './shared-plane.ts';

const start = sharedPlane();
const startAlone = (options, env) => controlPlane(sandbox(env), options);

test('a worker that wrongly claims success is caught, repairs its work, is reviewed and lands', async () => {
  const { box, repo, server, worker, verifier } = await startAlone({
    work: [{ write: { 'sum.js': BAD_SUM }, report: 'All tests pass.' }, { write: { 'sum.js': GOOD_SUM } }],
    review: [{ write: { 'sum.js': 'edited by the verifier' }, ...PASS }],
  });
  const card = await delegated(server, repo, { acceptanceCriteria: ['Strings add up'] });

  expect(card).toMatchObject({
    status: 'VERIFIED',
    rounds: 2,
    verdict: 'pass',
    risks: [],
    diff: { paths: ['sum.js'] },
  });
  expect(card.checks).toMatchObject({ outcome: 'passed', tree: box.git(repo, 'rev-parse', `${card.ref}^{tree}`) });
  expect(worker.runs()[1].prompt).toMatch(/node test\/sum\.test\.js[\s\S]*one and two make three/);
  expect(verifier.runs().map(({ prompt }) => prompt)).toEqual([
    expect.stringMatching(/Make sum take strings[\s\S]*Strings add up[\s\S]*Outcome: passed[\s\S]*\+module\.exports/),
  ]);
  expect(readFileSync(join(repo, 'sum.js'), 'utf8')).toBe(NODE_PROJECT['sum.js']);

  const { job } = await server.call('task_land', { jobId: card.id });
  expect(job).toMatchObject({ status: 'LANDED', commit: box.git(repo, 'rev-parse', 'main') });
  expect(readFileSync(join(repo, 'sum.js'), 'utf8')).toBe(GOOD_SUM);
  expect(box.git(repo, 'log', '-1', '--format=%an%n%(trailers)')).toBe(
    `Test\nDev-Triangle-Job: ${card.id}\nDev-Triangle-Tree: ${card.checks.tree}`,
  );
  expect(box.git(repo, 'status', '--porcelain')).toBe('');

  await released(box, card.id);
  expect(box.git(repo, 'worktree', 'list').split('\n')).toHaveLength(1);
  expect([...readdirSync(join(box.home, 'worktrees')), ...readdirSync(join(box.home, 'spool'))]).toEqual([]);
  const { timeline } = (await server.call('job_get', { jobId: card.id })).job;
  expect(timeline.map(({ status }) => status).join(' ')).toBe(
    'QUEUED WORKING CHECKING WORKING CHECKING REVIEWING VERIFIED LANDING LANDED',
  );
  const read = async (part) => (await server.call('job_read', { jobId: card.id, part })).text;
  expect(await read('patch')).toContain(`+${GOOD_SUM}`);
  expect(await read('checks')).toContain('$ node test/sum.test.js');
  expect(await read('report')).toContain('It does what was asked.');
  expect(await read('log')).toMatch(/round 1: worker[\s\S]*one and two make three[\s\S]*round 2: verifier/);
});

test('failed checks never reach the verifier, stop early when a repair changes nothing, and cannot be waived', async () => {
  const { repo, server, worker, verifier } = start({ work: [{ write: { 'sum.js': BAD_SUM } }], review: [PASS] });
  const card = await delegated(server, repo, { maxRepairs: 5 });

  expect(card).toMatchObject({ status: 'NEEDS_REVIEW', reason: 'checks_failed', rounds: 2 });
  expect([worker.runs().length, verifier.runs().length]).toEqual([2, 0]);
  const refusal = await server.fail('task_land', { jobId: card.id, acceptRisks: ['checks_failed', 'no_verdict'] });
  expect(refusal).toMatchObject({ code: 'not_verified', error: expect.stringContaining(card.ref) });
  expect((await server.fail('job_update', { jobId: card.id, status: 'VERIFIED' })).code).toBe('wrong_status');
});

test('repairs end at maxRepairs, and a reply asks for another round', async () => {
  const bad = (round) => ({ write: { 'sum.js': `${BAD_SUM}// ${round}\n` } });
  const { repo, server, worker } = start({ work: [bad(1), bad(2), { write: { 'sum.js': GOOD_SUM } }] });
  const card = await delegated(server, repo, { maxRepairs: 1 });
  expect(card).toMatchObject({ reason: 'checks_failed', rounds: 2 });

  await server.call('task_reply', { jobId: card.id, message: 'Use a plus sign.' });
  expect(await settled(server, card.id)).toMatchObject({ status: 'VERIFIED', rounds: 3 });
  expect(worker.runs()[2].prompt).toMatch(/one and two make three[\s\S]*Use a plus sign/);
});

test("a rejection goes back to the worker with the verifier's findings", async () => {
  const { repo, server, worker } = start({
    work: [{ write: { 'sum.js': GOOD_SUM } }, { write: { 'README.md': 'Strings work.' } }],
    review: [{ report: 'verdict: fail\n## Summary\nUndocumented.\n## Findings\n- Add a README' }, PASS],
  });
  expect(await delegated(server, repo)).toMatchObject({ status: 'VERIFIED', rounds: 2, diff: { files: 2 } });
  expect(worker.runs()[1].prompt).toContain('- Add a README');
});

test('a weakened check is still reviewed, and lands only with every risk accepted for that patch', async () => {
  const { box, repo, server } = start({
    work: [{ write: { 'sum.js': BAD_SUM, 'test/sum.test.js': '' } }],
    review: [{ print: 'Looks fine to me!' }],
  });
  const card = await delegated(server, repo);
  expect(card).toMatchObject({ reason: 'checks_weakened', risks: ['checks_weakened', 'no_verdict'] });

  const partly = await server.fail('task_land', { jobId: card.id, acceptRisks: ['checks_weakened'] });
  expect(partly).toMatchObject({ code: 'risks_not_accepted', error: expect.stringContaining('no_verdict') });
  const { job } = await server.call('task_land', { jobId: card.id, acceptRisks: card.risks });
  expect(job).toMatchObject({ status: 'LANDED', acceptedRisks: card.risks });
  expect(box.git(repo, 'log', '-1', '--format=%B')).toContain('Accepted-Risks: checks_weakened, no_verdict');
});

test('a report past the limit is no verdict, and the card says why', async () => {
  const { repo, server } = start({ review: [{ report: `verdict: pass\n${'x'.repeat(9_000_000)}` }] });
  const card = await delegated(server, repo);
  expect(card).toMatchObject({ status: 'NEEDS_REVIEW', reason: 'no_verdict' });
  expect(card.review.summary).toMatch(/without a report.*was not read: it is over 8 MiB/);
});

test.each([
  ['no_changes', { work: [{ print: 'Done!' }] }],
  ['could_not_check', { files: { '.dev-triangle/verify.json': suiteFile(['no-such-program']) } }],
])('%s cannot land', async (reason, options) => {
  const { repo, server } = start(options);
  const card = await delegated(server, repo);
  expect(card).toMatchObject({ status: 'NEEDS_REVIEW', reason });
  expect((await server.fail('task_land', { jobId: card.id, acceptRisks: [reason] })).error).toContain(reason);
});

test('no_checks cannot land, and a suite that is committed later checks the waiting work on a reply', async () => {
  const { '.dev-triangle/verify.json': suite, ...files } = NODE_PROJECT;
  const { box, repo, server, worker } = start({ files });
  writeFiles(repo, { 'draft.txt': 'uncommitted' });
  const { job } = await server.call('task_delegate', { goal: 'Strings', repoPath: repo });
  expect(job.warnings).toEqual([expect.stringContaining('no suite'), expect.stringContaining('uncommitted')]);
  expect(await settled(server, job.id)).toMatchObject({ status: 'NEEDS_REVIEW', reason: 'no_checks' });
  expect((await server.fail('task_land', { jobId: job.id, acceptRisks: ['no_checks'] })).error).toContain('no_checks');

  box.commit(repo, { '.dev-triangle/verify.json': suite });
  await server.call('task_reply', { jobId: job.id });
  expect((await settled(server, job.id)).status).toBe('VERIFIED');
  expect(worker.runs()).toHaveLength(1);
});

test('new, deleted, binary and renamed files are committed, but not what was copied or set up', async () => {
  const suite = suiteFile(['node test/sum.test.js'], {
    copy: ['.env.test'],
    setup: ["node -e \"fs.writeFileSync('made.txt', '')\""],
  });
  const { box, repo, server } = start({
    name: 'a répo with spaces',
    files: { ...NODE_PROJECT, '.dev-triangle/verify.json': suite, 'old.txt': 'moved\n', 'gone.txt': 'x' },
    work: [
      {
        write: { 'gone.txt': null, '.env.test': 'MODE=other\n', 'nëw file.bin': '\0\x01\x02' },
        shell:
          'git mv old.txt moved.txt && git commit -qm "its own commit" && node -e "fs.statSync(\'.env.test\'), fs.statSync(\'made.txt\')"',
      },
    ],
  });
  writeFiles(repo, { '.env.test': 'MODE=test\n' });
  const card = await delegated(server, repo);
  expect(card).toMatchObject({
    status: 'VERIFIED',
    diff: { paths: ['gone.txt', 'moved.txt', 'nëw file.bin'] },
    warnings: [expect.stringContaining('edits to .env.test are not in the change')],
  });
  await server.call('task_land', { jobId: card.id });
  expect(readFileSync(join(repo, 'nëw file.bin'), 'utf8')).toBe('\0\x01\x02');
  expect(box.git(repo, 'status', '--porcelain')).toBe('?? .env.test');
});

test("a local worker's question waits for an answer", async () => {
  const { repo, server, worker, verifier } = start({
    review: [PASS],
    work: [{ report: 'status: NEEDS_INPUT\n## Summary\nRound or truncate?' }, { write: { 'sum.js': GOOD_SUM } }],
  });
  const card = await delegated(server, repo, { requestKey: 'step-1' });
  expect(card).toMatchObject({ status: 'NEEDS_INPUT', reason: 'question', detail: 'Round or truncate?' });
  expect((await server.fail('task_reply', { jobId: card.id })).error).toContain('task_reply with a message to answer');
  await server.call('task_reply', { jobId: card.id, message: 'Round.' });
  expect((await settled(server, card.id)).status).toBe('VERIFIED');
  for (const { prompt } of [worker.runs()[1], verifier.runs()[0]])
    expect(prompt).toMatch(/Round or truncate\?\s+Answered: Round\./);

  await server.call('task_reply', { jobId: card.id, message: 'Handle null too.' });
  expect((await settled(server, card.id)).warnings).toEqual(['Round 2 changed nothing.']);
  const reused = await server.fail('task_delegate', { goal: 'Something else', repoPath: repo, requestKey: 'step-1' });
  expect(reused.code).toBe('request_key_reused');
});

function expectHalfKept({ box, repo }, card, reason) {
  expect(card).toMatchObject({ status: 'FAILED', reason, next: expect.stringContaining('go on from its kept work') });
  expect(box.git(repo, 'show', `${card.ref}:half.txt`)).toBe('half');
}

test('worker_failed keeps the partial work in the ref', async () => {
  const plane = start({ work: [{ write: { 'half.txt': 'half' }, exit: 3 }] });
  expectHalfKept(plane, await delegated(plane.server, plane.repo), 'worker_failed');
});

test('timed_out keeps the partial work in the ref', async () => {
  const plane = start({ work: [{ write: { 'half.txt': 'half' }, hold: 'forever' }] });
  const { box, repo, server, worker } = plane;
  const { job } = await server.call('task_delegate', { goal: 'Strings', repoPath: repo, timeoutSec: 600 });
  // The limit is cut only once the file is written, and a new supervisor reads it.
  await until(() => worker.runs()[0]);
  await box.runtime().store.update(job.id, ({ timeoutSec }) => {
    expect(timeoutSec).toBe(600);
    return { timeoutSec: 0.001 };
  });
  await killSupervisor(box, job.id);
  expectHalfKept(plane, await settled(server, job.id), 'timed_out');
});

test('when the work cannot be saved, nothing is deleted', async () => {
  const { box, repo, server, worker } = start({
    work: [{ write: { 'precious.txt': 'mine', 'git~1/name': 'refused' } }],
  });
  const card = await delegated(server, repo);
  expect(card.status).toBe('FAILED');
  const { warnings } = await released(box, card.id);
  const folder = worker.runs()[0].cwd;
  expect(warnings).toEqual([expect.stringContaining(`${folder} is kept`)]);
  expect(existsSync(join(folder, 'precious.txt'))).toBe(true);
});

test('a worker sees the keys that its profile names and no others, and none is stored or logged', async () => {
  const keys = { MY_SETTING: 'named-value-0123456789', JULES_API_KEY: 'jules-value-0123456789' };
  const { box, repo, server, worker } = await startAlone(
    {
      work: [{ write: { 'sum.js': GOOD_SUM }, print: `I saw ${keys.MY_SETTING}`, report: keys.MY_SETTING }],
      keys: ['MY_SETTING'],
    },
    keys,
  );
  const card = await delegated(server, repo, { goal: `Use ${keys.JULES_API_KEY}` });
  await released(box, card.id);

  const [{ env, prompt }] = worker.runs();
  expect(env.MY_SETTING).toBe(keys.MY_SETTING);
  expect(JSON.stringify({ env, prompt, card })).not.toContain(keys.JULES_API_KEY);
  const text = await storedText(box);
  expect(text).toContain('I saw [REDACTED]');
  expect(text).not.toContain('value-0123456789');
});

test('what cannot be delegated is refused with its cause', async () => {
  const { box, repo, server } = await startAlone({});
  const refusal = async (args) => (await server.fail('task_delegate', { goal: 'x', repoPath: repo, ...args })).code;
  box.git(box.root, 'init', '--quiet', 'empty');

  expect(await refusal({ repoPath: box.bin })).toBe('not_a_repository');
  expect(await refusal({ repoPath: join(box.root, 'nowhere') })).toBe('invalid_path');
  expect(await refusal({ repoPath: join(box.root, 'empty') })).toBe('no_commit');
  expect(await refusal({ worker: 'nobody' })).toBe('unknown_provider');
  expect(await refusal({ worker: 'jules' })).toBe('worker_unavailable');
  expect(await refusal({ suite: 'nightly' })).toBe('unknown_suite');
  expect(await refusal({ after: ['task-none'] })).toBe('not_found');
  const nested = await box.connect('control', { env: { DEV_TRIANGLE_HANDOFF: 'handoff-x' } });
  expect((await nested.fail('task_delegate', { goal: 'x', repoPath: repo })).code).toBe('inside_worker');
  box.git(repo, 'checkout', '--quiet', '--detach');
  expect(await refusal({})).toBe('detached_head');
  expect((await server.call('job_list')).jobs).toEqual([]);
});

test("a submodule's files are there for the worker and the checks", async () => {
  const { box, repo, server } = start({ files: { '.dev-triangle/verify.json': suiteFile(['node lib/ok.js']) } });
  const library = box.repo({ 'ok.js': '' }, 'library');
  box.git(repo, '-c', 'protocol.file.allow=always', 'submodule', 'add', '--quiet', library, 'lib');
  box.commit(repo, {});
  const card = await delegated(server, repo);
  expect(card).toMatchObject({ status: 'VERIFIED', diff: { paths: ['sum.js'] } });
  expect((await server.call('task_land', { jobId: card.id })).job.status).toBe('LANDED');

  writeFiles(repo, { 'lib/ok.js': 'broken(' });
  const { job } = await server.call('task_verify', { repoPath: repo });
  expect(job.warnings).toEqual([expect.stringContaining('submodule has uncommitted edits')]);
});

test("a patch to a SysML model shows its impact on the card and in the verifier's brief", async () => {
  const { repo, server, verifier } = start({
    files: {
      ...NODE_PROJECT,
      'parts.sysml': 'package Parts { part def Engine; verification dyno { objective { verify Car::power; } } }',
      'car.sysml': 'package Car { part engine : Parts::Engine; requirement power; satisfy power by engine; }',
    },
    work: [{ write: { 'parts.sysml': 'package Parts { part def Motor; }' } }],
    review: [PASS],
  });
  const { modelImpact } = await delegated(server, repo);
  expect(modelImpact).toMatchObject({
    affected: expect.arrayContaining([expect.stringContaining('Car::engine')]),
    requirements: [expect.stringContaining('Car::power')],
    lostTraces: ['Car::power lost its last verifier'],
    brokenReferences: [expect.stringContaining('Parts::Engine')],
  });
  expect(verifier.runs()[0].prompt).toMatch(
    /lost its last verifier[\s\S]*Requirement: .*Car::power[\s\S]*Broken reference: .*Parts::Engine/,
  );
});

test('work inside a nested repository is not verified, and a worker can add to a folder that setup made', async () => {
  const setup = ["node -e \"fs.mkdirSync('data', { recursive: true }), fs.writeFileSync('data/cache', '')\""];
  const { repo, server } = start({
    files: { ...NODE_PROJECT, '.dev-triangle/verify.json': suiteFile(['node test/sum.test.js'], { setup }) },
    work: [
      {
        write: { 'app/a.js': '', 'data/seed.json': '{}' },
        shell: 'cd app && git init -q && git add . && git commit -qm a',
      },
      { shell: 'node -e "fs.rmSync(\'app/.git\', { recursive: true })"', report: 'status: FAILED' },
    ],
  });
  const card = await delegated(server, repo);
  expect(card).toMatchObject({ reason: 'could_not_check', warnings: [expect.stringContaining('nested repository')] });
  await server.call('task_reply', { jobId: card.id, message: 'Remove app/.git' });
  const mended = await settled(server, card.id);
  expect(mended).toMatchObject({ status: 'VERIFIED', diff: { paths: ['app/a.js', 'data/seed.json'] } });
  expect(mended.warnings).toContain('In round 2, the worker itself reported FAILED.');
});

test("a copied secret that the report server cannot know is taken out of the verifier's report", async () => {
  const suite = suiteFile(['node test/sum.test.js'], { copy: ['.env'] });
  const { box, repo, server } = await startAlone({ files: { ...NODE_PROJECT, '.dev-triangle/verify.json': suite } });
  writeFiles(repo, { '.env': 'SIGNING=copied-0123456789\nNODE_ENV=development\n' });
  installAgy(box, [{ report: { verdict: 'pass', summary: 'In development it signs with copied-0123456789' } }]);
  const card = await delegated(server, repo, { verifier: 'antigravity' });
  await released(box, card.id);
  expect(card).toMatchObject({ status: 'VERIFIED', review: { summary: 'In development it signs with [REDACTED]' } });
  expect(JSON.stringify(box.ledger())).not.toMatch(/copied-0123456789|late report/);
});
