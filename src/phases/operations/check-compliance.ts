import { hasCode, messageOf } from '../../base/errors.ts';
import { clip } from '../../base/text.ts';
import { findSuite } from '../../checks/suites/suite.ts';
import { isDelivered } from '../../core/landing.ts';
import { currentBranch, repositoryRoot } from '../../system/git.ts';
import { snapshotTree } from '../../system/snapshot.ts';
import { missingArtifacts } from '../artifacts.ts';
import { branchName, conventionalName, namedValidators, phaseFileName } from '../conventions.ts';
import { PlanEditor } from '../editor.ts';
import { located } from '../model.ts';
import { findPhase, labelOf, type Phase, type Plan, problemsOf } from '../plan.ts';
import { generalIssues } from '../repository/general-rules.ts';
import { listFiles } from '../repository/survey.ts';
import { strayBoxViews, strayValidators } from '../views.ts';
import type { Workspace } from '../workspace.ts';

const MAX_DETAILS = 20;

/**
 * Completed phases have to have earned it. A phase that is named is held to the same, whatever its status. Nothing
 * is written and no suite runs, so that a git hook can afford it.
 */
export async function checkCompliance(workspace: Workspace, reference: string | undefined, strict = false) {
  const editor = await PlanEditor.open(workspace).catch((error) => {
    if (hasCode(error, 'no_plan', 'no_phases', 'invalid_plan', 'ambiguous_plan')) return messageOf(error);
    throw error;
  });
  if (typeof editor === 'string') return report([check('plan', 'The plan can be read', [editor])]);
  const { plan } = editor;
  const chosen = reference === undefined ? undefined : findPhase(plan, reference);
  const scope = chosen ? [chosen] : plan.phases;
  const gated = scope.filter(
    ({ status, entry }) => (chosen || status === 'completed') && (strict || !entry.fields.forced),
  );
  const openSteps = gated.flatMap((phase) => [
    // GSD's criteria have no boxes, so nobody ticks them when a phase ships.
    ...phase.steps
      .filter(
        ({ ticked, items }) => !ticked && (strict || phase.status !== 'completed' || items.some(({ box }) => box)),
      )
      .map(({ text }) => `${labelOf(phase)}: "${text}" is not ticked.`),
    ...strayBoxViews(phase).map(({ reason }) => `${labelOf(phase)}: ${reason}`),
  ]);
  const checks = [
    check('plan', 'The plan can be read, and agrees with itself', problemsOf(plan).map(located)),
    check('phase_files', 'Each phase has its file', fileFaults(workspace, plan, scope)),
    check('naming', 'Names follow the conventions', await namingFaults(workspace, plan, scope)),
    check('steps', 'Steps are ticked', openSteps),
    check('artifacts', 'Artifacts exist', await artifactFaults(workspace, plan, gated)),
    check('validators', 'Validators name phases and suites that exist', await validatorFaults(workspace, plan, scope)),
    check('evidence', 'Ticks and completions have their evidence', await evidenceFaults(workspace, scope, strict)),
  ];
  const rules = workspace.sentinel.coding_standards?.general;
  if (rules && !chosen) {
    const issues = await generalIssues(workspace.root, await listFiles(workspace.root), rules);
    checks.push(check('coding_standards', 'The code follows the general rules', issues.map(located)));
  }
  return { phase_id: chosen && (chosen.id ?? chosen.name), ...report(checks) };
}

function check(type: string, claim: string, faults: readonly string[]) {
  const passed = faults.length === 0;
  const details = faults.slice(0, MAX_DETAILS).map((fault) => clip(fault, 300));
  return {
    check_type: type,
    passed,
    message: passed ? `${claim}.` : `${claim}: no (${faults.length}).`,
    ...(!passed && { details }),
  };
}

