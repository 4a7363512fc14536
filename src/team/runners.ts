import { CLOUD_KINDS } from '../providers/registry.ts';
import type { TeamRuntime } from './join.ts';
import { readRoster } from './roster.ts';

/** The team's runners, as people are shown them. */
export async function listRunners({ database, store }: TeamRuntime) {
  const inSlots = (await store.running('task')).filter(({ supervision }) => supervision?.owner && !supervision.lane);
  const runners = (await readRoster(database)).map(({ offer, state, ...runner }) => ({
    ...runner,
    slots: offer.slots,
    busy: inSlots.filter((task) => task.kind === 'task' && task.runner?.id === runner.id).length,
    workers: offer.providers.map(({ name }) => name),
    verifiers: offer.providers.filter(({ kind }) => !CLOUD_KINDS.includes(kind)).map(({ name }) => name),
    repositories: offer.repositories,
    draining: state === 'draining',
  }));
  return { runners };
}
