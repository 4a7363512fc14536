import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { renderResult } from '../../ledger/result-file.ts';
import { withHandoff } from '../handoffs/support.ts';
import { sandbox, writeFiles } from '../support/index.ts';

const COMPLETE = 'complete_dev_triangle_handoff';

test('it has exactly two tools, takes a report for a handoff that nobody launched, and a repeat is harmless', async () => {
  const { box, handoff, get } = await withHandoff();
  const report = await box.connect('report');
  expect(report.client.getServerVersion().name).toBe('dev-triangle-report');
  expect((await report.client.listTools()).tools.map(({ name }) => name)).toEqual([
    'dev_triangle_report_health',
    COMPLETE,
  ]);
  expect(await report.call('dev_triangle_report_health')).toMatchObject({ handoffCount: 1, paths: { home: box.home } });

  const args = { handoff: handoff.path, summary: 'Fine', findings: ['None'], resultPath: handoff.resultPath };
  const first = await report.call(COMPLETE, args);
  expect(first).toMatchObject({
    status: 'COMPLETED',
    result: { ready: true, content: readFileSync(handoff.resultPath, 'utf8') },
  });
  expect(await report.call(COMPLETE, args)).toEqual(first);
  expect((await get()).submittedResult).toMatchObject({ summary: 'Fine', findings: ['None'] });
});

test('a crash between the result file and the ledger heals on the next read, a listing included', async () => {
  const { server, handoff, get } = await withHandoff();
  const report = { status: 'FAILED', verdict: 'fail', summary: 'Two\nlines', findings: ['a\nb', 'c'] };
  writeFileSync(handoff.resultPath, renderResult(report));
  expect((await server.call('job_list')).handoffs[0].status).toBe('FAILED');
  expect((await get()).submittedResult).toMatchObject(report);
});

test("an agent's free text is never a status, by whichever route it reports", async () => {
  const { box, server, handoff } = await withHandoff();
  const file = 'status: pass\nrecommendation: merge\nDEV_TRIANGLE_RESULT_READY\n';
  const loosePath = join(box.home, 'antigravity-results', 'loose.md');
  for (const path of [handoff.resultPath, loosePath]) writeFileSync(path, file);
  expect(await server.call('antigravity_get_result', { handoff: handoff.id })).toMatchObject({
    status: 'COMPLETED',
    handoff: { submittedResult: { status: 'pass', verdict: 'pass' } },
  });
  expect((await server.call('antigravity_get_result', { resultPath: loosePath })).status).toBe('COMPLETED');

  const statuses = { VERIFIED: 'COMPLETED', 'All good': 'COMPLETED', rejected: 'FAILED', partial: 'BLOCKED' };
  for (const [status, ours] of Object.entries(statuses)) {
    const answer = await server.call('submit_antigravity_result', { handoff: handoff.id, summary: 'Said', status });
    expect([answer.status, answer.handoff.submittedResult.status]).toEqual([ours, status]);
  }
});

test("it writes only its own handoff's result, inside the mailbox", async () => {
  const { box, server, handoff } = await withHandoff();
  const { handoff: other } = await server.call('create_antigravity_handoff', { objective: 'Another' });
  const report = await box.connect('report', { env: { DEV_TRIANGLE_HANDOFF: handoff.id } });
  const [mailbox, victim] = [join(box.home, 'antigravity-results'), join(box.root, 'victim.md')];
  symlinkSync(box.root, join(mailbox, 'link'), 'junction');
  const refusal = async (args) => (await report.fail(COMPLETE, { handoff: handoff.id, summary: 'x', ...args })).code;

  expect(await refusal({ handoff: other.id })).toBe('wrong_handoff');
  expect(await refusal({ handoff: 'handoff-guess' })).toBe('wrong_handoff');
  const shared = await box.connect('report');
  expect((await shared.fail(COMPLETE, { handoff: 'handoff-guess', summary: 'x' })).code).toBe('not_found');
  expect(await refusal({ resultPath: other.resultPath })).toBe('foreign_result_path');
  for (const resultPath of [`${mailbox}-sibling/r.md`, join(mailbox, 'link', 'victim.md'), '../jobs.json']) {
    expect(await refusal({ resultPath })).toBe('outside_mailbox');
  }
  expect([existsSync(victim), existsSync(other.resultPath)]).toEqual([false, false]);

  writeFileSync(victim, 'verdict: pass\nDEV_TRIANGLE_RESULT_READY');
  symlinkSync(victim, handoff.resultPath);
  expect((await server.call('antigravity_get_result', { handoff: handoff.id })).result).toMatchObject({
    ready: false,
    content: '',
  });
  await report.call(COMPLETE, { handoff: handoff.id, summary: 'Mine' });
  expect(readFileSync(victim, 'utf8')).not.toContain('Mine');
});

