import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startCursor } from '../fakes/cloud/cursor.ts';
import { startOpenAI } from '../fakes/cloud/openai.ts';
import { killSupervisor, sandbox, until, writeFiles } from '../support/index.ts';
import { BAD_SUM, delegated, GOOD_SUM, NODE_PROJECT, PASS, scriptedAgent, settled } from '../support/tasks.ts';

const FAKES = { 'openai-cloud': startOpenAI, 'cursor-cloud': startCursor };
const BAD = { files: { 'sum.js': BAD_SUM, 'notes.txt': 'from the first round\n' } };
const GOOD = { files: { 'sum.js': GOOD_SUM } };
const BOTH = { paths: ['notes.txt', 'sum.js'] };
const ASK = { say: 'I looked.\nNEEDS_INPUT: Which sign?' };
const turns = (count) => ({ inputTokens: 1000 * count, outputTokens: 100 * count, costUsd: 0.25 * count });

async function start(kind, script, files = NODE_PROJECT) {
  const service = await FAKES[kind](script);
  onTestFinished(() => service.close());
  const box = sandbox(service.env);
  const reviewer = scriptedAgent(box, 'verifier', [{ ...PASS }]).provider;
  box.profile({ worker: 'hosted', providers: { hosted: { kind, model: 'chosen-model' }, reviewer } });
  const repo = box.repo(files);
  service.host?.(box, repo);
  const server = await box.connect();
  return {
    ...{ service, box, repo, server },
    delegate: async () => (await server.call('task_delegate', { goal: 'Strings', repoPath: repo })).job.id,
    reply: async (jobId, args) => settled(server, (await server.call('task_reply', { jobId, ...args })).job.id),
    read: async (jobId, part) => (await server.call('job_read', { jobId, part })).text,
  };
}

