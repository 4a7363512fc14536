import { expect, onTestFinished, test, vi } from 'vitest';
import { processTable } from '../../src/system/process-table.ts';
import { endTree } from '../../src/system/process-tree.ts';

test('without process groups, the orphans of a root that has just ended are found by their parent', async () => {
  onTestFinished(() => vi.restoreAllMocks());
  let rows = [
    { pid: 9_000_002, parent: 9_000_001, started: '200' },
    { pid: 9_000_003, parent: 9_000_002, started: '300' },
    { pid: 9_000_004, parent: 9_000_001, started: '050' },
  ];
  vi.spyOn(processTable, 'rows').mockImplementation(async () => rows);
  vi.spyOn(processTable, 'marked').mockResolvedValue([]);
  vi.spyOn(process, 'kill').mockImplementation((pid) => {
    rows = rows.filter((row) => row.pid !== pid);
  });
  await endTree({ root: { pid: 9_000_001, started: '100' }, marker: 'none', rootJustEnded: true });
  expect(rows.map(({ pid }) => pid)).toEqual([9_000_004]);
});
