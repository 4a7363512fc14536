import { getTasks, type Store } from '../../ledger/store.ts';
import { TriangleError } from '../base/errors.ts';
import { chooseWorker } from '../core/choose-worker.ts';
import { showingsOf } from '../core/track-record.ts';
import { type Profile, workersOf } from '../providers/profile.ts';
import { findChoice } from '../providers/profile-schema.ts';
import type { Runtime } from '../system/runtime.ts';
import { inLine, type Lineup } from './lineup.ts';

/** Older results have faded to nearly nothing. */
const RECENT_TASKS = 200;
/** They are looked for among this many, since mere checks and other repositories' tasks come between. */
const LISTED_TASKS = 2000;

/** A provider of the user's own that has this name keeps it. */
export function isAuto(worker: string | undefined, profile?: Profile): boolean {
  return worker?.trim().toLowerCase() === 'auto' && !(profile && findChoice(profile, 'worker', worker));
}

/** The profile's workers that are ready, with the one that the record speaks for in front. The rest keep their order. */
export async function byTrackRecord(runtime: Runtime, profile: Profile, repoPath: string): Promise<Lineup> {
  const listed = workersOf(profile);
  if (listed.length === 0) {
    const fix = 'Run `dev-triangle setup`, and make the profile\'s "worker" a list.';
    throw new TriangleError(
      'unknown_provider',
      `auto picks among your profile's workers, and you have no profile. ${fix}`,
    );
  }
  const lineup = await inLine(runtime, profile, listed);
  const { worker: first, fallbacks: others } = lineup;
  const { worker: name, why } =
    others.length === 0
      ? { worker: first.name, why: 'the profile lists no other worker that is ready' }
      : chooseWorker(
          [first.name, ...others.map(({ name }) => name)],
          repoPath,
          await recentShowings(runtime.store, repoPath),
        );
  const worker = others.find((each) => each.name === name) ?? first;
  const fallbacks = [first, ...others].filter((each) => each !== worker);
  return { ...lineup, worker, fallbacks, choice: `auto chose ${name}: ${why}.` };
}

async function recentShowings(store: Store, repoPath: string) {
  const latest = async (isHere: boolean) =>
    (await store.list({ kinds: ['task'], repoPath: isHere ? repoPath : undefined, limit: LISTED_TASKS }))
      .filter(
        (task) => (task.origin === 'delegate' || task.origin === 'undo') && (task.repoPath === repoPath) === isHere,
      )
      .slice(0, RECENT_TASKS);
  return showingsOf(
    await getTasks(store, [...(await latest(true)), ...(await latest(false))].map(({ id }) => id).reverse()),
  );
}
