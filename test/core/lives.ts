import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { firstRevision, nextRevision, parseStored } from '../../ledger/stored.ts';
import { isCheckOnly, isRunningStatus } from '../../ledger/task.ts';
import { actionsOf } from '../../src/core/actions.ts';
import { isContested, standingNow } from '../../src/core/attempts.ts';
import { withLanding } from '../../src/core/landing.ts';
import {
  attemptOf,
  resultOf,
  withAttempt,
  withChange,
  withEachAttempt,
  withNewRound,
  withResult,
  withRound,
} from '../../src/core/rounds.ts';
import { transition } from '../../src/core/transition.ts';
import { taskRecord } from '../support/records.ts';

const agent = (name) => ({ name, kind: 'command', env: [] });
const changeOf = (seed, files = 1) => {
  const tree = String(seed).padEnd(40, 'a');
  return { base: 'b', commit: tree, tree, files, insertions: files, deletions: 0, paths: [] };
};

/** The event that a person's action is. */
export function eventOf({ name, attempt = 9, tree, asked, risks = [] }) {
  return {
    approve: { type: 'reply', approvePlan: true, asked },
    retry: { type: 'reply' },
    reply: { type: 'reply', message: 'Once more', asked },
    recheck: { type: 'reply', recheck: true },
    land: { type: 'land', mode: 'merge', acceptRisks: risks, tree },
    choose: { type: 'reply', attempt, tree },
    cancel: { type: 'cancel' },
  }[name];
}

const checked =
  (outcome, ...kinds) =>
  (task) => {
    const risks = kinds.map((kind) => ({ kind, detail: kind }));
    const evidence = { outcome, detail: outcome, tree: resultOf(task).change.tree, commands: [], risks };
    return [withAttempt(withResult(task, { evidence }), { conflicts: undefined }), { type: 'checked' }];
  };
const reviewed = (verdict) => (task) => [
  withResult(task, { review: { handoffId: 'h', verdict, summary: 'Said', findings: [] } }),
  { type: 'reviewed' },
];
const worked = (files) => (task) => [
  withChange(task, changeOf(task.revision, files)),
  { type: 'worked', hasChanged: true },
];
const just =
  (type, reason, detail = 'Because') =>
  (task) => [task, { type, reason, detail }];
const conflicted = (task) => [withAttempt(worked(1)(task)[0], { conflicts: ['a'] }), just('held', 'conflict')(task)[1]];

/** As the real step, it first takes in edits by hand, and gives an undo its revert. */
const started = (hasEdits) => (task) => {
  const isByHand = hasEdits && attemptOf(task).opened && task.request.step !== 'WORKING';
  if (isByHand || (task.undoes && !resultOf(task).change)) {
    const edited = withChange(withRound(withNewRound(task), { isByHand }), changeOf(task.revision));
    return [{ ...edited, request: { ...task.request, step: 'CHECKING' } }, { type: 'started' }];
  }
  const isEmpty = task.request.checkOnly && attemptOf(task).opened && !resultOf(task).change?.files;
  return (isEmpty ? just('held', 'no_changes') : just('started'))(task);
};

/** All that the step of each status can come to. */
const OUTCOMES = {
  QUEUED: [started(false), started(false), started(true), just('failed', 'dependency_failed')],
  WORKING: [
    ...[1, 1, 1, 1, 1, 1, 0].map(worked),
    (task) => [task, { type: 'worked', hasChanged: false }],
    ...['plan_approval', 'question', 'auth', 'quota', 'budget', 'push_needed'].map((reason) => just('asked', reason)),
    conflicted,
    just('failed', 'timed_out'),
  ],
  CHECKING: [
    ...['passed', 'passed', 'passed', 'checks_failed', 'could_not_check', 'no_checks'].map((outcome) =>
      checked(outcome),
    ),
    ...['checks_weakened', 'flaky', 'base_failing', 'secret_in_patch'].map((risk) => checked('passed', risk)),
  ],
  REVIEWING: [...['pass', 'fail', undefined].map(reviewed), just('asked', 'auth'), just('held', 'no_verdict')],
  LANDING: [
    just('landed'),
    (task) => [withLanding(task, { url: 'u', commit: 'c' }), { type: 'proposed', detail: 'u' }],
    just('stood_down'),
    just('held', 'conflict'),
    just('bounced', 'conflict'),
    just('bounced', 'hook_refused'),
    (task) => [checked('checks_failed')(task)[0], { type: 'bounced' }],
  ],
};

