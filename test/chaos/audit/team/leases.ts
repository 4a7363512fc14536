/** From a machine's waking to the end of what its lost runner had begun. */
const WAKING_MS = 3000;

/** An agent says ten times a second that it lives. Two overlap if one says so after the other has started. */
export function overlapsOf({ journal }) {
  const agents = new Map();
  for (const { handoff, task, home, at } of journal) {
    agents.set(handoff, { handoff, task, home, from: at, ...agents.get(handoff), to: at });
  }
  const lives = [...agents.values()].sort((a, b) => a.from - b.from);
  return lives.flatMap((first, index) =>
    lives
      .slice(index + 1)
      .filter(({ task, from }) => task === first.task && from < first.to)
      .map((second) => ({ first, second })),
  );
}

/**
 * Nothing can end an agent that is frozen with its machine. So an overlap is excused if the first agent's machine was
 * frozen before the second started, the agent was gone just after the waking, and nothing came of it.
 */
export function* oneAgentAtATime(scene) {
  const { records, witness, git } = scene;
  // A worker signs its notes.
  const hasLanded = (handoff) => git('log', '--format=%H', `-SBy ${handoff}`, 'main') !== '';
  for (const { first, second } of overlapsOf(scene)) {
    const { handoff, task, home } = first;
    const { status, submittedResult } = records.get(handoff) ?? {};
    if (!wasFrozen(witness, home, second.from, first.to)) {
      yield `${task} had two agents at once: ${handoff} lived ${first.to - second.from} ms beside ${second.handoff}`;
    } else if (status !== 'CANCELLED' || submittedResult || hasLanded(handoff)) {
      yield `${handoff} woke beside ${second.handoff}, and its work on ${task} counted`;
    }
  }
}

/** A push cannot be called back, so one is excused if its machine was frozen between the last look at the lease and it. */
export function* lostRunnersRest({ tables, pushes, witness }) {
  const leases = new Map(tables.leases.map((lease) => [`lease ${lease.id}`, lease]));
  for (const { id, writer, hasLease } of tables.writes) {
    if (writer.startsWith('lease ') && !hasLease) yield `${id} was written under the lost ${writer}`;
  }
  for (const { at, home, writer } of pushes) {
    const lease = leases.get(writer);
    if (!lease) yield `a push came from ${home}, and from no supervisor`;
    else if (at > lease.ends && !wasFrozen(witness, home, lease.ends, at)) {
      yield `${lease.name} pushed ${Math.round(at - lease.ends)} ms after it had lost its lease`;
    }
  }
  if (pushes.length > 0 && !tables.writes.some(({ hasLease }) => hasLease)) yield 'no write names its lease';
}

/** Whether the machine was frozen before `begin`, and woke no sooner than just before `end`. */
function wasFrozen({ freezes }, home, begin, end) {
  return freezes.some((freeze) => freeze.home === home && freeze.from < begin && end < freeze.to + WAKING_MS);
}
