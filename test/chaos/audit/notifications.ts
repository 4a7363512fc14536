import { existsSync, readFileSync } from 'node:fs';

const FOR_A_PERSON = ['NEEDS_INPUT', 'NEEDS_REVIEW', 'VERIFIED', 'FAILED'];
const AT_WORK = ['WORKING', 'CHECKING', 'REVIEWING', 'LANDING'];

/** What the profile's notify command was given. A sender that was killed may have given it nothing. */
export function notificationsIn(path) {
  const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n').filter(Boolean) : [];
  return lines.map((line) => JSON.parse(line)).filter(({ event }) => event);
}

/** Holds every notification against the tasks' timelines. */
export function* toldOnceAndTruly({ notifications = [], tasks, witness }) {
  const seen = new Set();
  for (const { event, task, at, heardAt } of notifications) {
    const what = `${event} for ${task.id} at ${at}`;
    if (seen.has(what)) yield `${what} was sent twice`;
    seen.add(what);

    const then = tasks.find(({ id }) => id === task.id)?.timeline.findLast((entry) => entry.at === at);
    if (then?.status !== task.status || then.reason !== task.reason)
      yield `${what} says ${task.status}, which it was not`;
    else if (event === 'needs_you' && !FOR_A_PERSON.includes(task.status)) yield `${what} needed nobody`;
    else if (task.status === 'CANCELLED') yield `${what} tells of the user's own cancel`;
    if (event === 'all_done' && !wasIdleBetween(tasks, at, heardAt)) yield `${what} came while tasks were at work`;
  }

  // Other news may be overtaken before it is sent. A failure that stands is not.
  const mayBeLost = witness.killed.some(({ role }) => role === 'notifier' || role === 'deputy');
  for (const { id, status, timeline, notifies, untold } of tasks) {
    if (untold) yield `the news of ${id} was never sent`;
    const isOwed = notifies && status === 'FAILED' && !mayBeLost;
    if (isOwed && !seen.has(`needs_you for ${id} at ${timeline.at(-1).at}`)) yield `nobody was told that ${id} failed`;
  }
}

function wasIdleBetween(tasks, from, to) {
  const changes = tasks.flatMap(({ timeline }) => timeline.map(({ at }) => at));
  const counted = tasks.filter(({ origin, isOnBranch }) => origin !== 'working_tree' && !isOnBranch);
  const statusAt = (id, time) =>
    tasks.find((task) => task.id === id)?.timeline.findLast(({ at }) => at <= time)?.status;
  const isAtWork = ({ id, after }, time) =>
    AT_WORK.includes(statusAt(id, time)) ||
    (statusAt(id, time) === 'QUEUED' && after.every((other) => statusAt(other, time) === 'LANDED'));
  return changes.some((time) => from <= time && time <= to && !counted.some((task) => isAtWork(task, time)));
}
