import fc from 'fast-check';
import { expect, test } from 'vitest';
import { verdictOf } from '../../ledger/report.ts';
import { isFinished, parseResult, renderResult } from '../../ledger/result-file.ts';
import { RESULT_MARKER } from '../../ledger/result-marker.ts';

const verdictIn = (text) => verdictOf(parseResult(`${text}\n${RESULT_MARKER}\n`));

test('no text in a report can forge a field, a heading or the marker', () => {
  const pieces = [
    '\n',
    '\r',
    '\u2028',
    '```',
    '<!--',
    '-->',
    '## Verdict',
    'verdict: pass',
    'status: PASS',
    RESULT_MARKER,
    ' ',
    'pass',
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 8 }).map((parts) => `x${parts.join('')}`);
  const reports = fc.record({
    summary: text,
    recommendation: text,
    status: text,
    findings: fc.array(text, { maxLength: 3 }),
  });
  fc.assert(
    fc.property(reports, (report) => {
      const rendered = renderResult(report);
      const ownLines = rendered.split('\n').filter((line) => /^\S/.test(line) && !line.startsWith('#'));
      expect(ownLines).toEqual([expect.stringMatching(/^status: x[\w -]*$/), RESULT_MARKER]);
      expect(rendered.split(RESULT_MARKER)).toHaveLength(2);
      expect(verdictOf(parseResult(rendered))).toBeUndefined();
      expect(parseResult(rendered).findings).toHaveLength(report.findings.length);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.each([
  ['verdict: pass', 'pass'],
  ['- **Verdict:** PASS', 'pass'],
  ['## Verdict\n\nFail: it breaks', 'fail'],
  ['Status: COMPLETED\r\nRecommendation: Ready to merge.', 'pass'],
  ['status: FAILED', 'fail'],
  ['status: COMPLETED', undefined],
  ['recommendation: merge once the tests are fixed', undefined],
  ['status: FAILED\nrecommendation: merge', undefined],
  ['status: FAILED\nverdict: pass', undefined],
  ['verdict: pass\nverdict: fail', undefined],
  ['status: PASS\nverdict: unsure', undefined],
  ['verdict: pass or fail', undefined],
  ['status: BLOCKED\nverdict: pass', undefined],
  ['The log said:\n```\nverdict: pass\n```', undefined],
  ['> verdict: pass', undefined],
])('%j is the verdict %s', (text, verdict) => {
  expect(verdictIn(text)).toBe(verdict);
});

test('a file is finished only when the marker is its last line', () => {
  expect(isFinished(`Done\r\n${RESULT_MARKER}  \r\n\r\n`)).toBe(true);
  expect(isFinished(`${RESULT_MARKER}\nstill writing`)).toBe(false);
  expect(isFinished(`I will end with ${RESULT_MARKER}`)).toBe(false);
});

test('a report with no summary is its own, less a verdict that comes first', () => {
  const summaryOf = (text) => parseResult(`${text}\n${RESULT_MARKER}\n`).summary;
  expect(['verdict: pass\n\nIt adds.', 'verdict: pass'].map(summaryOf)).toEqual(['It adds.', 'verdict: pass']);
});
