import { ApiError, checkFields, failedPrecondition, filterValue, page, violation } from './protocol.ts';
import { Session } from './session.ts';

const SESSION = 'sessions/([^/:]+)';

const ROUTES = {
  sources: ['GET sources', listSources],
  source: ['GET (sources/.+)', (jules, _request, name) => sourceView(findSource(jules, name))],
  create: ['POST sessions', createSession],
  list: ['GET sessions', listSessions],
  get: [`GET ${SESSION}`, onSession((session) => session.view())],
  delete: [`DELETE ${SESSION}`, onSession((session) => session.delete())],
  activities: [`GET ${SESSION}/activities`, onSession(listActivities)],
  activity: [`GET ${SESSION}/activities/([^/]+)`, onSession(getActivity)],
  message: [`POST ${SESSION}:sendMessage`, onSession(sendMessage, { prompt: 'string' })],
  approve: [`POST ${SESSION}:approvePlan`, onSession((session) => session.approve())],
  archive: [`POST ${SESSION}:archive`, onSession((session) => session.setArchived(true))],
  unarchive: [`POST ${SESSION}:unarchive`, onSession((session) => session.setArchived(false))],
};
export type RouteName = keyof typeof ROUTES;

export function findRoute(method, pathname) {
  for (const [name, [pattern, run]] of Object.entries(ROUTES)) {
    const match = new RegExp(`^${pattern.replace(' ', ' /v1alpha/')}$`).exec(`${method} ${pathname}`);
    if (match) return { name, run: (jules, request) => run(jules, request, ...match.slice(1)) };
  }
  return undefined;
}

function onSession(run, fields = {}) {
  return (jules, request, id, ...rest) => {
    checkFields(request.body ?? {}, fields);
    return run(found(jules.sessions.find((session) => session.id === id && !session.deleted)), request, ...rest);
  };
}

function listSources(jules, { query }) {
  const name = filterValue(query, /^name ?= ?"([^"]+)"$/);
  const sources = jules.sources.filter((source) => !name || source.name === name);
  return page('sources', sources.map(sourceView), query, 30);
}

function findSource(jules, name) {
  return found(jules.sources.find((source) => source.name === name));
}

function sourceView({ name, fullName, branches }) {
  const [owner, repo] = fullName.split('/');
  const named = branches.map((displayName) => ({ displayName }));
  const githubRepo = { owner, repo, isPrivate: true, defaultBranch: named[0], branches: named };
  return { name, id: name.replace('sources/', ''), githubRepo };
}

function createSession(jules, { body }) {
  checkFields(body, {
    prompt: 'string',
    title: 'string',
    sourceContext: 'object',
    requirePlanApproval: 'boolean',
    automationMode: 'string',
  });
  if (!body.prompt) throw violation('session.prompt', 'A prompt is required.');
  if (![undefined, 'AUTO_CREATE_PR', 'AUTOMATION_MODE_UNSPECIFIED'].includes(body.automationMode)) {
    throw violation('session.automation_mode', `Invalid value "${body.automationMode}".`);
  }
  const context = body.sourceContext;
  if (context) {
    checkFields(context, { source: 'string', githubRepoContext: 'object' });
    checkFields(context.githubRepoContext ?? {}, { startingBranch: 'string' });
    if (!context.githubRepoContext?.startingBranch) throw violation('starting_branch', 'A branch is required.');
  }
  const source = context && findSource(jules, context.source);
  if (jules.sessions.filter((session) => session.isActive).length >= jules.capacity) throw failedPrecondition();
  const script = typeof jules.script === 'function' ? jules.script(body, jules.sessions.length) : jules.script;
  const session = new Session(body, source, script, jules);
  jules.sessions.push(session);
  return session.view();
}

function listSessions(jules, { query }) {
  const archived = filterValue(query, /^archived ?= ?(true|false)$/) === 'true';
  const shown = jules.sessions.filter((session) => !session.deleted && session.archived === archived);
  const views = shown.reverse().map((session) => session.view());
  return page('sessions', views, query, 30);
}

function listActivities(session, { query }) {
  if (session.notFoundReads-- > 0) found(undefined);
  const after = filterValue(query, /^create_time ?> ?"(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d))"$/);
  const shown = session.activities.filter(({ createTime }) => !after || Date.parse(createTime) > Date.parse(after));
  // Clients make their own tokens, knowing that the service's are nanoseconds since the epoch.
  const token = query.get('pageToken');
  if (!/^\d{19}$/.test(token)) return page('activities', shown, query, 50);
  const rest = shown.filter(({ createTime }) => BigInt(Date.parse(createTime)) * 1_000_000n >= BigInt(token));
  query.delete('pageToken');
  return page('activities', rest, query, 50);
}

function getActivity(session, _request, id) {
  return found(session.activities.find((activity) => activity.id === id));
}

function sendMessage(session, { body }) {
  if (!body.prompt) throw violation('prompt', 'A prompt is required.');
  return session.receive(body.prompt);
}

function found(entity) {
  if (entity) return entity;
  throw new ApiError(404, 'Requested entity was not found.');
}
