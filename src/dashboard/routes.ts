import { Hono, type HonoRequest } from 'hono';
import * as z from 'zod';
import { TriangleError } from '../base/errors.ts';
import { tryParseJson } from '../base/json.ts';
import { parseArguments } from '../base/tool.ts';
import { isRecord, name } from '../base/validate.ts';
import { GROUPS } from '../jobs/groups.ts';
import { jobId } from '../jobs/input.ts';
import { readJob } from '../jobs/read.ts';
import { readStats } from '../jobs/stats/stats.ts';
import { landOneInput, replyInput } from '../tasks/input.ts';
import { cancel, land, reply, undo } from './api/actions.ts';
import { waitForChange } from './api/changes.ts';
import type { Context } from './api/context.ts';
import { delegate, delegateView, pageDelegateInput } from './api/delegate.ts';
import { Diffs } from './api/diff/diffs.ts';
import { digestView, markDigestSeen } from './api/digest.ts';
import { jobView } from './api/job.ts';
import { landShown, landShownInput } from './api/land-shown.ts';
import { listView } from './api/list.ts';
import { checkLog, jobLog } from './api/logs.ts';
import { phasesView } from './api/phases.ts';
import { runnersView } from './api/runners.ts';
import { json } from './responses.ts';

const PAGE_CHARS = 256 * 1024;

const whole = (max = Number.MAX_SAFE_INTEGER) => z.coerce.number().int().min(0).max(max);
const logInput = { jobId, offset: whole().optional(), before: whole().optional(), bytes: whole().min(1024).optional() };
const hours = whole(10_000).min(1).optional();
const textInput = { jobId, offset: whole().default(0) };
const diffInput = { jobId, tree: name(64).optional(), since: name(64).optional() };
const changesInput = { since: name(100).optional(), timeoutSec: whole(60).default(25) };
const listInput = {
  search: z.string().max(200).optional(),
  group: z.enum(GROUPS).optional(),
  repoPath: name().optional(),
  provider: name(200).optional(),
  status: name(200).optional(),
  limit: whole(2000).default(25),
};

export function apiRoutes(context: Context): Hono {
  const { runtime } = context;
  const api = new Hono().basePath('/api');
  const [get, post] = [routesFor(api, 'GET'), routesFor(api, 'POST')];
  const diffs = new Diffs(runtime);
  get('/jobs', listInput, (args) => listView(context, args));
  get('/jobs/:jobId', { jobId }, (args) => jobView(context, args.jobId));
  get('/jobs/:jobId/log', { ...logInput, attempt: whole().optional() }, (args, signal) =>
    jobLog(runtime, args, signal),
  );
  get('/jobs/:jobId/checks/:index/log', { ...logInput, index: whole() }, (args) => checkLog(runtime, args));
  for (const part of ['patch', 'report'] as const) {
    get(`/jobs/:jobId/${part}`, textInput, (args, signal) => readJob(runtime, { ...args, part }, signal, PAGE_CHARS));
  }
  get('/jobs/:jobId/files', diffInput, (args, signal) => diffs.list(args, signal));
  get('/jobs/:jobId/files/:fileId', { ...diffInput, fileId: name(64) }, (args, signal) => diffs.file(args, signal));
  post('/jobs/:jobId/reply', replyInput, (args) => reply(context, args));
  post('/jobs/:jobId/land', landOneInput, (args) => land(runtime, args));
  post('/jobs/:jobId/cancel', { jobId }, (args) => cancel(runtime, args.jobId));
  post('/jobs/:jobId/undo', { jobId }, (args) => undo(runtime, args.jobId));
  post('/land', landShownInput, (args) => landShown(runtime, args));
  get('/tasks/new', {}, () => delegateView(context));
  post('/tasks', pageDelegateInput, (args) => delegate(context, args));
  get('/digest', { hours }, (args) => digestView(context, hoursAgo(args.hours)));
  post('/digest', { upTo: whole() }, (args) => markDigestSeen(runtime, args.upTo));
  get('/workers', { hours }, (args) => readStats(runtime, { since: hoursAgo(args.hours) }));
  get('/runners', {}, () => runnersView(runtime));
  get('/phases', { repoPath: name().optional() }, (args) => phasesView(context, args.repoPath));
  get('/changes', changesInput, (args, signal) => waitForChange(context, args, signal));
  return api;
}

function hoursAgo(count: number | undefined): number | undefined {
  return count && Date.now() - count * 3_600_000;
}

/** Adds routes that check their arguments against `input`, and answer with the result of `run` as JSON. */
function routesFor(api: Hono, method: 'GET' | 'POST') {
  return <Shape extends z.ZodRawShape>(
    path: string,
    input: Shape,
    run: (args: z.output<z.ZodObject<Shape>>, signal: AbortSignal) => Promise<object>,
  ) =>
    api.on(method, path, async ({ req }) => {
      const { signal } = req.raw;
      try {
        const given = { ...(await argumentsOf(req)), ...req.param() };
        return json(await run(parseArguments(`${method} /api${path}`, z.object(input), given), signal));
      } catch (error) {
        // A page that is closed during a wait is no failure, and nobody is left to read the answer.
        if (signal.aborted) return json({});
        throw error;
      }
    });
}

/** The query of a GET, or the JSON body of a POST. */
async function argumentsOf(request: HonoRequest): Promise<Record<string, unknown>> {
  if (request.method !== 'POST') return request.query();
  const body = tryParseJson((await request.text()) || '{}');
  if (isRecord(body)) return body;
  throw new TriangleError('invalid_arguments', 'The body is not a JSON object. Send one, or no body.');
}
