import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { writeFiles } from '../../support/sandbox.ts';
import { hostOnGitHub } from '../github.ts';
import { Refusal, serve, type Turn, valid } from './service.ts';

const INVALID = 'validation_error';
const prompt = z.strictObject({ text: z.string().min(1) });
const model = z.strictObject({ id: z.string().min(1) }).optional();
const createSchema = z.strictObject({
  agentId: z.templateLiteral(['bc-', z.uuid()]).default(() => `bc-${randomUUID()}`),
  name: z.string().min(1).max(100).optional(),
  prompt,
  model,
  repos: z.tuple([
    z.strictObject({
      url: z.url({ protocol: /^https$/ }),
      startingRef: z
        .string()
        .regex(/^[\w/.-]+$/)
        .optional(),
    }),
  ]),
  workOnCurrentBranch: z.literal(false).optional(),
  autoCreatePR: z.literal(false).optional(),
});
const runSchema = z.strictObject({ prompt, model });
const isActive = ({ status }) => status === 'CREATING' || status === 'RUNNING';

/**
 * The part of Cursor's Cloud Agents API that a worker needs, from its OpenAPI file and the types in `@cursor/sdk`. An
 * agent clones a real repository and pushes a real branch. The error `expired` ends a run as EXPIRED. A turn's `sh` runs
 * in the clone before it edits, and a patch in a new agent's prompt is applied.
 */
