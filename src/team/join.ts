import { sep } from 'node:path';
import { openPostgres } from '../../ledger/postgres/open.ts';
import { TriangleError } from '../base/errors.ts';
import type { Runtime } from '../system/runtime.ts';
import type { Team } from '../system/team.ts';
import { listenersOf } from '../tasks/listeners.ts';
import { covers, needsOf, type OwnRunner } from './offers.ts';
import { entryOf } from './placement.ts';
import { mirrorFor } from './places.ts';
import { nameOfMirror, repositoryOf, requirePushed } from './repositories.ts';
import { readRoster } from './roster.ts';
import { strandingIn } from './stranded.ts';
import { survey } from './survey.ts';
import { travelBy } from './travel.ts';
import { viewFrom } from './view.ts';
import { throughView } from './viewed-store.ts';

export type TeamRuntime = Awaited<ReturnType<typeof joinTeam>>;

interface Part {
  /** For a supervisor: the runner that started it, and its job. */
  runner?: OwnRunner;
  jobId?: string;
  /** Wait for a database that cannot be reached, however long. */
  isPatient?: boolean;
}

/** `local` with the team's storage in place of its own. */
export async function joinTeam(local: Runtime, { runner, jobId, isPatient }: Part = {}) {
  const { env, paths } = local;
  const url = env.DEV_TRIANGLE_DATABASE_URL?.trim();
  if (!url) {
    const next = 'Set DEV_TRIANGLE_DATABASE_URL to its PostgreSQL database, as docs/team.md shows.';
    throw new TriangleError('no_team', `This needs a team. ${next}`);
  }
  const { database, home, store, artifacts } = await openPostgres(url, paths, {
    runner: runner?.id,
    isPatient,
    concerning: jobId,
    entryOf,
  });
  const view = viewFrom(paths, home.key, runner);
  const viewed = throughView(store, view);
  const ready = async () => (await readRoster(database)).filter(({ state }) => state === 'ready');

  const team: Team = {
    ...travelBy(artifacts, paths),
    home: home.id,
    address: database.address,
    member: () => database.role(),
    mirrorFor: (place) => mirrorFor(paths, viewed, place),
    nameOf: (repoPath) => (repoPath.startsWith(paths.mirrors + sep) ? nameOfMirror(paths, repoPath) : repoPath),
    whyStranded: strandingIn(database, viewed),
    repositoryOf: (checkout, branch) => repositoryOf(paths, checkout, branch),
    survey: () => survey(database),
    requirePushed,
    async rolesFor(repoPath) {
      const name = nameOfMirror(paths, repoPath);
      return (await ready()).find(({ offer }) => offer.repositories.includes(name))?.offer.roles;
    },
    providerNamed: async (wanted) =>
      (await ready())
        .flatMap(({ offer }) => offer.providers)
        .find(({ name }) => name.toLowerCase() === wanted.toLowerCase()),
    hasChannel: async () => (await ready()).some(({ offer }) => offer.isChannel),
    async untold() {
      const tasks = runner ? [] : await viewed.untold(await database.role());
      const { desktop, command } = tasks.length > 0 ? await listenersOf(local) : { desktop: false, command: undefined };
      return desktop || command ? tasks : [];
    },
    mayRun: (task) => runner !== undefined && covers(runner.offer, needsOf(task)),
    requireLease: () => database.run('SELECT dev_triangle.require_writer($1, $2)', database.writer),
  };
  return { ...local, url, database, home, artifacts, team, store: viewed };
}
