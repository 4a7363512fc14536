import * as z from 'zod';
import { name } from '../../base/validate.ts';
import { advanceInput, flag, modifications, planInput } from '../../phases/arguments.ts';
import { offset, oneOf, overseerTool, paged, phase, sameAsPhase } from './define.ts';

const MAX_PROBLEMS = 20;

export const planTools = [
  overseerTool({
    name: 'plan_project',
    description: 'Write PHASES.md and a file for each phase, or add phases to the plan that is there.',
    effect: 'destroys',
    mayCreateRepository: true,
    input: planInput,
    returns: '`phases`, `phases_discovered`, `phases_created`, `files_written`, `files_updated`, `backup`',
    async run(args, workspace) {
      const { planProject } = await import('../../phases/operations/plan-project.ts');
      return planProject(workspace, args);
    },
  }),

  overseerTool({
    name: 'run_phase',
    description:
      'Activate a phase (default: the current one) and list its open steps. delegate makes them tasks, in order; calling again duplicates none.',
    effect: 'adds',
    routine: true,
    input: {
      phase,
      phase_id: sameAsPhase,
      delegate: flag,
      all: flag.describe('Run every open phase: delegate, tick and advance with no further call'),
      land: flag.describe('Run it, and land each task once verified with no risk. Only if the user asks'),
      stop: flag.describe('End the run'),
      retry: flag.describe('Delegate again the steps whose tasks failed or were cancelled'),
      worker: name(200).optional(),
      verifier: name(200).optional(),
      suite: name(200).optional().describe('Checks each task'),
      aggression_level: z.enum(['conservative', 'normal', 'bossmode']).optional().describe('Ignored'),
      offset,
    },
    returns:
      '`phase`, `status`, `run` (`state`, `lands`, `message`), `artifacts`, `branch`, `jobs_created`, `completed_tasks` and `pending_tasks` (each with `step`, `task`, `type`, `job_id`, `job_status`, and `evidence` or `action_taken`), `changed_files`, `next_offset`',
    async run({ phase, phase_id, offset, stop, ...order }, workspace, caller) {
      if (stop) return (await import('../../phases/run/start.ts')).stopRun(workspace);
      const { runPhase } = await import('../../phases/operations/run-phase.ts');
      const requireConsent = async (question: string) =>
        (await import('../../setup/consent.ts')).requireConsentToLand(workspace.runtime, caller, 'run_phase', question);
      const request = { ...order, phase: oneOf({ phase, phase_id }), requireConsent };
      return paged(await runPhase(workspace, request, caller), 'pending_tasks', offset);
    },
  }),

  overseerTool({
    name: 'advance_phase',
    description:
      'Activate a pending phase, or complete an active one once its steps are ticked, its artifacts exist and its suites pass. Otherwise lists what is missing.',
    effect: 'adds',
    input: { phase, phase_id: sameAsPhase, expected_current_phase: sameAsPhase, ...advanceInput },
    returns:
      '`previous_status`, `new_status`, `current_phase`, `next_phase`, `validated`, `forced`, `changes_applied`. A refusal is the error `phase_incomplete`, with `missing_items` (`type`, `item`, `reason`)',
    async run({ force, reason, ...spellings }, workspace, caller) {
      const { advancePhase } = await import('../../phases/operations/advance-phase.ts');
      return advancePhase(workspace, { phase: oneOf(spellings), force, reason }, caller);
    },
  }),

  overseerTool({
    name: 'status',
    description: "List the phases, or one phase's steps. Ticks the steps whose tasks have landed.",
    effect: 'adds',
    routine: true,
    input: { phase, offset },
    returns:
      '`project_name`, `current_phase`, `file`, `summary`, `run`, `problems` (`file`, `line`, `message`), `phases` (`id`, `name`, `status`, `steps`) in file order, `steps` when given a phase, `next_offset`',
    async run({ phase, offset }, workspace) {
      const { planStatus } = await import('../../phases/operations/status.ts');
      const { problems, steps, ...rest } = await planStatus(workspace, phase);
      const more = problems.length - MAX_PROBLEMS;
      const result = { ...rest, problems: problems.slice(0, MAX_PROBLEMS), more_problems: more > 0 ? more : undefined };
      return steps ? paged({ ...result, steps }, 'steps', offset) : paged(result, 'phases', offset);
    },
  }),

  overseerTool({
    name: 'update_phases',
    description: 'Add, change or remove phases, or tick a step that was done by hand. All apply, or none.',
    effect: 'destroys',
    input: { modifications, dry_run: flag },
    returns: '`changes_applied` (`added`, `updated`, `removed`, `ticked`), `files_written`, `removed_lines`, `backup`',
    async run(args, workspace) {
      const { updatePhases } = await import('../../phases/operations/update-phases.ts');
      return updatePhases(workspace, args.modifications, args.dry_run);
    },
  }),

  overseerTool({
    name: 'sync_docs',
    description: 'Bring PHASES.md, the phase files and a marked section of the README into agreement.',
    effect: 'adds',
    input: {
      dry_run: flag,
      options: z.strictObject({ update_readme: flag, update_api_docs: flag, dry_run: flag }).optional(),
    },
    returns: '`changes` (`file`, `change_type`, `description`), `files_updated`, `files_created`, `problems`',
    async run({ dry_run, options = {} }, workspace) {
      const { syncDocs } = await import('../../phases/operations/sync-docs.ts');
      const result = await syncDocs(workspace, { readme: options.update_readme, dryRun: dry_run || options.dry_run });
      return { ...result, skipped: options.update_api_docs ? 'API documentation is not generated.' : undefined };
    },
  }),

  overseerTool({
    name: 'check_compliance',
    description:
      "Check the plan's files and names, and the artifacts and evidence of completed phases, or of one phase.",
    effect: 'reads',
    input: { phase, phase_id: sameAsPhase, strict: flag.describe('Also fail forced and unvalidated phases') },
    returns: '`compliant`, `summary`, `checks` (`check_type`, `passed`, `message`, `details`)',
    async run({ strict, ...spellings }, workspace) {
      const { checkCompliance } = await import('../../phases/operations/check-compliance.ts');
      return checkCompliance(workspace, oneOf(spellings), strict);
    },
  }),
];
