import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isOver } from '../../ledger/task.ts';
import { TriangleError } from '../../src/base/errors.ts';
import { TOOL_TERMS } from '../../src/base/terms.ts';
import { ACTION_NAMES, actionsOf } from '../../src/core/actions.ts';
import { nextStepOf } from '../../src/core/advice.ts';
import { isContested, keyOf } from '../../src/core/attempts.ts';
import { TRANSITIONS } from '../../src/core/events.ts';
import { mayJoinBatch } from '../../src/core/landing.ts';
import { attemptOf, resultOf, withResult } from '../../src/core/rounds.ts';
import { riskKindsOf } from '../../src/core/standing.ts';
import { transition } from '../../src/core/transition.ts';
import { identify } from '../../src/system/process-table.ts';
import { landTask } from '../../src/tasks/land/request.ts';
import { replyToTask } from '../../src/tasks/reply.ts';
import { sandbox } from '../support/index.ts';
import { taskRecord } from '../support/records.ts';
import { eventOf, lives } from './lives.ts';

const seeded = { seed: 15, numRuns: 400 };
const moments = fc.sample(lives, seeded).flat();
const forEveryMoment = (check) =>
  fc.assert(
    fc.property(lives, (life) => void life.forEach(check)),
    seeded,
  );

/** An action as a person would ask for it, whether or not the task offers it. */
const asking = (task, name) => actionsOf(task).find((each) => each.name === name) ?? { name, risks: riskKindsOf(task) };
const isOffered = (task, name) => actionsOf(task).some((each) => each.name === name);

test('the random lives reach every status, and both offer and withhold every action', () => {
  const statuses = new Set(Object.values(TRANSITIONS).flatMap(({ to }) => to));
  expect(new Set(moments.map(({ status }) => status))).toEqual(statuses);
  for (const name of ACTION_NAMES) expect(new Set(moments.map((task) => isOffered(task, name))).size, name).toBe(2);
});

test('every action that a task offers is accepted, and every other is refused', () => {
  forEveryMoment((task) => {
    for (const name of ACTION_NAMES) {
      const act = () => transition(task, eventOf(asking(task, name)));
      if (isOffered(task, name)) expect([act().status, act().reason]).not.toEqual([task.status, task.reason]);
      else expect(act, name).toThrow(TriangleError);
    }
  });
});

test('the operations behind the tools accept and refuse the same', async () => {
  const runtime = sandbox().runtime();
  // A living owner keeps the scheduler from starting anything.
  const supervision = { maxParallel: 0, environment: {}, keys: [], owner: await identify(process.pid) };
  const situationOf = (task) =>
    JSON.stringify([
      task.status,
      isOffered(task, 'choose') || task.reason,
      ACTION_NAMES.filter((name) => isOffered(task, name)),
    ]);
  // A reply to a pull request depends on what GitHub says, and a contest starts without a slot. Both have tests of their own.
  const local = moments.filter((task) => task.status !== 'PR_OPENED' && !isContested(task));
  const situations = new Map(local.map((task) => [situationOf(task), task]));
  expect(situations.size).toBeGreaterThan(30);

  // Those that are over have no owner, and find the only slot taken.
  await runtime.store.create(taskRecord('task-busy', { status: 'WORKING', supervision }));
  // Every call looks at every job that has a supervisor.
  const release = async (id) => void (await runtime.store.update(id, () => ({ supervision: undefined })));
  let count = 0;
  for (const [situation, task] of situations) {
    let jobId;
    for (const name of ACTION_NAMES.filter((each) => each !== 'cancel')) {
      const own = {
        id: `task-${count++}`,
        supervision: isOver(task.status) ? undefined : supervision,
      };
      jobId ??= (await runtime.store.create({ ...task, ...own })).record.id;
      const { type, ...args } = eventOf(asking(task, name));
      const operation = type === 'land' ? landTask : replyToTask;
      await operation(runtime, { jobId, ...args }, 0).catch((error) => expect(error).toBeInstanceOf(TriangleError));
      const { status, reason } = await runtime.store.get(jobId);
      // A reply to a task that waits for a reset leaves it QUEUED, for a slot.
      const hasMoved = status !== task.status || reason !== task.reason;
      expect(hasMoved, `${name} in ${situation}`).toBe(isOffered(task, name));
      if (hasMoved) jobId = await release(jobId);
    }
    if (jobId) await release(jobId);
  }
  await release('task-busy');
});

