import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inject, onTestFailed, onTestFinished } from 'vitest';
import { openPostgres } from '../../../ledger/postgres/open.ts';
import { sandbox, until, writeFiles } from '../../support/index.ts';
import { NODE_PROJECT, scriptedAgent, settled, suiteFile } from '../../support/tasks.ts';
import { createTeam } from './team.ts';

/** Its suite leaves its environment beside HOME, and waits for as long as there is a file `hold` there. */
export const PROJECT_FILES = {
  ...NODE_PROJECT,
  'check.sh': 'env >> ~/../checks\nwhile [ -e ~/../hold ]; do sleep 0.05; done\nnode test/sum.test.js\n',
  '.dev-triangle/verify.json': suiteFile(['sh check.sh']),
};

/** An agent's turn for the goal `Add NAME`. */
export const adding = (name, more) => ({ when: `Add ${name}`, write: { [`${name}.txt`]: `${name}\n` }, ...more });

/** A team that lasts for the current test, whose runners have scripted agents. */
export async function team({ server = inject('postgres'), files = PROJECT_FILES } = {}) {
  const made = await createTeam(server, { files });
  onTestFinished(() => made.dispose());
  const { store, database } = await openPostgres(made.database.url('ada'), sandbox().runtime().paths);
  onTestFinished(() => database.close());
  /** Straight from the database, so that looking starts nothing. */
  const recordWhen = (id, condition) => until(() => store.get(id).then((record) => condition(record) && record));

  return {
    ...made,
    store,
    recordWhen,
    /** The record, once no runner has anything left to do for it. */
    atRest: (id) => recordWhen(id, ({ supervision }) => !supervision),

    /** Someone with a checkout and an MCP client, but no profile and no agent. */
    async member(role, { from, prepare, ...options } = {}) {
      const box = await made.machine(role, options);
      prepare?.(box);
      const [repo, server] = [box.clone(from), await box.connect()];
      return {
        ...box,
        ...server,
        repo,
        delegate: async (goal, args) => (await server.call('task_delegate', { goal, repoPath: repo, ...args })).job.id,
        settled: (id) => settled(server, id),
        card: async (jobId) => (await server.call('job_get', { jobId })).job,
        runners: async () => JSON.parse((await box.cli(['runners', '--json'])).stdout).runners,
      };
    },

    /** `scripts` has the turns of each of its agents. The first is its worker, and `reviewer` its verifier. */
    async runner(name, scripts, { role = 'ada', proxied, env, keys, profile, prepare, ...flags } = {}) {
      const box = await made.machine(role, { proxied, env });
      const agents = mapValues(scripts, (turns, agent) => scriptedAgent(box, agent, turns, keys));
      const roles = { worker: Object.keys(agents)[0], verifier: agents.reviewer ? 'reviewer' : 'none' };
      box.profile({ ...roles, providers: mapValues(agents, ({ provider }) => provider), ...profile });
      prepare?.(box);
      const running = await box.startRunner({ name, ...flags });
      onTestFailed(() => console.log(running.output()));
      return {
        ...box,
        ...running,
        agents,
        /** The run of that agent whose prompt has `text`, once it has begun. */
        began: (agent, text = '') => until(() => agents[agent].runs().find(({ prompt }) => prompt.includes(text))),
        /** The environments of the checks that have begun here. */
        checks: () => textOf(join(box.root, 'checks')),
        holdChecks: () => writeFiles(box.root, { hold: '', checks: null }),
        releaseChecks: () => writeFiles(box.root, { hold: null }),
      };
    },
  };
}

/** Has the remote note the environment of each push that is tried from now on. */
export function watchPushes({ url }) {
  const log = join(url, 'pushes');
  writeFileSync(join(url, 'hooks/pre-receive'), `#!/bin/sh\nenv >> '${log}'\n`, { mode: 0o755 });
  return { environments: () => textOf(log), homes: () => textOf(log).match(/(?<=^HOME=).*/gm) ?? [] };
}

function textOf(path) {
  return existsSync(path) ? readFileSync(path, 'utf8') : '';
}

function mapValues(object, change) {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}
