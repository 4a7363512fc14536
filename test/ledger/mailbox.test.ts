import { mkdirSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { resultProblem } from '../../ledger/mailbox.ts';
import { defaultResultPath } from '../../ledger/result-path.ts';
import { sandbox } from '../support/index.ts';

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
