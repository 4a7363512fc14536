const EVENTS = { task_delegate: 'create', task_reply: 'reply', job_cancel: 'cancel' };

export function* acknowledgedStays({ witness, records, tables, git }) {
  const asked = new Map();
  for (const { member, tool, input, answer } of witness.answers.filter(({ tool }) => tool in EVENTS)) {
    const id = input.jobId ?? answer.job.id;
    const key = `${tool} by ${member} on ${id}`;
    // The other two may be repeated, and act once.
    asked.set(key, tool === 'task_reply' ? (asked.get(key) ?? 0) + 1 : 1);
    const recorded = records.get(id)?.timeline.filter(({ event, by }) => event === EVENTS[tool] && by === member);
    if (!(recorded?.length >= asked.get(key))) yield `an acknowledged ${key} is not in its timeline`;
  }
  for (const { id } of witness.cancelled) {
    if (records.get(id)?.status !== 'CANCELLED') yield `${id} was cancelled and no longer is`;
  }
  const revisions = new Map();
  for (const { id, revision } of tables.writes.filter(({ revision }) => revision)) {
    const last = revisions.get(id) ?? 0;
    if (revision !== last + 1) yield `revision ${revision} of ${id} followed ${last}`;
    revisions.set(id, revision);
  }
  const history = git('rev-list', 'main');
  for (const commit of [...git('reflog', 'show', '--format=%H', 'main').split('\n'), ...witness.teammate]) {
    if (commit && !history.includes(commit)) yield `the branch had ${commit}, and has lost it`;
  }
}

/** Every change that a record names can be had without the machine that made it. */
export function* workIsSaved({ tasks, find }) {
  for (const { id, attempts } of tasks) {
    for (const { commit, tree } of attempts.flatMap(({ rounds }) => rounds.flatMap(({ change }) => change ?? []))) {
      if (find(`${commit}^{tree}`) !== tree) yield `the change ${commit} of ${id} is not in the database`;
    }
  }
}

export function* onlyLandingsArePushed({ landings, records, git }) {
  for (const ref of git('for-each-ref', '--format=%(refname)').split('\n')) {
    if (ref !== 'refs/heads/main') yield `the remote has ${ref}`;
  }
  for (const { id, commit } of landings) {
    const task = records.get(id);
    if (task?.landing?.commit !== commit) yield `${commit} is on the branch, and is not what ${id} recorded`;
    else if (git('show', '--no-patch', '--format=%an', commit) !== task.timeline[0].by) {
      yield `the author of ${commit} is not who delegated ${id}`;
    }
  }
}
