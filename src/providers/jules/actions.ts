import type { Artifacts } from '../../../ledger/artifacts.ts';
import { TriangleError } from '../../base/errors.ts';
import { findSent, type Receipt, sendOnce, withMarker } from '../cloud/send-once.ts';
import { allPages, type JulesClient, type NewSession } from './client.ts';
import { readHistory } from './history.ts';
import { encodeCursor, hasPendingPlan } from './observe.ts';
import type { Session } from './resources.ts';
import { findSource, notConnected } from './sources.ts';

/** How far our clock and the service's may differ. */
const CLOCK_SKEW_MS = 24 * 60 * 60_000;

export interface SessionRequest extends Omit<NewSession, 'sourceContext'> {
  /** A full name. Without one, the session has no repository. */
  source?: string;
  /** Default: the repository's default branch. */
  branch?: string;
}

/** Creates a session, at most once. `keep` stores it before the receipt is closed, so no crash can lose it. */
export async function createSession(
  client: JulesClient,
  artifacts: Artifacts,
  request: SessionRequest,
  { key, requestDigest, keep }: { key?: string; requestDigest?: string; keep?: (session: Session) => Promise<unknown> },
): Promise<Session> {
  const { source, branch, ...fields } = request;
  const sourceContext = source ? await contextFor(client, source, branch) : undefined;
  let created: Session | undefined;
  const settle = async (session: Session) => {
    created = session;
    await keep?.(session);
    return session.id;
  };
  const { result: id } = await sendOnce(client.connection, artifacts, {
    key,
    requestDigest,
    scope: 'create',
    content: request,
    send: async (receipt) =>
      settle(await client.createSession({ ...fields, sourceContext, prompt: withMarker(fields.prompt, receipt) })),
    async find(receipt) {
      const session = await findCreated(client, receipt);
      return session && settle(session);
    },
  });
  return created ?? client.getSession(id);
}

/** The session that createSession made with this key, if it made one. */
export async function findSession(client: JulesClient, artifacts: Artifacts, key: string) {
  const find = async (receipt: Receipt) => (await findCreated(client, receipt))?.id;
  const id = await findSent(artifacts, { scope: 'create', key, find });
  return id ? client.getSession(id) : undefined;
}

/** Sends a message, at most once. Returns the cursor for observeSession. */
export async function sendMessage(
  client: JulesClient,
  artifacts: Artifacts,
  { id, text, key }: { id: string; text: string; key?: string },
): Promise<string> {
  await resume(client, id);
  const receipt = await sendOnce(client.connection, artifacts, {
    key,
    scope: `message ${id}`,
    content: text,
    seen: (await readHistory(client, id)).events.length,
    send: (receipt) => client.sendMessage(id, withMarker(text, receipt)).then(() => id),
    async find({ marker }) {
      const { events } = await readHistory(client, id);
      return events.some((event) => event.kind === 'user' && event.text?.includes(marker)) ? id : undefined;
    },
  });
  return encodeCursor({ ...receipt, sent: 'message' });
}

/** Approves the pending plan. A repeated call never approves a later plan. Returns no cursor if none was pending. */
export async function approvePlan(
  client: JulesClient,
  artifacts: Artifacts,
  { id, key }: { id: string; key?: string },
): Promise<string | undefined> {
  const { state } = await resume(client, id);
  const { events } = await readHistory(client, id);
  const isPending = state === 'AWAITING_PLAN_APPROVAL' || hasPendingPlan(events);
  const receipt = await sendOnce(client.connection, artifacts, {
    key,
    scope: `approval ${id}`,
    content: events.findLast(({ kind }) => kind === 'plan')?.id,
    seen: events.length,
    send: async () => (isPending ? client.approvePlan(id).then(() => id) : ''),
    async find({ seen }) {
      const since = (await readHistory(client, id)).events.slice(seen);
      if (since.some(({ kind }) => kind === 'approval' || kind === 'work')) return id;
      // A plan that came in the meantime is not the one that was approved.
      return since.some(({ kind }) => kind === 'plan') ? '' : undefined;
    },
  });
  return receipt.result ? encodeCursor({ ...receipt, sent: 'approval' }) : undefined;
}

async function resume(client: JulesClient, id: string): Promise<Session> {
  const session = await client.getSession(id);
  if (session.archived) await client.setArchived(id, false);
  return session;
}

async function contextFor(client: JulesClient, name: string, branch?: string): Promise<NewSession['sourceContext']> {
  const source = await findSource(client, name);
  if (!source) throw new TriangleError('unsupported_remote', notConnected(name));
  const startingBranch = branch ?? source.githubRepo?.defaultBranch?.displayName;
  return { source: source.name, githubRepoContext: { startingBranch } };
}

/** A list with no filter leaves out archived sessions. */
async function findCreated(client: JulesClient, receipt: Receipt): Promise<Session | undefined> {
  return (await findMarked(client, receipt)) ?? findMarked(client, receipt, 'archived = true');
}

async function findMarked(
  client: JulesClient,
  { marker, sentAt }: Receipt,
  filter?: string,
): Promise<Session | undefined> {
  for await (const page of allPages((query) => client.listSessions({ ...query, filter }))) {
    const session = page.find(({ prompt }) => prompt?.includes(marker));
    if (session) return session;
    // Nothing promises that the newest come first, so stop early only where a page shows that order.
    const [first = 0, last = 0] = [page[0], page.at(-1)].map((each) => Date.parse(each?.createTime ?? ''));
    if (first > last && last < sentAt - CLOCK_SKEW_MS) break;
  }
  return undefined;
}
