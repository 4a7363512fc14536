import { expect, test } from 'vitest';
import { nextAction } from '../../src/tasks/card.ts';
import { titleOf } from '../../src/tasks/create.ts';

test("a title is the goal's first line, without the mark of a heading", () => {
  expect(['\n## Fix it\nMore', '#12 is back'].map(titleOf)).toEqual(['Fix it', '#12 is back']);
});

test('a patch that passed and met a conflict can be landed again, and one that never applied cannot', () => {
  const task = { origin: 'patch', status: 'NEEDS_REVIEW', reason: 'conflict' };
  const passed = { change: { tree: 't', files: 1 }, evidence: { outcome: 'passed', tree: 't' } };
  expect(nextAction({ ...task, ...passed })).toContain('call task_land again');
  expect(nextAction(task)).not.toContain('task_land');
});
