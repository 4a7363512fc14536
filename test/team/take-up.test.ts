import { expect, test } from 'vitest';
import { updateAs } from '../../ledger/store.ts';
import { takeUp } from '../../src/team/runner/take-up.ts';
import { sandbox } from '../support/index.ts';
import { taskRecord } from '../support/records.ts';

const runnerIn = (home, id) => ({ id, name: home, home });
const UNDER_WAY = { status: 'RUNNING', lastRun: { startedAt: '2026-01-01T00:00:00Z' } };
const ENDED = { status: 'COMPLETED', lastRun: { finishedAt: '2026-01-01T00:01:00Z', ending: 'finished' } };

test.each([
  ['WORKING', 'west', UNDER_WAY, undefined],
  ['REVIEWING', 'east', UNDER_WAY, undefined],
  ['WORKING', 'east', ENDED, undefined],
  ['WORKING', 'west', ENDED, 'turn'],
  ['REVIEWING', 'east', ENDED, 'turn'],
])(
  'only a turn whose result is at hand stands, also after a taker was lost half-way (%#)',
  async (status, home, run, stands) => {
    const runtime = sandbox().runtime();
    await runtime.store.create({ id: 'turn', kind: 'handoff', provider: 'coder', taskId: 'task', ...run });
    await runtime.store.create(
      taskRecord('task', { status, runner: runnerIn('west', 'lost'), turn: { handoffId: 'turn' } }),
    );
    const update = (...args) => updateAs(runtime.store, ...args);
    const dying = (kind, ...rest) => (kind === 'task' ? Promise.reject(new Error('killed')) : update(kind, ...rest));

    await expect(takeUp({ runtime, jobId: 'task', update: dying }, runnerIn(home, 'second'))).rejects.toThrow('killed');
    const { turn } = await takeUp({ runtime, jobId: 'task', update }, runnerIn(home, 'third'));
    expect(turn?.handoffId).toBe(stands);
  },
);