test('every change of status is in the timeline with an event that the table allows', () => {
  fc.assert(
    fc.property(lives, (life) => {
      const { timeline } = life.at(-1);
      expect(timeline.map(({ status }) => status)).toEqual(life.map(({ status }) => status));
      for (const [index, { event, status }] of timeline.slice(1).entries()) {
        expect(TRANSITIONS[event].from).toContain(timeline[index].status);
        expect(TRANSITIONS[event].to).toContain(status);
      }
    }),
    seeded,
  );
});

test("the store refuses a task's status from anywhere but the transition function", async () => {
  const { store } = sandbox().runtime();
  await store.create(taskRecord('task-1', { status: 'NEEDS_REVIEW' }));
  await expect(store.update('task-1', () => ({ status: 'VERIFIED' }))).rejects.toThrow('transition');
  expect((await store.get('task-1')).status).toBe('NEEDS_REVIEW');
});

test('a task is VERIFIED or lands only with a pass on its own tree, and no round holds evidence of another', () => {
  forEveryMoment((task) => {
    for (const { change, evidence } of attemptOf(task).rounds) if (evidence) expect(evidence.tree).toBe(change.tree);
    if (!['VERIFIED', 'LANDING'].includes(task.status)) return;
    expect(resultOf(task).evidence.outcome).toBe('passed');
    expect(riskKindsOf(task)).toEqual(task.status === 'LANDING' ? task.landing.acceptedRisks : []);
  });
});

test('only a task that was told to lands by itself, and none is repaired more often than it may be', () => {
  forEveryMoment((task) => {
    const { status, event } = task.timeline.at(-1);
    if (status === 'LANDING' && event !== 'land') {
      expect(riskKindsOf(task)).toEqual([]);
      expect(task.landing.mode).toBe(task.pullRequest ? 'pr' : task.land === 'auto' && 'merge');
    }
    expect(task.request.repairs).toBeLessThanOrEqual(task.maxRepairs);
  });
});

test('a task whose check at landing failed or found a risk joins no batch', () => {
  const landing = moments.find(mayJoinBatch);
  const found = (fields) => withResult(landing, { evidence: { ...resultOf(landing).evidence, ...fields } });
  expect([{ outcome: 'checks_failed' }, { risks: [{ kind: 'flaky' }] }].map(found).map(mayJoinBatch)).toEqual([
    false,
    false,
  ]);
});

test('a task that is taken up again has what its next step needs, and a pull request is only ever added to', () => {
  expect(moments.some(({ status, pullRequest }) => status === 'LANDING' && pullRequest)).toBe(true);
  forEveryMoment((task) => {
    if (isContested(task)) return;
    if (task.status === 'WORKING') expect(attemptOf(task).worker).toBeDefined();
    if (task.status === 'CHECKING') expect(resultOf(task).change).toBeDefined();
    if (task.status === 'LANDING' && task.pullRequest) expect(task.landing.mode).toBe('pr');
  });
});

test('attempts keep their numbers and their work, and all but the one that the task stands on say how they ended', () => {
  const events = new Set(moments.map(({ timeline }) => timeline.at(-1).event));
  expect([...events]).toEqual(expect.arrayContaining(['handed_over', 'decided']));
  fc.assert(
    fc.property(lives, (life) => {
      for (const [index, task] of life.entries()) {
        expect(task.attempts.map(({ number }) => number - 1)).toEqual([...task.attempts.keys()]);
        expect(new Set(task.attempts.map((each) => keyOf(task, each))).size).toBe(task.attempts.length);
        if (isContested(task)) continue;
        const others = task.attempts.filter((each) => each !== attemptOf(task));
        expect(task.attempts.filter(({ standing }) => standing)).toEqual(others);
        expect([task.provider, Boolean(task.choice)]).toEqual(
          others.length > 0 ? [attemptOf(task).worker.name, true] : [life[0].provider, false],
        );
        const wereAside = others.filter(({ number }) => life[index - 1].attempts[number - 1].standing);
        for (const { number, rounds } of wereAside) expect(rounds).toEqual(life[index - 1].attempts[number - 1].rounds);
      }
    }),
    seeded,
  );
});

