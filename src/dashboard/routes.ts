import * as z from 'zod';
import { TriangleError } from '../base/errors.ts';
import { clip } from '../base/text.ts';
import { parseArguments } from '../base/tool.ts';
import { name } from '../base/validate.ts';
import { GROUPS } from '../jobs/groups.ts';
import { jobId } from '../jobs/input.ts';
import { readJob } from '../jobs/read.ts';
import type { Runtime } from '../system/runtime.ts';
import { landInput, replyInput } from '../tasks/input.ts';
import { cancel, land, reply } from './api/actions.ts';
import { waitForChange } from './api/changes.ts';
import { jobView } from './api/job.ts';
import { listView } from './api/list.ts';
import { checkLog, jobLog } from './api/logs.ts';
import { phasesView } from './api/phases.ts';
import type { SessionPoller } from './api/sessions.ts';

const TEXT_PAGE_CHARS = 256 * 1024;

export interface Context {
  runtime: Runtime;
  /** The repository that the dashboard was started in. */
  ownRepository: string | undefined;
  sessions: SessionPoller;
}

const whole = (max = Number.MAX_SAFE_INTEGER) => z.coerce.number().int().min(0).max(max);
const logPosition = { offset: whole().optional(), before: whole().optional(), bytes: whole().min(1024).optional() };

const listInput = {
  search: z.string().max(200).optional(),
  group: z.enum(GROUPS).optional(),
  repoPath: name().optional(),
  provider: name(200).optional(),
  limit: whole(2000).default(25),
};

const ROUTES = [
  route('GET /api/jobs', listInput, (args, { runtime }) => listView(runtime, args)),
  route('GET /api/jobs/:jobId', { jobId }, (args, { runtime, sessions }) => jobView(runtime, sessions, args.jobId)),
  route('GET /api/jobs/:jobId/log', { jobId, ...logPosition }, (args, { runtime }, signal) =>
    jobLog(runtime, args, signal),
  ),
  route('GET /api/jobs/:jobId/checks/:index/log', { jobId, index: whole(), ...logPosition }, (args, { runtime }) =>
    checkLog(runtime, args),
  ),
  ...(['patch', 'report'] as const).map((part) =>
    route(`GET /api/jobs/:jobId/${part}`, { jobId, offset: whole().default(0) }, (args, { runtime }, signal) =>
      readJob(runtime, { ...args, part }, signal, TEXT_PAGE_CHARS),
    ),
  ),
  route('POST /api/jobs/:jobId/reply', replyInput, (args, { runtime, sessions }) => reply(runtime, sessions, args)),
  route('POST /api/jobs/:jobId/land', { ...landInput, tree: name(64).optional() }, (args, { runtime }) =>
    land(runtime, args),
  ),
  route('POST /api/jobs/:jobId/cancel', { jobId }, (args, { runtime }) => cancel(runtime, args.jobId)),
  route('GET /api/phases', { repoPath: name().optional() }, (args, { runtime, ownRepository }) =>
    phasesView(runtime, ownRepository, args.repoPath),
  ),
  route(
    'GET /api/changes',
    { since: name(100).optional(), timeoutSec: whole(60).default(25) },
    (args, context, signal) => waitForChange(context.runtime, context.sessions, args, signal),
  ),
];

export function findRoute(method: string | undefined, path: string) {
  const route = ROUTES.find(({ pattern }) => pattern.test(path));
  if (!route) throw new TriangleError('not_found', `There is no route ${clip(path, 200)}. See docs/dashboard.md.`);
  if (route.method !== method) throw new TriangleError('wrong_method', `That route takes ${route.method}.`);
  const parts = Object.entries(route.pattern.exec(path)?.groups ?? {});
  return { route, params: Object.fromEntries(parts.map(([key, part]) => [key, decodePart(part)])) };
}

function route<Shape extends z.ZodRawShape>(
  signature: string,
  input: Shape,
  run: (args: z.output<z.ZodObject<Shape>>, context: Context, signal: AbortSignal) => Promise<object>,
) {
  const [method, path = ''] = signature.split(' ');
  const schema = z.object(input);
  return {
    method,
    pattern: new RegExp(`^${path.replace(/:(\w+)/g, '(?<$1>[^/]+)')}$`),
    call: (args: unknown, context: Context, signal: AbortSignal) =>
      run(parseArguments(signature, schema, args), context, signal),
  };
}

function decodePart(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    throw new TriangleError('invalid_arguments', 'The path is not correctly percent-encoded. Encode the id.');
  }
}