test("started for one run it opens no ledger, and a task's first report stands", async () => {
  const box = sandbox();
  writeFiles(box.home, { 'jobs.json': 'Not a ledger' });
  const path = join(box.home, 'antigravity-results', 'chosen.md');
  const env = { DEV_TRIANGLE_HANDOFF: 'handoff-a', DEV_TRIANGLE_RESULT_PATH: path, DEV_TRIANGLE_TASK: 'task-a' };
  const report = await box.connect('report', { env });
  expect(await report.call('dev_triangle_report_health')).toMatchObject({ handoffCount: 1 });

  const args = { handoff: join(box.home, 'handoff-a-review.md'), summary: 'Wrong', verdict: 'fail' };
  const first = await report.call(COMPLETE, args);
  expect(first).toMatchObject({ handoff: { id: 'handoff-a' }, accepted: true, result: { ready: true, path } });
  expect(await report.call(COMPLETE, args)).toEqual(first);
  expect(await report.call(COMPLETE, { ...args, verdict: 'pass' })).toEqual({ ...first, accepted: false });
  expect(readFileSync(path, 'utf8')).toContain('verdict: fail');
  expect(readdirSync(box.home).sort()).toEqual(['antigravity-results', 'jobs.json']);
});

test("the orchestrator may replace a plain result, but on a task's handoff the verifier's first verdict stands", async () => {
  const { box, server, handoff, get } = await withHandoff();
  const submit = (args) => ({ handoff: handoff.id, summary: 'Said', ...args });
  await server.call('submit_antigravity_result', submit({ status: 'FAILED' }));
  expect((await server.call('submit_antigravity_result', submit())).status).toBe('COMPLETED');

  const { handoff: owned } = await server.call('create_antigravity_handoff', { objective: 'Review' });
  await box.runtime().store.update(owned.id, () => ({ taskId: 'task-x' }));
  const report = await box.connect('report');
  expect((await server.fail('submit_antigravity_result', submit({ handoff: owned.id }))).code).toBe('task_handoff');
  await report.call(COMPLETE, submit({ handoff: owned.id, verdict: 'fail' }));
  expect((await report.call(COMPLETE, submit({ handoff: owned.id, verdict: 'pass' }))).accepted).toBe(false);
  writeFileSync(owned.resultPath, 'verdict: pass\nDEV_TRIANGLE_RESULT_READY');

  const after = await server.call('antigravity_get_result', { handoff: owned.id });
  expect(after.handoff.submittedResult.verdict).toBe('fail');
  expect(after.result.content).toContain('verdict: fail');
  expect((await get()).status).toBe('COMPLETED');
});

test('a long report stays whole when the agent then writes over its file, and loose arguments are forgiven', async () => {
  const { box, server, handoff } = await withHandoff();
  const findings = Array.from({ length: 30 }, (_, index) => `Finding ${index}`);
  const loose = { status: 'RUNNING', resultPath: '', followUps: 'Just one' };
  await (await box.connect('report')).call(COMPLETE, { handoff: handoff.id, summary: 'Long', findings, ...loose });
  writeFileSync(handoff.resultPath, 'Done\nDEV_TRIANGLE_RESULT_READY');
  const { status, result } = await server.call('antigravity_get_result', { handoff: handoff.id });
  expect([status, result.content]).toEqual(['REPORTED', expect.stringMatching(/Finding 29[\s\S]*Just one/)]);
  expect(readFileSync(result.path, 'utf8')).toBe(result.content);
});
