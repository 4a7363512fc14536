import { explain } from '../../base/errors.ts';
import { VERSION } from '../../base/install.ts';
import { antigravityConfig, describeCli } from '../../providers/antigravity/config.ts';
import type { Role } from '../../providers/contract.ts';
import { activeProfile, type Profile, resolveProvider } from '../../providers/profile.ts';
import { callingAgent, noAgent } from '../../providers/proposal.ts';
import { type AgentStatus, statusOf } from '../../providers/status.ts';
import { isInsideWorker } from '../../scheduler/queue.ts';
import { fillRoles } from '../../setup/fill-roles.ts';
import { examiner } from '../../setup/readiness.ts';
import { roleInTeam } from '../../setup/team-roles.ts';
import type { Runtime } from '../../system/runtime.ts';
import type { Survey } from '../../system/team.ts';

interface HealthQuestion {
  includeJules: boolean;
  antigravityCommand?: string;
}

interface Failure {
  error: string;
  code: string;
}

/** Each part stands alone: one that is broken carries its own `error` and `code`, and the others still answer. */
export async function checkHealth({ includeJules, antigravityCommand }: HealthQuestion, runtime: Runtime) {
  const { home, handoffs, results, patches } = runtime.paths;
  const ledgerPath = runtime.team?.address ?? runtime.paths.ledger;
  const active = await orError(activeProfile(runtime));
  const profile = 'error' in active ? undefined : active.profile;
  const team = runtime.team && (await orError(runtime.team.survey()));
  const [ledger, antigravity, roles] = await Promise.all([
    orError(countRecords(runtime)),
    findAntigravity(antigravityCommand, profile, runtime),
    profile && (team ? rolesInTeam(profile, team, runtime) : checkRoles(profile, runtime, includeJules)),
  ]);
  return {
    ready: !('error' in ledger) && roles !== undefined && Object.values(roles).every(({ ready }) => ready !== false),
    server: { name: 'dev-triangle-mcp', version: VERSION },
    profile: 'error' in active ? active : { name: active.profile.name, source: active.source, path: active.path },
    roles,
    paths: { home, ledger: ledgerPath, handoffs, results, patches },
    jules: {
      apiKeyPresent: Boolean(runtime.env.JULES_API_KEY?.trim()),
      ...(includeJules && (await reachJules(roles?.worker, runtime))),
    },
    antigravity,
    ledger,
    team,
  };
}

async function checkRoles(open: Profile, runtime: Runtime, callServices: boolean) {
  const ask = examiner(runtime, callServices);
  const profile = await fillRoles(open, ask, runtime);
  const status = async (role: Role): Promise<Partial<AgentStatus>> => {
    const config = resolveProvider(profile, role);
    if (config) return ask(config);
    if (role === 'verifier' && profile.verifier) return { provider: profile.verifier, ready: true };
    return { ready: false, state: 'not found', problem: noAgent(role, { passedOver: [] }).message };
  };
  const [worker, verifier] = await Promise.all([status('worker'), status('verifier')]);
  return { orchestrator: orchestratorOf(profile, runtime), worker, verifier };
}

/** A member needs no agent of their own. */
function rolesInTeam(profile: Profile, team: Survey | Failure, runtime: Runtime) {
  const status = (role: Role): Partial<AgentStatus> =>
    'error' in team ? { ready: false, problem: team.error } : roleInTeam(role, profile, team);
  return { orchestrator: orchestratorOf(profile, runtime), worker: status('worker'), verifier: status('verifier') };
}

function orchestratorOf(profile: Profile, runtime: Runtime) {
  const problem = isInsideWorker(runtime.env)
    ? 'This control plane runs inside a worker, so it cannot delegate.'
    : undefined;
  return { provider: profile.orchestrator ?? callingAgent(runtime), ready: !problem, problem };
}

async function countRecords({ store }: Runtime) {
  const [all, handoffCount] = [await store.count(), await store.count({ kinds: ['handoff'] })];
  return { jobCount: all - handoffCount, handoffCount };
}

/** Looks for the program and never runs it, since a tool's caller may have chosen its name. */
async function findAntigravity(asked: string | undefined, profile: Profile | undefined, { env, paths }: Runtime) {
  try {
    const defined = profile && resolveProvider(profile, 'worker', 'antigravity');
    const base = defined?.kind === 'antigravity' ? defined : undefined;
    const config = await antigravityConfig({ command: asked }, base, { env, untrustedFolders: [paths.home] });
    const { available, command } = await describeCli(config, env);
    return { available, command };
  } catch (error) {
    return { available: false, command: null, ...errorOf(error) };
  }
}

async function reachJules(worker: Partial<AgentStatus> | undefined, runtime: Runtime) {
  const { ready, problem } =
    worker?.kind === 'jules' ? worker : await statusOf({ name: 'jules', kind: 'jules', env: [] }, runtime);
  return { reachable: ready, error: problem };
}

function orError<T>(part: Promise<T>): Promise<T | Failure> {
  return part.catch(errorOf);
}

function errorOf(thrown: unknown): Failure {
  const { message, code } = explain(thrown);
  return { error: message, code };
}