describe.each(Object.keys(FAKES))('%s', (kind) => {
  test('a task asks, fails its checks, is repaired in its session, is reviewed and lands', async () => {
    const latin1 = Buffer.from('caf\xe9\r\n', 'latin1');
    const question = `Which sign? ${'Think. '.repeat(700)}The end.`;
    const { service, box, repo, server, reply, read } = await start(kind, [
      { say: `NEEDS_INPUT: ${question}` },
      { files: { ...BAD.files, 'notes.txt': latin1, 'logo.bin': Buffer.from([0, 1, 255]) } },
      { ...GOOD, say: '```commit\nTake strings in sum\n```' },
    ]);
    const card = await delegated(server, repo, { verifier: 'reviewer' });
    expect(card).toMatchObject({ reason: 'question', detail: expect.stringMatching(/^Which sign.*part "report"/s) });
    expect(card.detail.length).toBeLessThanOrEqual(4000);
    expect(await read(card.id, 'report')).toBe(question);

    const verified = await reply(card.id, { message: 'Plus.' });
    expect(verified).toMatchObject({ status: 'VERIFIED', rounds: 2, verdict: 'pass', usage: turns(3) });
    expect(verified.warnings).toBeUndefined();
    expect(box.ledger().jobs[0].attempts[0].rounds.map(({ usage }) => usage)).toEqual([turns(2), turns(1)]);
    const [session, ...others] = service.sessions;
    expect(others).toEqual([]);
    expect(JSON.stringify(session.request)).toContain('chosen-model');
    expect(session.messages).toEqual(
      [/take strings/, /^Plus/, /one and two make three/].map((each) => expect.stringMatching(each)),
    );
    expect(await read(card.id, 'log')).toMatch(
      /round 1: worker hosted.*Reading the code.*The end.*round 2: worker hosted/s,
    );

    expect((await server.call('task_land', { jobId: card.id })).job.status).toBe('LANDED');
    expect(box.git(repo, 'log', '-1', '--format=%s')).toBe('Take strings in sum');
    expect(['sum.js', 'notes.txt', 'logo.bin'].map((name) => readFileSync(join(repo, name)))).toEqual(
      [GOOD_SUM, latin1, [0, 1, 255]].map((content) => Buffer.from(content)),
    );
  });

  test('a supervisor killed at each step starts nothing twice, and counts nothing twice', async () => {
    const { service, box, server, delegate } = await start(kind, [BAD, GOOD]);
    const steps = [
      ['create', 'before'],
      ['create', 'after'],
      ['turns'],
      [kind === 'cursor-cloud' ? 'usage' : 'content'],
      ['events', 'before'],
      ['events', 'after'],
    ];
    for (const [on, when] of steps) service.fault({ on, when, stall: true });
    const id = await delegate();
    for (const [index, [on]] of steps.entries()) {
      const stalled = steps.slice(0, index + 1).filter(([other]) => other === on).length;
      await until(() => service.count(on) >= stalled);
      await killSupervisor(box, id);
      await server.call('job_get', { jobId: id });
    }
    expect(await settled(server, id)).toMatchObject({ status: 'VERIFIED', diff: BOTH, usage: turns(2) });
    expect(service.sessions.map(({ messages }) => messages.length)).toEqual([2]);
  });

  test('a limit, an outage and a turn that breaks off are outlived, and a lost session is replaced', async () => {
    const { service, repo, server, reply } = await start(kind, [
      { error: kind === 'cursor-cloud' ? 'expired' : 'server_overloaded' },
      BAD,
      { error: 'usage_limit_exceeded' },
      GOOD,
    ]);
    service.fault({ on: 'create', status: 429, code: 'rate_limit_exceeded', headers: { 'retry-after': '7200' } });
    service.fault({ on: 'events', status: 503, when: 'after' });
    const { id } = (await server.call('task_delegate', { goal: 'Make sum take strings', repoPath: repo })).job;
    const waiting = () =>
      until(async () => {
        const { job } = await server.call('job_get', { jobId: id });
        return job.waitsUntil && job;
      });
    expect(Date.parse((await waiting()).waitsUntil) - Date.now()).toBeGreaterThan(7_000_000);
    expect(service.sessions).toEqual([]);
    await server.call('task_reply', { jobId: id });
    expect(await waiting()).toMatchObject({ reason: 'quota', rounds: 2, diff: BOTH });

    service.sessions[0].isDeleted = true;
    expect(await reply(id)).toMatchObject({
      status: 'VERIFIED',
      diff: BOTH,
      usage: turns(4),
      warnings: [expect.stringContaining('took over')],
    });
    expect(service.sessions.map(({ messages }) => messages.length)).toEqual([3, 1]);
    expect(service.sessions[1].messages[0]).toContain('one and two make three');
  });

  test('a conflict with the branch goes back to the worker, and the result lands', async () => {
    const merging = 'git pull -q --no-rebase --no-edit -X ours origin main';
    const { service, box, repo, server, reply } = await start(kind, [GOOD, { ...GOOD, sh: merging }]);
    const { id } = await delegated(server, repo);
    const base = box.commit(repo, { 'sum.js': 'module.exports = (a, b) => b + a;\n' });
    expect((await server.call('task_land', { jobId: id })).job.reason).toBe('conflict');
    if (service.host) {
      expect((await reply(id)).reason).toBe('push_needed');
      box.git(repo, 'push', '--quiet');
    }
    expect(await reply(id)).toMatchObject({ status: 'VERIFIED', diff: { base, paths: ['sum.js'] } });
    expect(service.sessions.at(-1).messages.at(-1)).toContain(`has moved to ${base}`);
    expect((await server.call('task_land', { jobId: id })).job.status).toBe('LANDED');
  });

  test('a cancelled task goes on with its kept work, and lands on the branch as it is by then', async () => {
    const { service, box, repo, server, delegate, reply } = await start(kind, [BAD, { stuck: true }, GOOD]);
    const id = await delegate();
    await until(() => service.sessions[0]?.turns.length === 2);
    expect((await server.call('job_cancel', { jobId: id })).job.diff).toMatchObject(BOTH);
    const base = box.commit(repo, { 'later.txt': 'later\n' });
    if (service.host) box.git(repo, 'push', '--quiet');
    const card = await reply(id);
    expect(card).toMatchObject({ status: 'VERIFIED', diff: BOTH });
    // An agent that pushes goes on with its own branch, and the landing moves its change.
    if (service.host) expect(service.sessions.map(({ turns }) => turns.length)).toEqual([3]);
    else expect([card.diff.base, await service.sessions[1].sh('cat repo/later.txt')]).toEqual([base, 'later\n']);
    expect((await server.call('task_land', { jobId: id })).job.status).toBe('LANDED');
    expect(box.git(repo, 'rev-parse', 'HEAD^')).toBe(base);
  });

  test('a session that cannot be followed is stopped when its task fails', async () => {
    const { service, server, delegate } = await start(kind, [{ stuck: true }]);
    service.fault({ on: 'turns', status: 400, times: 3 });
    expect(await settled(server, await delegate())).toMatchObject({ status: 'FAILED', reason: 'worker_failed' });
    expect([service.sessions.length, service.isAtWork()]).toEqual([1, false]);
  });

  test('a cancel stops a session whose start was never answered, or says that it could not', async () => {
    const { service, server, delegate } = await start(kind, [{ stuck: true }, { stuck: true }]);
    const cancel = async (jobId) => (await server.call('job_cancel', { jobId })).job;
    service.fault({ on: 'create', when: 'after', stall: true });
    const unanswered = await delegate();
    await until(service.isAtWork);
    expect(await cancel(unanswered)).toMatchObject({
      status: 'CANCELLED',
      session: { id: service.sessions[0].id },
      usage: turns(1),
    });
    expect(service.isAtWork()).toBe(false);

    service.fault({ on: kind === 'cursor-cloud' ? 'cancel' : 'events', status: 503, times: Infinity });
    const unstoppable = await delegate();
    await until(service.isAtWork);
    expect((await cancel(unstoppable)).warnings).toEqual([
      expect.stringContaining(`${service.sessions[1].id} could not be stopped`),
    ]);
  });
});

