import type * as z from 'zod';
import type { SessionRecord } from '../../../ledger/session.ts';
import { keyReused, type LedgerRecord } from '../../../ledger/store.ts';
import { TriangleError } from '../../base/errors.ts';
import { clip, sha256 } from '../../base/text.ts';
import { displayUrl, parseGitHubUrl } from '../../providers/cloud/github.ts';
import { releaseAbandoned } from '../../providers/cloud/send-once.ts';
import { approvePlan, createSession, sendMessage } from '../../providers/jules/actions.ts';
import { JulesClient } from '../../providers/jules/client.ts';
import { isAtWork, observeSession } from '../../providers/jules/observe.ts';
import { cursorOf, sessionIdOf } from '../../providers/jules/records.ts';
import type { Session } from '../../providers/jules/resources.ts';
import { refuseIfShutDown } from '../../providers/jules/shutdown.ts';
import { sourceName } from '../../providers/jules/sources.ts';
import type { Runtime } from '../../system/runtime.ts';
import { addRecord, findRecord, type OnSession, reachSession, recordReply, trackSession } from './records.ts';
import type { createInput } from './tools.ts';
import { jobView, sessionView } from './views.ts';

type Opening = z.output<z.ZodObject<typeof createInput>>;

/** Creates a session with a record of its own. */
export async function openSession(opening: Opening, { env, artifacts, store }: Runtime, signal: AbortSignal) {
  refuseIfShutDown(env);
  const { source, startingBranch: branch, requestKey, ...fields } = opening;
  if (branch && !source) {
    throw new TriangleError('invalid_arguments', 'startingBranch needs a source. Add source, as owner/repo.');
  }
  const request = { ...fields, branch, source: source && normalizeSource(source) };
  const client = new JulesClient(env, signal);
  const earlier = requestKey ? await store.findByRequestKey(requestKey) : undefined;
  const requestDigest = requestKey && sha256(JSON.stringify([fields.prompt, request.source, branch])).slice(0, 16);
  const { requirePlanApproval, automationMode } = fields;
  const inputs = { requestKey, requestDigest, requirePlanApproval, automationMode };
  const keep = (session: Session) => addRecord(store, session, inputs);
  const key = requestKey && `request ${requestKey}`;
  if (earlier && key) await releaseAbandoned(artifacts, 'create', key);
  const session = earlier
    ? await client.getSession(sessionIdOf(ofSameRequest(earlier, inputs)))
    : await createSession(client, artifacts, request, { key, requestDigest, keep });
  // Another call with this key can have come first in the meantime.
  const record = ofSameRequest(await trackSession(store, session), inputs);
  return { job: jobView(record), session: sessionView(session) };
}

export async function getSession(args: OnSession, runtime: Runtime, signal: AbortSignal) {
  const { client, id } = await reachSession(args, runtime, signal);
  const current = await client.getSession(id);
  if (isAtWork(current)) return { ...(await sessionAnswer(runtime, current)), phase: 'working' };
  const { session: observed, state } = await observeSession(client, id, cursorOf(await findRecord(runtime.store, id)));
  return { ...(await sessionAnswer(runtime, observed)), phase: state.phase, detail: state.text };
}

export async function messageSession(args: OnSession<{ prompt: string }>, runtime: Runtime, signal: AbortSignal) {
  refuseIfShutDown(runtime.env);
  const { client, id } = await reachSession(args, runtime, signal);
  await recordReply(runtime.store, id, await sendMessage(client, runtime.artifacts, { id, text: args.prompt }));
  return { session: `sessions/${id}`, sent: true, response: {} };
}

export async function approveSession(args: OnSession, runtime: Runtime, signal: AbortSignal) {
  refuseIfShutDown(runtime.env);
  const { client, id } = await reachSession(args, runtime, signal);
  const cursor = await approvePlan(client, runtime.artifacts, { id });
  if (!cursor) {
    const problem = `No plan of sessions/${id} awaits approval: it has none yet, or it was approved or replaced`;
    throw new TriangleError('wrong_state', `${problem}. job_wait says when the session needs a decision.`);
  }
  await recordReply(runtime.store, id, cursor);
  return { session: `sessions/${id}`, approved: true, response: {} };
}

/** The full name for `owner/repo`, `github/owner/repo`, a GitHub URL, or a full name. */
function normalizeSource(given: string): string {
  const text = given.trim();
  if (text.startsWith('sources/')) return text;
  const repository = parseGitHubUrl(text) ?? parseGitHubUrl(`github.com/${text.replace(/^github\/(?=.+\/.)/, '')}`);
  if (repository) return sourceName(repository);
  const problem = `source "${clip(displayUrl(text), 200)}" is not a GitHub repository`;
  throw new TriangleError('invalid_arguments', `${problem}. Give owner/repo, or a name from jules_list_sources.`);
}

/** The record that a `requestKey` found, unless it was made for a different request. */
function ofSameRequest(record: LedgerRecord, inputs: Record<string, unknown>): SessionRecord {
  if (record.kind === 'session') {
    const { external } = record;
    const compared = ['requestDigest', 'requirePlanApproval', 'automationMode'];
    // A record that was added when the session was read has no digest to compare.
    if (!external?.requestDigest || compared.every((name) => external[name] === inputs[name])) return record;
  }
  throw keyReused(record);
}

async function sessionAnswer({ store }: Runtime, session: Session) {
  return { job: jobView(await trackSession(store, session)), session: sessionView(session) };
}