test('workers take over in the order listed, with their own keys, and no task rests on a setback while one is left', () => {
  forEveryMoment((task) => {
    if (!task.fallbacks) return;
    const [before, last] = task.timeline.slice(-2);
    expect(task.attempts.map(({ worker }) => worker.name)).toEqual(
      ['coder', 'second', 'third'].slice(0, task.attempts.length),
    );
    if (last?.event === 'handed_over') {
      expect(task.launchSettings.keys).toEqual([task.provider]);
      const kept = resultOf({ ...task, chosen: task.attempts.findLast((each) => each.standing).number }).change;
      expect(resultOf(task).change).toEqual(kept?.files ? kept : undefined);
      expect(resultOf(task).evidence).toBeUndefined();
    }
    const isSetback = before.status === 'WORKING' && ['auth', 'quota', 'timed_out'].includes(task.reason);
    if (isSetback) expect(task.fallbacks).toEqual([]);
  });
});

test('a wait for keys leaves every task with its worker and its turn', () => {
  for (const task of moments.filter(({ status }) => status === 'WORKING')) {
    const turn = { handoffId: 'handoff-1' };
    const paused = transition({ ...task, turn }, { type: 'keys_missing', detail: 'It needs KEY.' });
    expect(paused).toMatchObject({ status: 'NEEDS_INPUT', attempts: task.attempts, turn });
  }
});

test('an attempt that is chosen gets the review that it lacks, and no repair', () => {
  const choices = moments.flatMap((task) =>
    actionsOf(task).flatMap((action) =>
      action.name === 'choose' ? { ...task, ...transition(task, eventOf(action)) } : [],
    ),
  );
  const unreviewed = choices.filter((task) => task.verifier && !resultOf(task).review);
  expect(unreviewed.length).toBeGreaterThan(0);
  for (const task of unreviewed) {
    const evidence = { outcome: 'passed', tree: resultOf(task).change.tree, commands: [], risks: [] };
    const passed = withResult({ ...task, status: 'CHECKING' }, { evidence });
    expect(transition(passed, { type: 'checked' }).status).toBe('REVIEWING');
    const rejected = withResult(
      { ...passed, status: 'REVIEWING' },
      { review: { verdict: 'fail', findings: [], summary: 'No' } },
    );
    expect(transition(rejected, { type: 'reviewed' }).reason).toBe('verifier_rejected');
  }
});

test('attempts that never began stay cancelled when another is taken up', () => {
  const queued = moments.find((task) => isContested(task) && task.status === 'QUEUED' && !task.attempts[0].standing);
  const { attempts } = transition({ ...queued, status: 'CANCELLED' }, { type: 'reply', attempt: 2, message: 'Go' });
  expect(attempts.map(({ standing }) => standing?.status)).toEqual(['CANCELLED', undefined, 'CANCELLED']);
});

test('a change that was made by hand is verified only with a review of its own', () => {
  const byHand = moments.filter((task) => task.status === 'VERIFIED' && task.verifier && resultOf(task).isByHand);
  expect(byHand.length).toBeGreaterThan(0);
  for (const task of byHand) expect(resultOf(task).review.verdict).toBe('pass');
});

test('the advice names no action that would be refused, and a task that waits always has a way on', () => {
  const terms = { ...TOOL_TERMS, ...Object.fromEntries(ACTION_NAMES.map((name) => [name, `<${name}>`])) };
  forEveryMoment((task) => {
    const advice = nextStepOf(task, terms);
    const named = ACTION_NAMES.filter((name) => advice.includes(`<${name}>`));
    expect(named.filter((name) => !isOffered(task, name))).toEqual([]);
    if (task.status.startsWith('NEEDS_') && named.length === 0)
      expect(advice).toMatch(/verify again|yourself|already|no change/);
  });
});

test('an action on a tree, a plan or a question that has been replaced is refused', () => {
  forEveryMoment((task) => {
    for (const action of actionsOf(task).filter(({ tree, asked }) => tree ?? asked)) {
      const other = { ...action, ...(action.tree ? { tree: 'f'.repeat(40) } : { asked: 'another' }) };
      expect(() => transition(task, eventOf(other))).toThrow(expect.objectContaining({ code: 'stale' }));
    }
  });
});
