import { existsSync, readFileSync } from 'node:fs';

export function* nothingLost({ witness, records, reports, find }) {
  for (const { id } of witness.jobs) if (!records.has(id)) yield `${id} was acknowledged and is gone`;
  for (const { id, text } of witness.notes) {
    if (!records.get(id)?.notes?.some((note) => note.text === text)) yield `an acknowledged note on ${id} is gone`;
  }
  for (const { id, summary } of reports) {
    const { submittedResult, resultPath = '' } = records.get(id) ?? {};
    if (submittedResult?.summary !== summary) yield `the report on ${id} is not in the ledger`;
    else if (!existsSync(resultPath) || !readFileSync(resultPath, 'utf8').includes(summary)) {
      yield `the report on ${id} is not in its file`;
    }
  }
  for (const { id, kept } of witness.cancelled) {
    if (kept && !find(`refs/dev-triangle-${id}:${kept}`)) yield `the work of the cancelled ${id} is not in its ref`;
  }
}

export function* nothingTwice({ records, sessions, landings, pulls, journal, agy }) {
  const all = [...records.values()];
  const once = {
    'made a job': all.flatMap(({ requestKey }) => requestKey ?? []),
    landed: landings.map(({ id }) => id),
    'was opened as a pull request': pulls.map(({ head }) => head),
    'had its agent started': [
      ...journal.filter(({ event }) => event === 'started').map(({ handoff }) => handoff),
      ...agy.runs.map(({ env }) => env.DEV_TRIANGLE_HANDOFF),
    ],
    'was sent to its session': sessions.flatMap(({ id, messages }) => messages.map((text) => `${id}: ${text}`)),
  };
  for (const [what, names] of Object.entries(once)) {
    for (const name of names.filter((each, index) => names.indexOf(each) !== index)) yield `${name} ${what} twice`;
  }
  // A second session for the same request is one that no record owns.
  const owned = all.map(({ attempts, external }) => attempts?.[0].session?.id ?? external?.id);
  for (const { id, prompt } of sessions) {
    if (!owned.includes(id)) yield `no job owns the session ${id} (${JSON.stringify(prompt.slice(0, 60))})`;
  }
}

export function* landedTreesPass({ landings, tips, pulls, passes }) {
  for (const { commit, tree, checked } of tips)
    if (tree !== checked) yield `the branch was at ${commit}, which was not checked`;
  for (const { commit, tree, id } of landings) if (!passes(tree)) yield `${id} landed as ${commit}, which fails`;
  for (const { head, headRefOid } of pulls) if (!passes(headRefOid)) yield `the pull request from ${head} fails`;
}