/** Where a contender comes to rest, if its steps go by `choices`. */
function contender(task, attempt, choices) {
  const { verifier, maxRepairs } = task;
  let stored = firstRevision(
    taskRecord(attempt.jobId, { status: 'QUEUED', worker: attempt.worker, verifier, maxRepairs }),
    1,
  );
  for (let step = 0; isRunningStatus(stored.fields.status); step++) {
    const ways = OUTCOMES[stored.fields.status];
    // Its trees differ from those of its rivals.
    const own = { ...parseStored(stored), revision: `${attempt.number}c${step}` };
    stored = nextRevision(stored, transition(...ways[choices(step) % ways.length](own)));
  }
  const rested = parseStored(stored);
  return { ...attemptOf(rested), number: attempt.number, standing: standingNow(rested) };
}

/** The steps of a task whose attempts compete. */
const CONTEST = {
  QUEUED: [just('started')],
  WORKING: Array.from({ length: 40 }, (_, seed) => (task) => {
    const choicesOf =
      ({ number }) =>
      (step) =>
        createHash('sha1').update(`${seed} ${number} ${step}`).digest()[0];
    return [withEachAttempt(task, (each) => contender(task, each, choicesOf(each))), { type: 'gathered' }];
  }),
  CHECKING: [just('decided')],
};

const LINEUPS = {
  alone: () => ({}),
  fallback: () => ({
    fallbacks: ['second', 'third'].map((name) => ({ worker: agent(name), keys: [name] })),
  }),
  contest: ({ id, attempts: [first] }) => ({
    chosen: 0,
    attempts: [1, 2, 3].map((number) => ({
      ...first,
      number,
      jobId: `${id}-${number}`,
      worker: agent(`coder${number}`),
    })),
  }),
};

const birth = fc
  .record({
    origin: fc.constantFrom('delegate', 'delegate', 'delegate', 'ref', 'patch', 'working_tree', 'undo'),
    isOpened: fc.constantFrom(false, false, true),
    verifier: fc.constantFrom(undefined, agent('reviewer')),
    maxRepairs: fc.nat(2),
    land: fc.constantFrom(undefined, undefined, 'auto'),
    place: fc.constantFrom({}, {}, { isOnBranch: true }, { branch: undefined }),
    lineup: fc.constantFrom('alone', 'alone', 'fallback', 'contest'),
    files: fc.constantFrom(1, 1, 0),
  })
  .map(({ place, files, isOpened, lineup, ...fields }) => {
    const handedIn = { ...place, change: changeOf(0, files), request: { number: 1, step: 'CHECKING', repairs: 0 } };
    const undoing = { undoes: { id: 'task-0', commit: 'c' }, land: 'auto', worker: files ? agent('coder') : undefined };
    const rest = { delegate: { worker: agent('coder') }, undo: undoing }[fields.origin] ?? handedIn;
    const plain = taskRecord('task-1', { status: 'QUEUED', branch: 'main', ...fields, ...rest });
    const task = { ...plain, ...(fields.origin === 'delegate' && LINEUPS[lineup](plain)) };
    const mayOpen = isOpened && task.branch && !isCheckOnly(task);
    return mayOpen ? withAttempt(task, { opened: [{ base: 'b', tree: 't', unchanged: [] }] }) : task;
  });

/** A random task at every moment of a random life, each as a store would give it back. */
export const lives = fc.tuple(birth, fc.array(fc.nat(), { maxLength: 30, size: 'max' })).map(([record, choices]) => {
  let stored = firstRevision(record, 1);
  const moments = [parseStored(stored)];
  for (const choice of choices) {
    const task = moments.at(-1);
    const byPerson = actionsOf(task).map((action) => () => [task, eventOf(action)]);
    // People seldom cancel what is running, and a life that ends at once shows little.
    const ways =
      isRunningStatus(task.status) && choice % 20 > 0
        ? (isContested(task) ? CONTEST : OUTCOMES)[task.status]
        : byPerson;
    if (ways.length === 0) break;
    stored = nextRevision(stored, transition(...ways[(choice >> 5) % ways.length](task)));
    moments.push(parseStored(stored));
  }
  return moments;
});
