import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { summarize } from '../../ledger/stored.ts';
import { groupOf } from '../../src/jobs/groups.ts';
import { readJob } from '../../src/jobs/read.ts';
import { withHandoff } from '../handoffs/support.ts';
import { sandbox, writeFiles } from '../support/index.ts';

test('job_list filters jobs and handoffs alike, newest last, and pages to the end', async () => {
  const box = sandbox();
  const records = (prefix, provider) =>
    Array.from({ length: 130 }, (_, index) => ({
      id: `${prefix}${index}`,
      provider,
      title: 't'.repeat(300),
      status: index % 2 ? 'FAILED' : 'COMPLETED',
      repoPath: index < 3 ? box.root : '/elsewhere',
    }));
  writeFiles(box.home, {
    'jobs.json': { schemaVersion: 1, jobs: records('j', 'jules'), handoffs: records('h', 'antigravity') },
  });
  const server = await box.connect();
  await server.call('job_update', { jobId: 'h0', notes: 'Moves the others to the archive' });
  const ids = ({ jobs, handoffs }) => [...jobs, ...handoffs].map(({ id }) => id);

  expect(ids(await server.call('job_list', { status: 'failed', limit: 2 }))).toEqual(['j127', 'j129', 'h127', 'h129']);
  expect(ids(await server.call('job_list', { provider: 'jules', repoPath: box.root }))).toEqual(['j0', 'j1', 'j2']);
  const seen = [];
  for (let cursor, first = true; first || cursor; first = false) {
    const { content, structuredContent } = await server.raw('job_list', { cursor });
    expect(content[0].text.length).toBeLessThan(12_000);
    expect(JSON.parse(content[0].text)).toEqual(structuredContent);
    seen.push(...ids(structuredContent));
    cursor = structuredContent.nextCursor;
  }
  expect([seen.length, new Set(seen).size]).toEqual([260, 260]);
});

test('job_update sets a free status with a note, and job_cancel closes a READY handoff for good', async () => {
  const { server, handoff } = await withHandoff();
  const jobId = handoff.id;
  const { handoff: updated } = await server.call('job_update', { jobId, status: 'On hold', notes: 'Later' });
  expect(updated).toMatchObject({
    status: 'On hold',
    notes: [{ text: 'Later' }],
    timeline: [{ status: 'READY' }, { status: 'On hold' }],
  });
  await server.call('job_update', { jobId, status: 'READY' });
  expect((await server.call('job_cancel', { jobId })).handoff.status).toBe('CANCELLED');
  expect(await server.call('submit_antigravity_result', { handoff: jobId, summary: 'Late' })).toMatchObject({
    status: 'CANCELLED',
  });
  expect((await server.fail('job_wait', { jobIds: [jobId, 'nope'] })).code).toBe('not_found');
});

test('a long answer is cut with a path to the whole, and job_read pages through it without breaking a character', async () => {
  const { box, server, handoff } = await withHandoff();
  const summary = `${'"é😀\\'.repeat(12_000)} end`;
  const { content, structuredContent } = await server.raw('submit_antigravity_result', {
    handoff: handoff.id,
    summary,
  });
  expect(content[0].text.length).toBeLessThan(12_000);
  expect(structuredContent.truncated).toBe(true);
  expect(JSON.parse(readFileSync(structuredContent.fullPath, 'utf8')).result.content).toContain(summary);

  let whole = '';
  for (let offset = 0; offset !== undefined; ) {
    const page = await readJob(
      box.runtime(),
      { jobId: handoff.id, part: 'report', offset },
      new AbortController().signal,
    );
    expect(JSON.stringify(page).length).toBeLessThan(12_000);
    whole += page.text;
    offset = page.nextOffset;
  }
  expect(whole).toContain(summary);
});

test("a handoff's requestKey gives the same handoff again, and is refused for another request", async () => {
  const server = await sandbox().connect();
  const args = { objective: 'Check the sum', requestKey: 'once' };
  const first = await server.call('create_antigravity_handoff', args);
  expect(await server.call('create_antigravity_handoff', args)).toEqual(first);
  expect((await server.fail('create_antigravity_handoff', { ...args, objective: 'Other' })).code).toBe(
    'request_key_reused',
  );
});

test.each([
  ['needs_you', { status: 'VERIFIED', origin: 'ref' }],
  ['finished', { status: 'VERIFIED', origin: 'ref', isOnBranch: true }],
  ['finished', { status: 'NEEDS_REVIEW', origin: 'working_tree' }],
  ['needs_you', { status: 'NEEDS_INPUT', origin: 'working_tree' }],
])('a task is listed under %s as %j', (group, fields) => {
  expect(groupOf(summarize({ kind: 'task', fields }))).toBe(group);
});
