import { access, constants, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { exists, ifExists } from '../../base/files.ts';
import { oneLine, plural } from '../../base/text.ts';
import { AGY_NOTICE } from '../../providers/antigravity/notice.ts';
import { type ActiveProfile, activeProfile, type Profile } from '../../providers/profile.ts';
import { type Ask, noAgent } from '../../providers/proposal.ts';
import type { AgentStatus } from '../../providers/status.ts';
import { withoutDatabase } from '../../system/environment.ts';
import { git } from '../../system/git.ts';
import type { Runtime } from '../../system/runtime.ts';
import type { Survey } from '../../system/team.ts';
import { isInTeam } from '../../system/team-url.ts';
import { fillRoles } from '../fill-roles.ts';
import { examiner, surveyAgents, usesAntigravity } from '../readiness.ts';
import { asRegistered } from '../registered.ts';
import { CONTROL_SERVER, launchOf, REPORT_SERVER } from '../servers.ts';
import { attempt, type Check, fail, failure, ok, warn } from './check.ts';
import { probeServer } from './probe.ts';
import { checkRegistrations } from './registrations.ts';
import { checkSandbox } from './sandbox.ts';
import { checkTeam } from './team.ts';

/** The first with `log --diff-merges`, which the secret scan needs. */
const OLDEST_GIT = '2.31';

export type Diagnosis = Awaited<ReturnType<typeof diagnose>>;

/** What only the layers above can say of a team. Neither is asked outside one. */
export interface TeamProbe {
  survey(runtime: Runtime): Promise<Survey>;
  hasRunner(runtime: Runtime): Promise<boolean>;
}

/** Tries everything that a delegation depends on, with the variables that the registered control plane has. */
export async function diagnose(shell: Runtime, team: TeamProbe) {
  const { runtime, notes } = await asRegistered(shell);
  const loading = activeProfile(runtime);
  const profile = (await loading.catch(() => undefined))?.profile;
  const ask = examiner(runtime);
  const inTeam = isInTeam(runtime.env);
  // No agent and no check runs on the machine of a mere member.
  const doesWork = !inTeam || (await team.hasRunner(runtime));
  const filling = profile && doesWork && fillRoles(profile, ask, runtime);
  const startsUp = (server: typeof CONTROL_SERVER | typeof REPORT_SERVER) => async (name: string) => {
    const env = server === REPORT_SERVER ? withoutDatabase(runtime.env) : runtime.env;
    const { version, tools } = await probeServer(launchOf(server, runtime), env);
    return ok(name, `Version ${version} starts and lists ${tools} tools.`);
  };
  const groups = await Promise.all([
    attempt('control plane', startsUp(CONTROL_SERVER)),
    attempt('report server', startsUp(REPORT_SERVER)),
    attempt(inTeam ? 'home folder' : 'ledger', (name) => checkLedger(name, runtime, inTeam)),
    inTeam ? attempt('database', async (name) => checkTeam(name, await team.survey(runtime), profile)) : [],
    attempt('git', (name) => checkGit(name, runtime)),
    doesWork ? attempt('sandbox', (name) => checkSandbox(name, runtime)) : [],
    attempt('profile', async (name) => ok(name, describeProfile(await loading, doesWork))),
    filling ? filling.then((filled) => checkAgents(filled, ask)) : [],
    checkRegistrations(profile, runtime),
  ]);
  const checks = groups.flat();
  if (filling && usesAntigravity(await filling)) notes.push(AGY_NOTICE);
  return { ok: checks.every(({ status }) => status !== 'fail'), checks, notes };
}

async function checkLedger(name: string, { store, paths }: Runtime, inTeam: boolean): Promise<Check> {
  const records = inTeam ? undefined : await store.count();
  const folder = await ifExists(stat(paths.home));
  let nearest = paths.home;
  while (!(await exists(nearest)) && dirname(nearest) !== nearest) nearest = dirname(nearest);
  if (!(await stat(nearest)).isDirectory()) {
    return fail(name, `${nearest} is not a folder.`, 'Move it away, or set DEV_TRIANGLE_HOME to a folder.');
  }
  await access(nearest, constants.W_OK);
  if (folder && process.platform !== 'win32' && (folder.mode & 0o077) !== 0) {
    return warn(name, `Other users can open ${paths.home}.`, `Run \`chmod 700 ${paths.home}\`.`);
  }
  return ok(name, records === undefined ? paths.home : `${plural(records, 'record')} in ${paths.ledger}`);
}

async function checkGit(name: string, { env }: Runtime): Promise<Check> {
  const printed = oneLine(await git(process.cwd(), ['--version'], { env }));
  const version = /\d+(\.\d+)+/.exec(printed)?.[0] ?? printed;
  const isTooOld = version.localeCompare(OLDEST_GIT, 'en', { numeric: true }) < 0;
  return isTooOld ? fail(name, `git ${version} is too old.`, `Install ${OLDEST_GIT} or later.`) : ok(name, version);
}

function describeProfile({ profile, source, path }: ActiveProfile, doesWork: boolean): string {
  const agents = doesWork ? 'the agents that are installed' : "a runner's agents";
  if (source === 'default') return `None is saved, so each task uses ${agents}.`;
  return `${profile.name}, from ${source === 'saved' ? path : 'DEV_TRIANGLE_PROFILE'}`;
}

async function checkAgents(profile: Profile, ask: Ask): Promise<Check[]> {
  if (!profile.worker) return [failure('worker', noAgent('worker', { passedOver: [] }).message)];
  return (await surveyAgents(profile, ask)).map((agent) => checkAgent(agent, profile));
}

function checkAgent({ provider, found, ready, command, version, problem }: AgentStatus, profile: Profile): Check {
  const roles = (['worker', 'verifier'] as const).filter((role) => [profile[role]].flat().includes(provider));
  const name = roles.length > 0 ? `${provider} (${roles.join(', ')})` : provider;
  const state = ready ? 'Ready' : 'Installed, and only a task will show whether it works';
  if (ready !== false)
    return ok(name, [state, [version, command].filter(Boolean).join(', ')].filter(Boolean).join(': '));
  const failed = failure(name, problem ?? 'It is not ready.');
  if (roles.length > 0) return failed;
  if (found) return { ...failed, status: 'warn' };
  // A desktop app or an editor can be the orchestrator with no command on PATH.
  if (provider === profile.orchestrator) return { ...failed, name: `${provider} (orchestrator)`, status: 'warn' };
  return { name, status: 'unused', detail: 'Not set up, and the profile gives it no role.' };
}
