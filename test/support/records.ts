const ATTEMPT_FIELDS = ['worker', 'session', 'workspace', 'conflicts'];
const ROUND_FIELDS = ['change', 'evidence', 'review', 'workerSaid', 'usage', 'modelImpact'];

/** Lets a test put a task into a status that it could not quickly reach. */
export const FORCED = { cause: { event: 'forced', round: 1 } };

/** A new record of a task with one round. Fields of that round, and of its attempt, may be given beside the task's own. */
export function taskRecord(id, given = {}) {
  const among = (names, isIn = true) =>
    Object.fromEntries(Object.entries(given).filter(([name]) => names.includes(name) === isIn));
  return {
    ...{ id, kind: 'task', provider: 'codex', title: id, goal: id, status: 'VERIFIED' },
    ...{ repoPath: '/code/app', origin: 'delegate', maxRepairs: 0, timeoutSec: 60 },
    ...{ acceptanceCriteria: [], files: [], after: [], warnings: [] },
    launchSettings: { maxParallel: 1, environment: {}, keys: [] },
    request: { number: 1, step: 'WORKING', repairs: 0 },
    attempts: [{ number: 1, ...among(ATTEMPT_FIELDS), rounds: [{ handoffIds: [], ...among(ROUND_FIELDS) }] }],
    ...among([...ATTEMPT_FIELDS, ...ROUND_FIELDS], false),
  };
}
