import { messageOf } from '../../base/errors.ts';
import { realPath } from '../../base/files.ts';
import { homePaths } from '../../base/home.ts';
import { VERSION } from '../../base/install.ts';
import { clip } from '../../base/text.ts';
import type { Profile } from '../../providers/profile.ts';
import type { Runtime } from '../../system/runtime.ts';
import { TEAM_URL } from '../../system/team-url.ts';
import { toolsUnder } from '../approval.ts';
import type { Client } from '../clients/client.ts';
import { CLIENTS, ORCHESTRATOR_CLIENTS, type OrchestratorName } from '../clients/clients.ts';
import { usesAntigravity } from '../readiness.ts';
import { fixedVariables, registeredWith } from '../registered.ts';
import { commandLine } from '../registration.ts';
import { CONTROL_SERVER, isOurs, OPTIONAL_SERVERS, REPORT_SERVER, type ServerName } from '../servers.ts';
import { listAt, type Settings } from '../settings/tree.ts';
import { keysOf } from '../variables.ts';
import { attempt, type Check, fail, failure, ok, RUN_SETUP, warn } from './check.ts';
import { probeServer } from './probe.ts';

/** Without a profile, which has a check of its own, only the entries that exist can be judged. */
export async function checkRegistrations(profile: Profile | undefined, runtime: Runtime): Promise<Check[]> {
  const checks = await Promise.all([
    ...ORCHESTRATOR_CLIENTS.map((name) => attempt(CLIENTS[name].label, () => checkClient(name, profile, runtime))),
    attempt(CLIENTS.antigravity.label, () =>
      checkAntigravity(profile !== undefined && usesAntigravity(profile), runtime),
    ),
  ]);
  const isUnregistered = profile && !profile.orchestrator && checks.flat().length === 0;
  const fix = 'To delegate from inside your agent, run `dev-triangle setup`. The command line works without.';
  return isUnregistered ? [warn('clients', 'No client has the control plane.', fix)] : checks.flat();
}

async function checkClient(name: OrchestratorName, profile: Profile | undefined, runtime: Runtime): Promise<Check[]> {
  const client = CLIENTS[name];
  const { servers, problem } = await registeredWith(name, runtime.env);
  const isOrchestrator = name === profile?.orchestrator;
  if (problem) return isOrchestrator ? [failure(client.label, problem)] : [];

  const keys = [...(profile ? await keysOf(profile) : []), TEAM_URL].filter((key) => runtime.env[key]);
  const expected: ServerName[] = [
    ...(isOrchestrator || servers.has(CONTROL_SERVER) ? ([CONTROL_SERVER] as const) : []),
    ...OPTIONAL_SERVERS.filter((server) => isOurs(servers.get(server) ?? {})),
  ];
  return Promise.all(
    expected.map(async (server) => {
      const entry = servers.get(server);
      const check = await checkEntry(client, server, entry, runtime);
      if (!entry || check.status === 'fail') return check;
      const dropped = keys.filter((key) => needs(server, key) && !client.passes(entry, key));
      if (dropped.length > 0)
        return fail(check.name, `${client.label} does not pass on ${dropped.join(', ')}.`, RUN_SETUP);
      return (await checkApprovals(check.name, client, server, entry, runtime)) ?? checkRequired(check, entry);
    }),
  );
}

/** Without the team's URL, a plan's tasks would go to this machine's own ledger. */
function needs(server: ServerName, variable: string): boolean {
  return server === CONTROL_SERVER || (server === 'overseer' && variable === TEAM_URL);
}

