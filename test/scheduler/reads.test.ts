import { appendFileSync, writeFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { catchUp } from '../../src/scheduler/scheduler.ts';
import { withHandoff } from '../handoffs/support.ts';

test('a reader lists no records after its first look, and still sees a report that is finished later', async () => {
  const { box, handoff } = await withHandoff(undefined);
  const runtime = box.runtime();
  await catchUp(runtime, 'all');
  const list = vi.spyOn(runtime.store, 'list');
  const look = async () => {
    await catchUp(runtime, 'all');
    return [box.ledger().handoffs[0].status, list.mock.calls.length];
  };

  expect(await look()).toEqual(['READY', 0]);
  writeFileSync(handoff.resultPath, 'Half a report\n');
  expect(await look()).toEqual(['READY', 0]);
  appendFileSync(handoff.resultPath, 'DEV_TRIANGLE_RESULT_READY\n');
  expect(await look()).toEqual(['COMPLETED', 0]);
});
