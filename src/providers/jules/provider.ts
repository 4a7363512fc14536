import { hasCode, TriangleError } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import type { CloudWorker } from '../cloud-contract.ts';
import { approvePlan, createSession, sendMessage } from './actions.ts';
import { JulesClient } from './client.ts';
import { displayUrl, parseGitHubUrl, sourceName } from './github.ts';
import { observeSession } from './observe.ts';
import { cursorOf, refreshRecord, sessionIdOf } from './records.ts';
import { MISSING_KEY, pollOverrideMs } from './settings.ts';
import { isGoogle, refuseIfShutDown, shutdownRefusal } from './shutdown.ts';

const DETECT_TIMEOUT_MS = 15_000;

export const julesProvider: CloudWorker = {
  runs: 'in_the_cloud',
  keys: ['JULES_API_KEY'],
  settings: ['JULES_BASE_URL', 'JULES_TIMEOUT_SEC', 'JULES_POLL_MS'],

  closed: shutdownRefusal,

  missing: async (_config, env) =>
    env.JULES_API_KEY?.trim() ? undefined : (shutdownRefusal(env)?.message ?? MISSING_KEY),

  async detect(_config, { env }) {
    try {
      refuseIfShutDown(env);
      const client = new JulesClient(env, new AbortController().signal);
      client.connection.timeoutMs = Math.min(client.connection.timeoutMs, DETECT_TIMEOUT_MS);
      await client.listSources({ pageSize: 1 }, 0);
      return { ready: true, signedIn: true };
    } catch (error) {
      if (!(error instanceof TriangleError)) throw error;
      return { ready: false, signedIn: error.code === 'auth' ? false : undefined, problem: error.message };
    }
  },

  async start({ key, title, prompt, remoteUrl, branch }, { env, artifacts }, signal) {
    refuseIfShutDown(env);
    const repository = parseGitHubUrl(remoteUrl);
    if (!repository) {
      const problem = `Jules works only on GitHub, and the remote is ${clip(displayUrl(remoteUrl), 200)}`;
      throw new TriangleError('unsupported_remote', `${problem}. Use prepare_jules_repo, or choose a local worker.`);
    }
    const request = { title, prompt, source: sourceName(repository), branch, requirePlanApproval: true };
    const { id, url } = await createSession(new JulesClient(env, signal), artifacts, request, { key: `task ${key}` });
    return { id, url };
  },

  async reply(id, { key, text, approvePlan: approves }, { env, artifacts }, signal) {
    refuseIfShutDown(env);
    const client = new JulesClient(env, signal);
    // In this order, because a message to a waiting session can replace the plan that was just read.
    const approval = approves ? await approvePlan(client, artifacts, { id, key }) : undefined;
    return text ? sendMessage(client, artifacts, { id, text, key }) : (approval ?? '');
  },

  observe: async (id, cursor, { env }, signal) =>
    (await observeSession(new JulesClient(env, signal), id, cursor)).state,

  async follow(record, { env, store }, signal) {
    const client = new JulesClient(env, signal);
    const { session, state } = await observeSession(client, sessionIdOf(record), cursorOf(record));
    // A session that the shutdown caught at work will never go on.
    const refusal = state.phase === 'done' || state.phase === 'failed' ? undefined : shutdownRefusal(env);
    const end = refusal && { phase: 'failed' as const, text: refusal.message };
    return { record: await refreshRecord(store, record, session), state: { ...state, ...end } };
  },

  // The API cannot cancel. Archiving pauses the work and, unlike deleting, keeps it.
  async stop(id, { env }, signal) {
    if (isGoogle(env)) return;
    await new JulesClient(env, signal).setArchived(id, true).catch((error) => {
      if (!hasCode(error, 'not_found')) throw error;
    });
  },

  pollIntervalMs: (waitedMs, env) => pollOverrideMs(env) ?? Math.min(500 + waitedMs / 10, 15_000),
};