export async function startCursor(script: (Turn & { sh?: string })[] = []) {
  const apiKey = ['fake', 'cursor', 'key'].join('-');
  const turnsLeft = [...script];
  const repositories = new Map();
  const sessions = [];

  function agentOf(id) {
    const agent = sessions.find((each) => each.id === id && !each.isDeleted);
    if (!agent) throw new Refusal(404, 'agent_not_found');
    return agent;
  }

  function runOf(id, runId) {
    const run = agentOf(id).turns.find((each) => each.id === runId);
    if (!run) throw new Refusal(404, 'run_not_found');
    return run;
  }

  const agentView = ({ id, request, turns, isArchived, createdAt }) => ({
    ...{
      id,
      name: request.name ?? 'Agent',
      env: { type: 'cloud' },
      repos: request.repos,
      createdAt,
      updatedAt: createdAt,
    },
    status: isArchived ? 'ARCHIVED' : turns.some(isActive) ? 'ACTIVE' : 'IDLE',
    url: `https://cursor.com/agents?id=${id}`,
    latestRunId: turns.at(-1).id,
  });
  const runView = ({ agent, id, status, result, error }) => ({
    ...{ id, agentId: agent.id, status, result, error, createdAt: agent.createdAt, updatedAt: agent.createdAt },
    git: { branches: [{ repoUrl: agent.request.repos[0].url.replace('https://', ''), branch: agent.branch }] },
  });

  const routes = {
    'me GET /v1/me': () => ({ apiKeyName: 'Key', userEmail: 'test@example.com', createdAt: new Date(0).toISOString() }),
    'create POST /v1/agents': ({ body }) => {
      const request = valid(createSchema, body, INVALID);
      const { agentId: id } = request;
      if (sessions.some((each) => each.id === id)) throw new Refusal(409, 'agent_id_conflict');
      if (!repositories.has(request.repos[0].url)) throw new Refusal(400, 'integration_not_connected');
      const agent = { id, request, messages: [], turns: [], createdAt: new Date().toISOString(), ...service.machine() };
      sessions.push(Object.assign(agent, { branch: `cursor/work-${id.slice(-4)}` }));
      const run = startRun(agent, request.prompt.text);
      return Response.json({ agent: agentView(agent), run: runView(run) }, { status: 201 });
    },
    'get GET /v1/agents/:id': (_, id) => agentView(agentOf(id)),
    // The published specification has no idempotency key, so none is honoured.
    'events POST /v1/agents/:id/runs': ({ body }, id) => {
      const agent = agentOf(id);
      const { prompt } = valid(runSchema, body, INVALID);
      if (agent.isArchived) throw new Refusal(409, 'agent_archived');
      if (agent.turns.some(isActive)) throw new Refusal(409, 'agent_busy');
      return Response.json({ run: runView(startRun(agent, prompt.text)) }, { status: 201 });
    },
    'turns GET /v1/agents/:id/runs/:run': (_, id, runId) => runView(runOf(id, runId)),
    'stream GET /v1/agents/:id/runs/:run/stream': async (_, id, runId) => {
      const run = runOf(id, runId);
      await run.ended.promise;
      const events = [...run.events, ['result', runView(run)], ['done', {}]];
      const text = events.map(
        ([event, data], index) => `id: ${index}\nevent: ${event}\ndata: ${JSON.stringify(data)}\n\n`,
      );
      return new Response(text.join(''), { headers: { 'content-type': 'text/event-stream' } });
    },
    'cancel POST /v1/agents/:id/runs/:run/cancel': (_, id, runId) => {
      const run = runOf(id, runId);
      if (!isActive(run)) throw new Refusal(409, 'run_not_cancellable');
      end(run, { status: 'CANCELLED' });
      return { id: runId };
    },
    'archive POST /v1/agents/:id/archive': (_, id) => ({ id: Object.assign(agentOf(id), { isArchived: true }).id }),
    'unarchive POST /v1/agents/:id/unarchive': (_, id) => ({
      id: Object.assign(agentOf(id), { isArchived: false }).id,
    }),
    'usage GET /v1/agents/:id/usage': ({ query }, id) => {
      const { runId } = valid(z.strictObject({ runId: z.string().optional() }), query, INVALID);
      const agent = agentOf(id);
      const runs = agent.turns.filter((run) => run.id === (runId ?? run.id));
      return {
        totalUsage: spent(runs.length).usage,
        cost: spent(runs.length).cost,
        runs: runs.map(({ id }) => ({ id, ...spent(agent.isUnbilled ? 0 : 1) })),
      };
    },
  };

  const service = await serve({
    routes,
    authorize({ headers }) {
      const accepted = [`Bearer ${apiKey}`, `Basic ${btoa(`${apiKey}:`)}`];
      if (!accepted.includes(headers.authorization)) throw new Refusal(401, 'unauthorized', 'Invalid User API Key');
    },
    errorBody: (status, code, message) => (status === 401 ? { code, message } : { error: { code, message } }),
  });

  function startRun(agent, text) {
    const ended = {};
    ended.promise = new Promise((resolve) => Object.assign(ended, { resolve }));
    const run = { id: `run-${randomUUID()}`, agent, status: 'CREATING', events: [], ended };
    agent.messages.push(text);
    agent.turns.push(run);
    agent.working = work(agent, run, text, turnsLeft.shift() ?? {}).catch(({ message }) =>
      end(run, { status: 'ERROR', error: { code: 'internal_error', message } }),
    );
    return run;
  }

  async function work(agent, run, text, { files = {}, say = 'Done.', stuck, error, sh = 'true' }) {
    const repo = `${agent.folder}/repo`;
    if (agent.turns.length === 1) {
      const [{ url, startingRef = 'HEAD' }] = agent.request.repos;
      const identity = '-c user.name=Agent -c user.email=agent@example.com';
      await agent.sh(`git clone -q --no-local ${identity} '${repositories.get(url)}' repo`);
      await agent.sh(`git checkout -q -b ${agent.branch} ${startingRef}`, repo);
      const [, patch] = /^```diff\n(.*?\n)```$/ms.exec(text) ?? [];
      if (patch) writeFiles(agent.folder, { 'given.patch': patch });
      if (patch) await agent.sh('git apply ../given.patch', repo);
    }
    if (!isActive(run)) return;
    run.status = 'RUNNING';
    const call = { callId: 'call', name: 'edit', args: { paths: Object.keys(files) } };
    run.events.push(
      ['status', { status: 'RUNNING' }],
      ['assistant', { text: 'Reading ' }],
      ['assistant', { text: 'the code.' }],
    );
    run.events.push(['tool_call', { ...call, status: 'running' }], ['tool_call', { ...call, status: 'completed' }]);
    await agent.sh(sh, repo);
    writeFiles(repo, files);
    await agent.sh('git add --all && { git diff --cached --quiet || git commit -q -m Work; }', repo);
    await agent.sh('test -z "$(git rev-list HEAD --not --remotes)" || git push -q origin HEAD', repo);
    run.hasPushed = true;
    if (stuck) return;
    if (error === 'expired') return end(run, { status: 'EXPIRED' });
    if (error) return end(run, { status: 'ERROR', error: { code: error, message: 'It went wrong.' } });
    run.events.push(['assistant', { text: say }]);
    end(run, { status: 'FINISHED', result: say });
  }

  return {
    ...service,
    apiKey,
    env: { CURSOR_API_KEY: apiKey, CURSOR_BACKEND_URL: service.origin, CURSOR_POLL_MS: '20' },
    /** The agents. Each has `id`, `request`, `messages` and `turns`. Set `isArchived`, `isDeleted` or `isUnbilled`. */
    sessions,
    isAtWork: () => sessions.some(({ turns }) => turns.some(isActive)),
    /** Pushes `repo` to the sandbox's stand-in for GitHub, and connects it. */
    host(box, repo) {
      const hosted = hostOnGitHub(box, repo);
      repositories.set(hosted.url.replace(/\.git$/, ''), hosted.bare);
      return hosted;
    },
    async close() {
      await Promise.all(sessions.map(({ working }) => working));
      await service.close();
    },
  };
}

function end(run, fields) {
  if (isActive(run)) Object.assign(run, fields).ended.resolve();
}

/** Each run takes 1,000 tokens in, cached ones included, and 100 out, and costs 25 cents. */
function spent(runs) {
  const one = { inputTokens: 500, cacheReadTokens: 400, cacheWriteTokens: 100, outputTokens: 100, totalTokens: 1100 };
  const usage = Object.fromEntries(Object.entries(one).map(([name, tokens]) => [name, tokens * runs]));
  return { usage, cost: { rawCostCents: 20 * runs, chargedCents: 25 * runs } };
}
