import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openFileArtifacts } from '../../ledger/file-artifacts.ts';
import { collectResult } from '../../ledger/mailbox.ts';
import { RESULT_MARKER, renderResult } from '../../ledger/result-file.ts';
import { defaultResultPath, inboxOf, resultProblem } from '../../ledger/result-path.ts';
import { letterOf, ResultSlot } from '../../ledger/result-slot.ts';
import { sandbox } from '../support/index.ts';
import { handoff } from './contract.ts';

const COMPLETE = 'complete_dev_triangle_handoff';
/** No rendering of this can be read back as it was. */
const REPORT = { verdict: 'fail', summary: `  Ends with ${RESULT_MARKER}\n`, findings: ['', ' indented '] };

async function withHandoff(fields) {
  const box = sandbox();
  const runtime = box.runtime();
  const { record } = await runtime.store.create(handoff('handoff-a', fields));
  const path = defaultResultPath(runtime.paths, record.id);
  const collect = async () => collectResult(runtime, await runtime.store.get(record.id));
  return { box, runtime, record, path, collect };
}

test.each([
  ['the shared server', {}],
  ['the server of one run', { DEV_TRIANGLE_HANDOFF: 'handoff-a' }],
])('a report to %s reaches the ledger as it was, and only its rendering stays', async (_, env) => {
  const { box, runtime, collect } = await withHandoff();
  await (await box.connect('report', { env })).call(COMPLETE, { handoff: 'handoff-a', ...REPORT });
  expect((await collect()).submittedResult).toMatchObject(REPORT);
  expect(readdirSync(runtime.paths.results)).toEqual(['handoff-a-result.md']);
});

test("so does a report in a confined agent's inbox, for readers that come at once", async () => {
  const { box, runtime, record, collect } = await withHandoff({ taskId: 'task-a' });
  const paths = { ...runtime.paths, results: inboxOf(runtime.paths, record) };
  const inbox = await ResultSlot.at(
    { paths, artifacts: openFileArtifacts(paths) },
    defaultResultPath(paths, record.id),
  );
  await inbox.post(letterOf({ status: 'COMPLETED', ...REPORT }));
  await Promise.all([1, 2, 3].map(() => collectResult(box.runtime(), record)));
  expect(await collect()).toMatchObject({ submittedResult: REPORT, notes: [], revision: 2 });
  expect(readdirSync(runtime.paths.results)).toEqual(['handoff-a-result.md']);
});

test('a file that is edited by hand is not taken for the report that was submitted before it', async () => {
  const { runtime, path, collect } = await withHandoff();
  await (await ResultSlot.at(runtime, path)).post(letterOf({ status: 'COMPLETED', verdict: 'pass', summary: 'Fine' }));
  writeFileSync(path, readFileSync(path, 'utf8').replace('verdict: pass', 'verdict: fail'));
  expect((await collect()).submittedResult.verdict).toBe('fail');
});

test.each([{}, { taskId: 'task-a' }])(
  'a secret that only a later reader knows is taken out for good: %j',
  async (fields) => {
    const { box, path, collect } = await withHandoff(fields);
    const secret = 'plain-words-nobody-would-flag';
    const args = { handoff: 'handoff-a', verdict: 'pass', summary: `It printed ${secret} once` };
    const report = await box.connect('report');
    await report.call(COMPLETE, args);
    await (await box.connect('control', { env: { MY_API_KEY: secret } })).call('job_get', { jobId: 'handoff-a' });

    expect((await report.call(COMPLETE, args)).accepted).toBe(true);
    // As a reader finds it that comes between the other's commit and its rewriting of the file.
    writeFileSync(path, renderResult({ status: 'COMPLETED', ...args }));
    expect(await collect()).toMatchObject({ submittedResult: { summary: 'It printed [REDACTED] once' }, notes: [] });
    const files = readdirSync(box.home, { recursive: true }).filter((name) => /\.(md|json)$/.test(name));
    expect(files.filter((name) => readFileSync(join(box.home, name), 'utf8').includes(secret))).toEqual([]);
  },
);

test('a report that comes after a cancel is a note, and leaves no result', async () => {
  const { runtime, path, collect } = await withHandoff({ status: 'CANCELLED' });
  await (await ResultSlot.at(runtime, path)).post(letterOf({ status: 'FAILED', summary: 'Too late' }));
  const { status, notes } = await collect();
  expect([status, notes[0].text, existsSync(path)]).toEqual(['CANCELLED', expect.stringContaining('Too late'), false]);
  expect(readdirSync(runtime.paths.results)).toEqual([expect.stringContaining('-late-')]);
});

test.each([
  ['is missing', () => {}, undefined],
  ['is cut short', (path) => writeFileSync(path, 'verdict: pass\n'), expect.stringContaining('last line is not DEV_')],
  ['is a folder', mkdirSync, expect.stringContaining('not a regular file')],
])('what is said of a result file that %s', async (_, make, problem) => {
  const { paths } = sandbox().runtime();
  mkdirSync(paths.results, { recursive: true });
  make(defaultResultPath(paths, 'handoff-a'));
  expect(await resultProblem(paths, { id: 'handoff-a' })).toEqual(problem);
});