describe('openai-cloud', () => {
  test('it needs no remote, and is sent the files of the base and nothing else', async () => {
    const large = randomBytes(9 * 2 ** 20);
    const { service, box, repo, server } = await start('openai-cloud', [GOOD], {
      ...NODE_PROJECT,
      'old.txt': 'history',
    });
    box.git(repo, 'switch', '--quiet', '-c', 'other');
    box.commit(repo, { 'other.txt': 'another branch' });
    box.git(repo, 'switch', '--quiet', 'main');
    box.commit(repo, { 'old.txt': null, 'large.bin': large });
    writeFiles(repo, { 'sum.js': 'stashed' });
    box.git(repo, 'stash');
    writeFiles(repo, { 'untracked.txt': 'private', 'sum.js': 'uncommitted' });
    expect(await delegated(server, repo)).toMatchObject({
      status: 'VERIFIED',
      warnings: [expect.stringContaining('uncommitted')],
    });

    const sent = await service.sessions[0].sh('cd repo && git verify-pack -v .git/objects/pack/*.idx');
    const ids = (text) => text.match(/^[0-9a-f]{40}/gm).sort();
    expect(ids(sent)).toEqual(ids(box.git(repo, 'rev-list', '--objects', 'HEAD^{tree}')));
    expect(service.count('upload')).toBe(1);
  });

  test('no work is lost with a sandbox that expires or is replaced, or with a change that is not handed in', async () => {
    const { service, repo, server, reply } = await start('openai-cloud', [
      { ...BAD, forgets: true },
      {},
      ASK,
      { files: { 'more.txt': 'more\n' }, ...ASK },
      { ...GOOD, resets: true },
      GOOD,
    ]);
    const { id } = await delegated(server, repo);
    service.sessions[0].sandbox = 'expired';
    expect((await reply(id, { message: 'Plus.' })).reason).toBe('question');
    expect(await reply(id, { message: 'Plus!' })).toMatchObject({
      status: 'VERIFIED',
      diff: { paths: ['more.txt', ...BOTH.paths] },
    });
    expect(service.sessions.map(({ messages }) => messages.length)).toEqual([3, 2, 1]);
  });

  test('a session that halts in the middle of a turn is not waited for', async () => {
    const { service, server, delegate } = await start('openai-cloud', [{ stuck: true }, { stuck: true }]);
    const id = await delegate();
    for (const [index, status] of ['requires_action', 'budget_reached'].entries()) {
      const session = await until(() => service.sessions[index]?.turns.length && service.sessions[index]);
      session.sandbox = 'expired';
      session.view.status = status;
    }
    const card = await settled(server, id);
    expect(card).toMatchObject({ reason: 'quota', detail: expect.stringContaining('spending limit') });
    expect(card.usage.costUsd).toBeUndefined();
  });
});

describe('cursor-cloud', () => {
  test('it waits for the push, revives an archived agent, and leaves out what that merged from the branch', async () => {
    const merging = { ...GOOD, sh: 'git pull -q --no-rebase --no-edit origin main' };
    const { service, box, repo, server, reply } = await start('cursor-cloud', [{ ...BAD, ...ASK }, merging]);
    service.fault({ on: 'usage', status: 403 });
    service.fault({ on: 'stream', status: 410, times: Infinity });
    box.commit(repo, { 'ahead.txt': 'ahead\n' });
    const { id, reason } = await delegated(server, repo);
    expect([reason, service.sessions]).toEqual(['push_needed', []]);
    box.git(repo, 'push', '--quiet');
    expect(await reply(id)).toMatchObject({ reason: 'question', detail: 'Which sign?' });

    Object.assign(service.sessions[0], { isArchived: true, isUnbilled: true });
    const base = box.commit(repo, { 'later.txt': 'later\n' });
    box.git(repo, 'push', '--quiet');
    const card = await reply(id, { message: 'Plus.' });
    expect(card).toMatchObject({ status: 'VERIFIED', diff: { ...BOTH, base } });
    const unknown = { tokensUnknownFor: [card.provider], costUnknownFor: [card.provider] };
    expect([card.usage, service.sessions.length]).toEqual([unknown, 1]);
    expect(box.git(repo, 'for-each-ref')).not.toContain('cursor/');
  });

  test('a cancelled task keeps what was pushed, and the agent can be verified by its id under any profile', async () => {
    const { service, box, repo, server, delegate } = await start('cursor-cloud', [{ ...GOOD, stuck: true }]);
    const id = await delegate();
    await until(() => service.sessions[0]?.turns[0].hasPushed);
    expect((await server.call('job_cancel', { jobId: id })).job.diff).toMatchObject({ paths: ['sum.js'] });

    Object.assign(service.sessions[0].turns[0], { status: 'FINISHED' });
    box.profile({ worker: 'codex' });
    const { job } = await server.call('task_verify', { repoPath: repo, session: service.sessions[0].id });
    expect(await settled(server, job.id)).toMatchObject({ status: 'VERIFIED', provider: 'cursor-cloud' });
  });
});