function report(checks: ReturnType<typeof check>[]) {
  const failed = checks.filter(({ passed }) => !passed).length;
  return {
    compliant: failed === 0,
    summary: { total_checks: checks.length, passed: checks.length - failed, failed },
    checks,
  };
}

function fileFaults(workspace: Workspace, plan: Plan, phases: readonly Phase[]): string[] {
  if (!plan.index.isManaged) return [];
  return phases
    .filter(({ file }) => !file)
    .map((phase) => `${phaseFileName(workspace, plan.pattern, phase)} is missing. sync_docs writes it.`);
}

async function namingFaults(workspace: Workspace, plan: Plan, phases: readonly Phase[]): Promise<string[]> {
  const { phase_files: files, naming } = workspace.sentinel.conventions ?? {};
  const faults = phases.flatMap((phase) => {
    const name = conventionalName(workspace, phase.name);
    const file = files?.pattern && phaseFileName(workspace, files.pattern, phase);
    return [
      ...(name === phase.name ? [] : [`The phase ${phase.name} should be called ${name}.`]),
      ...(file && phase.file && phase.file.name !== file ? [`${phase.file.name} should be called ${file}.`] : []),
    ];
  });
  const [prefix] = naming?.branch_names?.split('{') ?? [];
  const branch = prefix ? await currentBranch(workspace.root) : undefined;
  if (prefix && branch?.startsWith(prefix) && !plan.phases.some((phase) => branchName(workspace, phase) === branch)) {
    faults.push(`The branch ${branch} looks like a phase's, but is named after none.`);
  }
  return faults;
}

async function artifactFaults({ root }: Workspace, plan: Plan, phases: readonly Phase[]): Promise<string[]> {
  const faults = [];
  for (const phase of phases) {
    for (const { item, reason } of await missingArtifacts(root, plan, phase)) {
      faults.push(`${labelOf(phase)}: ${item}. ${reason}`);
    }
  }
  return faults;
}

async function validatorFaults(workspace: Workspace, plan: Plan, phases: readonly Phase[]): Promise<string[]> {
  const faults = strayValidators(workspace, plan);
  const names = new Set(phases.flatMap((phase) => namedValidators(workspace, phase) ?? []));
  if (names.size === 0) return faults;
  const repoPath = await repositoryRoot(workspace.root);
  const tree = await snapshotTree(repoPath);
  for (const name of names) {
    const found = await findSuite(repoPath, tree, name).catch(messageOf);
    if (typeof found !== 'object') faults.push(found ?? `There is no suite "${name}". Run \`dev-triangle init\`.`);
  }
  return faults;
}

/** A task that this ledger does not have may have run on another machine, so only `strict` holds it against a tick. */
async function evidenceFaults(workspace: Workspace, phases: readonly Phase[], strict: boolean): Promise<string[]> {
  const ticks = phases.flatMap((phase) =>
    phase.steps.flatMap(({ ticked, jobIds, text }) =>
      ticked && jobIds[0] ? { phase, text, id: jobIds.at(-1) ?? '' } : [],
    ),
  );
  const records = await workspace.runtime.store.getMany(ticks.map(({ id }) => id));
  const statuses = new Map(records.map(({ id, status }) => [id, status]));
  const unearned = ticks.flatMap(({ phase, text, id }) => {
    const status = statuses.get(id);
    const isFine = status ? isDelivered({ status }) : !strict;
    return isFine ? [] : `${labelOf(phase)}: "${text}" names ${id}, which is ${status ?? 'not in the ledger'}.`;
  });
  const unproven = phases.flatMap((phase) => {
    const { forced, validated } = phase.entry.fields;
    if (phase.status !== 'completed' || validated) return [];
    if (forced) return strict ? `${labelOf(phase)} was forced: ${forced}` : [];
    const needsRun = namedValidators(workspace, phase)?.length ?? strict;
    return needsRun ? `${labelOf(phase)} is marked completed, but no passing suite is recorded for it.` : [];
  });
  return [...unearned, ...unproven];
}
