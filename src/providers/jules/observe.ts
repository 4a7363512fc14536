import * as z from 'zod';
import { tryParseJson } from '../../base/json.ts';
import type { CloudState } from '../cloud-contract.ts';
import type { JulesClient } from './client.ts';
import { type Event, type History, readHistory } from './history.ts';
import { type Patch, patchIn, type Session } from './resources.ts';

const WORKING_STATES = ['QUEUED', 'PLANNING', 'IN_PROGRESS'];
/** An approval can be accepted and then ignored. After this long the plan is offered again. */
const APPROVAL_PATIENCE_MS = 15 * 60_000;

/** What we last sent, when, and how many activities the session had by then. */
const cursorSchema = z.object({ sent: z.enum(['message', 'approval']), seen: z.number(), sentAt: z.number() });
type Cursor = z.infer<typeof cursorSchema>;

export function encodeCursor({ sent, seen, sentAt }: Cursor): string {
  return JSON.stringify({ sent, seen, sentAt });
}

export interface Observation {
  session: Session;
  history: History;
  patch?: Patch;
  state: CloudState;
}

/** Where a session stands. Its `state` alone does not tell: it lags behind a reply, and idle reads as COMPLETED. */
export async function observeSession(client: JulesClient, id: string, cursor?: string): Promise<Observation> {
  // The history is read on both sides of the state. The first read shows whether Jules had reacted to our last reply,
  // without which the state is stale. The second has any patch that was finished by the time of that state.
  const before = await readHistory(client, id);
  const session = await client.getSession(id);
  const history = isAtWork(session) ? before : await readHistory(client, id);
  const awaited = cursorSchema.safeParse(tryParseJson(cursor ?? '')).data;
  const isCurrent = hasReacted(before.events, awaited) && lastInput(before.events) === lastInput(history.events);
  const patch = latestPatch(session, history);
  const state = {
    ...phaseOf(session, history.events, isCurrent),
    patch: patch && { diff: patch.unidiffPatch, baseCommit: patch.baseCommitId },
    activities: history.events.slice(awaited?.seen).flatMap((event) => activityOf(event) || []),
  };
  return { session, history, patch, state };
}

export function isAtWork({ state = '' }: Session): boolean {
  return WORKING_STATES.includes(state);
}

/** Jules runs a revised plan unasked, so a plan that is followed by work is not pending either. */
export function hasPendingPlan(events: readonly Event[]): boolean {
  return events.findLast(({ kind }) => kind === 'plan' || kind === 'approval' || kind === 'work')?.kind === 'plan';
}

function activityOf({ kind, text = '' }: Event): string {
  const worded: Partial<Record<Event['kind'], string>> = {
    plan: `Plan:\n${text}`,
    approval: 'The plan was approved.',
    user: 'A message arrived.',
    completed: 'Finished.',
    failed: `Failed: ${text}`,
  };
  return worded[kind] ?? text;
}

function phaseOf(session: Session, events: readonly Event[], isCurrent: boolean): CloudState {
  const newest = (kind: Event['kind'], from = 0) => events.slice(from).findLast((event) => event.kind === kind)?.text;
  const lastWord = newest('agent', lastInput(events) + 1);
  if (session.state === 'FAILED') return { phase: 'failed', text: newest('failed') ?? 'Jules gave no reason.' };
  if (session.state === 'PAUSED' && (isCurrent || session.archived)) return { phase: 'paused', text: lastWord };
  if (!isCurrent) return { phase: 'working' };
  const steps = newest('plan');
  const plan = { phase: 'plan_approval', plan: steps, text: [steps, lastWord].filter(Boolean).join('\n\n') } as const;
  switch (session.state) {
    case 'AWAITING_PLAN_APPROVAL':
      return plan;
    case 'AWAITING_USER_FEEDBACK':
      return { phase: 'question', text: lastWord };
    case 'COMPLETED':
    case 'COMPLETED_UNKNOWN':
      return hasPendingPlan(events) ? plan : { phase: 'done', text: lastWord };
    case 'CANCELLED':
      return { phase: 'failed', text: 'The session was cancelled at Jules.' };
    default:
      return { phase: session.state?.startsWith('AWAITING_') ? 'question' : 'working', text: lastWord };
  }
}

function hasReacted(events: readonly Event[], cursor: Cursor | undefined): boolean {
  const input = lastInput(events);
  const answers = (from: number) => events.slice(from).some((event) => event.kind !== 'other' && !isInput(event));
  if (input !== -1 && !answers(input)) return false;
  if (!cursor) return true;
  if (cursor.sent === 'message') return events.slice(cursor.seen).some(({ kind }) => kind === 'user');
  return answers(cursor.seen) || Date.now() - cursor.sentAt > APPROVAL_PATIENCE_MS;
}

function lastInput(events: readonly Event[]): number {
  return events.findLastIndex(isInput);
}

function isInput({ kind }: Event): boolean {
  return kind === 'user' || kind === 'approval';
}

/** The session's outputs hold its patch as of its last completion. An activity's patch wins only if it came later. */
function latestPatch(session: Session, { events, patch }: History): Patch | undefined {
  const output = patchIn(session.outputs);
  if (!output || output.unidiffPatch === patch?.unidiffPatch) return patch && { ...patch, ...definedOf(output) };
  const completed = events.findLastIndex(({ kind }) => kind === 'completed');
  const isOutdated = completed !== -1 && events.slice(completed + 1).some((event) => event.hasPatch);
  return isOutdated ? patch : { ...output, baseCommitId: output.baseCommitId ?? patch?.baseCommitId };
}

function definedOf(patch: Patch | undefined): Partial<Patch> {
  return Object.fromEntries(Object.entries(patch ?? {}).filter(([, value]) => value !== undefined));
}
