import * as z from 'zod';
import { required, tolerating } from '../../base/errors.ts';
import { sha256 } from '../../base/text.ts';
import { requireGitHub } from '../cloud/github.ts';
import { call } from '../cloud/http.ts';
import { HOW_TO_ASK } from '../cloud/questions.ts';
import { sendOnce } from '../cloud/send-once.ts';
import { connect, pollOverrideMs, reachedByKey } from '../cloud/service.ts';
import type { CloudSession, CloudWorker } from '../cloud-contract.ts';
import { type Agent, agentPath, agentSchema, CURSOR, getAgent, runSchema } from './api.ts';
import { observeAgent } from './observe.ts';

const INSTRUCTIONS = `Commit your change and push it to your own branch. Open no pull request. ${HOW_TO_ASK}`;

export const cursorCloudProvider: CloudWorker = {
  ...reachedByKey(CURSOR, (connection) => call(connection, { path: 'v1/me', retries: 0 }, z.object({}))),
  runs: 'in_the_cloud',
  takes: 'pushed_branch',
  sessionIdForm: /^bc-/,
  caution: 'cursor-cloud pushes a cursor/… branch to your remote for each task, before anything has checked it.',

  async start({ key, config, title, prompt, base, remote }, { env }, signal) {
    const connection = connect(CURSOR, env, signal);
    const agentId = agentIdOf(key);
    const { owner, repo } = requireGitHub(required(remote, 'remote').url, 'cursor-cloud', 'Choose another worker.');
    const body = {
      agentId,
      name: title,
      prompt: { text: `${prompt}${INSTRUCTIONS}` },
      model: config.model && { id: config.model },
      repos: [{ url: `https://github.com/${owner}/${repo}`, startingRef: base }],
      workOnCurrentBranch: false,
      autoCreatePR: false,
    };
    // The id is ours to choose, so the service itself refuses a second start.
    const starting = call(connection, { path: 'v1/agents', body, retries: 3 }, z.object({ agent: agentSchema }));
    const started = await tolerating(['exists'], starting);
    return sessionOf(started?.agent ?? (await getAgent(connection, agentId)));
  },

  findStarted: async (key, { env }, signal) =>
    tolerating(['session_gone'], getAgent(connect(CURSOR, env, signal), agentIdOf(key)).then(sessionOf)),

  async reply(id, { key, text }, { env, artifacts }, signal) {
    const connection = connect(CURSOR, env, signal);
    const { result: runId } = await sendOnce(connection, artifacts, {
      key,
      scope: `cursor message ${id}`,
      async prepare() {
        const { status, latestRunId } = await getAgent(connection, id);
        const unarchive = { path: agentPath(id, 'unarchive'), body: {}, retries: 3 };
        if (status === 'ARCHIVED') await call(connection, unarchive, z.unknown());
        return latestRunId;
      },
      async send({ marker }) {
        const request = { headers: { 'idempotency-key': marker }, body: { prompt: { text: required(text, 'text') } } };
        return (await call(connection, { path: agentPath(id, 'runs'), ...request }, z.object({ run: runSchema }))).run
          .id;
      },
      async find({ before }) {
        const { latestRunId } = await getAgent(connection, id);
        return latestRunId === before ? undefined : latestRunId;
      },
    });
    return runId;
  },

  observe: async (id, cursor, { env }, signal) => observeAgent(connect(CURSOR, env, signal), id, cursor),

  async stop(id, { env }, signal) {
    const connection = connect(CURSOR, env, signal);
    const { latestRunId } = await getAgent(connection, id);
    if (!latestRunId) return;
    const request = { path: agentPath(id, 'runs', latestRunId, 'cancel'), body: {}, retries: 3 };
    await tolerating(['wrong_state'], call(connection, request, z.unknown()));
  },

  // Four tasks at once stay within the twenty requests that a key is said to have each minute.
  pollIntervalMs: (waitedMs, env) => pollOverrideMs(CURSOR, env) ?? Math.min(15_000 + waitedMs / 20, 30_000),
};

function sessionOf({ id, url, latestRunId }: Agent): CloudSession {
  return { id, url, cursor: latestRunId };
}

function agentIdOf(key: string): string {
  return sha256(key).replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, 'bc-$1-$2-4$3-8$4-$5');
}
