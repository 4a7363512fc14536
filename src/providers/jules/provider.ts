import * as z from 'zod';
import { required, tolerating } from '../../base/errors.ts';
import { requireGitHub } from '../cloud/github.ts';
import { call } from '../cloud/http.ts';
import { pollOverrideMs, reachedByKey } from '../cloud/service.ts';
import type { CloudWorker } from '../cloud-contract.ts';
import { approvePlan, createSession, findSession, sendMessage } from './actions.ts';
import { JulesClient } from './client.ts';
import { observeSession } from './observe.ts';
import { cursorOf, refreshRecord, sessionIdOf } from './records.ts';
import { JULES } from './service.ts';
import { isGoogle, refuseIfShutDown, shutdownRefusal } from './shutdown.ts';
import { sourceName } from './sources.ts';

const byKey = reachedByKey(JULES, (connection) =>
  call(connection, { path: 'sources', query: { pageSize: 1 }, retries: 0 }, z.object({})),
);

export const julesProvider: CloudWorker = {
  ...byKey,
  runs: 'in_the_cloud',
  reportsOnly: 'nothing',
  takes: 'pushed_branch',

  closed: shutdownRefusal,

  async missing(config, env) {
    const problem = await byKey.missing(config, env);
    return problem && (shutdownRefusal(env)?.message ?? problem);
  },

  async detect(config, runtime) {
    const problem = shutdownRefusal(runtime.env)?.message;
    return problem ? { ready: false, problem } : byKey.detect(config, runtime);
  },

  async start({ key, title, prompt, remote }, { env, artifacts }, signal) {
    refuseIfShutDown(env);
    const { url: remoteUrl, branch } = required(remote, 'remote');
    const repository = requireGitHub(remoteUrl, 'Jules', 'Use prepare_jules_repo, or choose a local worker.');
    const request = { title, prompt, source: sourceName(repository), branch, requirePlanApproval: true };
    const { id, url } = await createSession(new JulesClient(env, signal), artifacts, request, { key: `task ${key}` });
    return { id, url };
  },

  async findStarted(key, { env, artifacts }, signal) {
    if (isGoogle(env)) return undefined;
    const session = await findSession(new JulesClient(env, signal), artifacts, `task ${key}`);
    return session && { id: session.id, url: session.url };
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
    await tolerating(['not_found'], new JulesClient(env, signal).setArchived(id, true));
  },

  pollIntervalMs: (waitedMs, env) => pollOverrideMs(JULES, env) ?? Math.min(500 + waitedMs / 10, 15_000),
};
