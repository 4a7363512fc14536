import { expect, test } from 'vitest';
import { withChange, withNewRound } from '../../src/core/rounds.ts';
import { currentCard } from '../../src/tasks/card.ts';
import { titleOf } from '../../src/tasks/create.ts';
import { sandbox } from '../support/index.ts';
import { taskRecord } from '../support/records.ts';

test("a title is the goal's first line, without the mark of a heading", () => {
  expect(['\n## Fix it\nMore', '#12 is back'].map(titleOf)).toEqual(['Fix it', '#12 is back']);
});

const passed = { change: { tree: 't', files: 1 }, evidence: { outcome: 'passed', tree: 't', commands: [], risks: [] } };
const task = (fields) => taskRecord('task-1', { branch: 'main', timeline: [], ...fields });
const cardOf = (record) => currentCard(record, sandbox().runtime());

test('a patch that passed and met a conflict can be landed again, and one that never applied cannot', async () => {
  const conflict = { origin: 'patch', status: 'NEEDS_REVIEW', reason: 'conflict' };
  expect((await cardOf(task({ ...conflict, ...passed }))).next).toContain('task_land with tree "t" to try again');
  expect((await cardOf(task(conflict))).next).not.toContain('task_land');
});

test('a card advises no landing on a detached HEAD, and no reply where there is no worker', async () => {
  const evidence = { ...passed.evidence, risks: [{ kind: 'checks_weakened', detail: 'Skips one' }] };
  const risky = {
    ...passed,
    evidence,
    origin: 'ref',
    status: 'NEEDS_REVIEW',
    reason: 'checks_weakened',
    detail: 'Skips one',
  };
  expect((await cardOf(task(risky))).next).toMatch(/^[^_]*task_land .* acceptRisks \["checks_weakened"\][^_]*$/);
  expect((await cardOf(task({ ...risky, branch: undefined }))).next).toMatch(/^[^_]*HEAD was detached[^_]*$/);
});

test("a round's checks and verdict stand beside its own diff and no other", async () => {
  const review = { verdict: 'pass', summary: 'Good', findings: [] };
  const second = withNewRound(task({ ...passed, review, status: 'WORKING' }));
  expect(await cardOf(second)).toMatchObject({ rounds: 2, diff: { round: 1, tree: 't' }, verdict: 'pass' });
  const changed = withChange(second, { tree: 'u', files: 1 });
  expect(await cardOf(changed)).toMatchObject({ diff: { round: 2, tree: 'u' }, checks: undefined, verdict: undefined });
  expect(changed.attempts[0].rounds[0]).toMatchObject({ ...passed, review });
});
