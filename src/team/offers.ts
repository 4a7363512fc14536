import * as z from 'zod';
import { providerSchema } from '../../ledger/common.ts';
import { hasWorked, type TaskRecord } from '../../ledger/task.ts';
import { sha256 } from '../base/text.ts';
import { attemptOf } from '../core/rounds.ts';
import { CLOUD_KINDS } from '../providers/registry.ts';
import { repositoryName } from './repositories.ts';

/** What a runner tells the team that it can do. */
export const offerSchema = z.object({
  slots: z.number(),
  repositories: z.array(z.string()),
  providers: z.array(z.object({ name: z.string(), kind: z.string() })),
  /** For a member who names no agent and has no profile. */
  roles: z.object({ worker: z.array(z.string()), verifier: z.string() }),
  /** Its profile has a notify command. */
  isChannel: z.boolean().optional(),
});
export type Offer = z.infer<typeof offerSchema>;

/** What a runner tells only its own supervisors. */
export const ownRunnerSchema = z.object({
  id: z.string(),
  name: z.string(),
  offer: offerSchema,
  configs: z.array(providerSchema),
  /** The names of the variables that those providers need. */
  keys: z.array(z.string()),
});
export type OwnRunner = z.infer<typeof ownRunnerSchema>;

/**
 * What a runner must offer to take the task now: its repository first. No agent runs in a lane, but it takes a cloud
 * worker's key to stop its session.
 */
export function needsOf(task: TaskRecord): string[] {
  const worker = task.request.checkOnly ? undefined : attemptOf(task).worker;
  const mayRunOn = task.status === 'CANCELLED' && CLOUD_KINDS.includes(worker?.kind ?? '') && hasWorked(task);
  const toStop = mayRunOn ? [worker] : [];
  const agents = task.supervision?.lane ? toStop : [worker, task.verifier];
  const names = agents.flatMap((agent) => (agent ? providerNeed(agent) : []));
  return [repositoryNeed(repositoryName(task.remote ?? '') ?? ''), ...new Set(names)];
}

export function covers(offer: Offer, needs: string[]): boolean {
  return needs.every((need) => offered(offer).includes(need));
}

/** The sentence for a task that none of these runners can take. */
export function whatIsLacking([repository = '', ...agents]: string[], offers: Offer[]): string | undefined {
  if (offers.some((offer) => covers(offer, [repository, ...agents]))) return undefined;
  const near = offers.filter((offer) => covers(offer, [repository]));
  const theirs = new Set(near.flatMap(({ providers }) => providers.map(({ name }) => name)));
  const problem =
    offers.length === 0
      ? 'No runner is connected.'
      : near.length === 0
        ? `No runner allows ${repository}.`
        : `No runner of ${repository} has ${agents.join(' and ')}. They have ${[...theirs].join(', ') || 'none'}.`;
  return `${problem} It starts as soon as one can take it: see \`dev-triangle runners\`.`;
}

/**
 * The engine's limit for one process is a property of a queue. So runners that offer the same share a queue, from which
 * each takes as many tasks as it has slots.
 */
export function slotQueueOf(offer: Offer): string {
  return `slots ${sha256(JSON.stringify([offer.slots, offered(offer).sort()])).slice(0, 16)}`;
}

/** A repository's lanes are the partitions of one queue, which all of its runners share. */
export function laneQueueOf(repository: string): string {
  return `lanes of ${repository}`;
}

export function laneQueuesOf({ repositories }: Offer): string[] {
  return repositories.map(repositoryNeed).map(laneQueueOf);
}

function offered({ repositories, providers }: Offer): string[] {
  return [...repositories.map(repositoryNeed), ...providers.map(providerNeed)];
}

const repositoryNeed = (name: string) => `the repository ${name}`;
const providerNeed = ({ name }: { name: string }) => `the provider ${name.toLowerCase()}`;