/** agy has no way to pick servers for one run, so every handoff gets all of these. */
async function checkAntigravity(isUsed: boolean, runtime: Runtime): Promise<Check[]> {
  const client = CLIENTS.antigravity;
  const { path, servers, problem } = await registeredWith('antigravity', runtime.env);
  if (problem) return isUsed ? [failure(client.label, problem)] : [];
  const others = [...servers].filter(([server, entry]) => server !== REPORT_SERVER && !isDisabled(entry));
  const controlPlanes = others.filter(isControlPlane).map(([server]) => server);
  const entry = servers.get(REPORT_SERVER);
  if (!isUsed && !entry && controlPlanes.length === 0) return [];

  const report = await checkEntry(client, REPORT_SERVER, entry, runtime);
  const isDenied =
    entry &&
    report.status !== 'fail' &&
    (await unapproved(client, REPORT_SERVER, entry, runtime)).includes('complete_dev_triangle_handoff');
  const name = `${client.label}: other servers`;
  const names = others.map(([server]) => server).join(', ');
  const checks = [
    isDenied ? fail(report.name, 'Its allow rule is missing, so agy would be denied its report.', RUN_SETUP) : report,
    controlPlanes.length > 0
      ? fail(
          name,
          `Every agy run also gets ${names}, and ${controlPlanes.join(' and ')} is the control plane.`,
          `Delete that entry from ${path}.`,
        )
      : ok(name, names ? `Every agy run also gets ${names}.` : 'None.'),
  ];
  return checks.map((check) => (check.status === 'fail' && !isUsed ? { ...check, status: 'warn' } : check));
}

/** Only an entry of ours is started: another program's might do anything. */
async function checkEntry(client: Client, server: string, entry: Settings | undefined, runtime: Runtime) {
  const name = `${client.label}: ${server}`;
  const path = client.serversFile(runtime.env);
  if (!entry) return fail(name, `It is not registered in ${path}.`, RUN_SETUP);
  if (!isOurs(entry)) return fail(name, `It starts another program: ${commandLine(entry)}`, RUN_SETUP);
  if (isDisabled(entry)) return fail(name, 'It is switched off.', `Switch it on in ${path}.`);

  const env = { ...runtime.env, ...fixedVariables(entry) };
  const { home } = homePaths(client.passes(entry, 'DEV_TRIANGLE_HOME') ? env : {});
  if ((await realPath(home)) !== (await realPath(runtime.paths.home))) {
    return fail(name, `It keeps its jobs in ${home}, and not in ${runtime.paths.home}.`, RUN_SETUP);
  }
  try {
    const launch = { command: String(entry.command), args: listAt(entry, 'args').map(String) };
    const { version } = await probeServer(launch, env);
    if (version !== VERSION) return warn(name, `It starts version ${version}, and this is ${VERSION}.`, RUN_SETUP);
    return ok(name, `Starts as registered in ${path}`);
  } catch (error) {
    return { ...failure(name, messageOf(error)), fix: RUN_SETUP };
  }
}

async function checkApprovals(name: string, client: Client, server: ServerName, entry: Settings, runtime: Runtime) {
  if ((await client.approvals.read(server, entry, runtime.env)).everything) {
    const detail = 'The whole server is approved, so an agent can land, accept a risk or publish without asking you.';
    return warn(name, detail, 'Run `dev-triangle setup`, with --approve-all if that is what you want.');
  }
  const asked = await unapproved(client, server, entry, runtime);
  if (asked.length === 0) return undefined;
  const detail = `A run with no terminal is refused ${clip(asked.join(', '), 100)}, which are not approved in advance.`;
  return warn(name, detail, 'Run `dev-triangle setup --approve`, unless you want to be asked each time.');
}

function checkRequired(check: Check, entry: Settings): Check {
  const detail = 'It is marked as required, so the client will not start once the package is gone.';
  return entry.required === true ? warn(check.name, detail, RUN_SETUP) : check;
}

async function unapproved({ approvals }: Client, server: ServerName, entry: Settings, { env }: Runtime) {
  const { everything, tools } = await approvals.read(server, entry, env);
  return everything ? [] : toolsUnder('routine', server).filter((tool) => !tools.includes(tool));
}

function isDisabled(entry: Settings): boolean {
  return entry.enabled === false || entry.disabled === true;
}

/** Ours under any name, or the Python program that it replaces. */
function isControlPlane([server, entry]: [string, Settings]): boolean {
  const args = listAt(entry, 'args').map(String);
  if (isOurs(entry)) return args.at(-1) === 'mcp' || args.at(-1) === 'control';
  return /^dev[-_]triangle([-_]mcp)?$/i.test(server) || args.some((arg) => /dev-triangle.*[/\\]server\.py$/.test(arg));
}
