import { Argument, type Command } from 'commander';
import { TriangleError } from '../../base/errors.ts';
import { CI_TYPES, TEMPLATE_TYPES } from '../../phases/choices.ts';
import { examples, JSON_FLAG } from '../output.ts';
import { declare } from './declare.ts';

type Actions = typeof import('../phases/actions.ts');

const DRY_RUN = ['-n, --dry-run', 'show what would change, and write nothing'] as const;
const PHASE = ['[phase]', 'its id or name (default: the current phase)'] as const;

export function addPhasesCommands(program: Command): void {
  const phases = declare(program, 'phases', 'plan work in phases that end on evidence', [
    'phases plan planning testing',
    'phases run --all --land',
    'phases status',
  ]);
  const command = (name: keyof Actions, description: string, ...uses: string[]) =>
    phases
      .command(name, { isDefault: name === 'status' })
      .description(description)
      .option(
        '--repo <path>',
        'the repository, a plan in it, or its name below base_path (default: the one you are in)',
      )
      .option(...JSON_FLAG)
      .addHelpText('after', examples(...uses.map((use) => `dev-triangle phases ${name} ${use}`.trim())))
      .action(async function () {
        const actions: Actions = await import('../phases/actions.ts');
        const { inCommands } = await import('../phases/render.ts');
        await actions[name](this.opts(), this.processedArgs.flat()).catch((error) => {
          if (!(error instanceof TriangleError)) throw error;
          error.message = inCommands(error.message);
          error.details.success = false;
          throw error;
        });
      });

  command('status', "list the phases, or one phase's steps", '', 'testing').argument('[phase]', 'its id or name');
  command('plan', 'write a plan, or add phases to it', 'planning foundation testing', '--infer')
    .argument('[templates...]', 'a phase for each')
    .option('--infer', 'take the phases that `phases infer` proposes')
    .option('--name <name>', "the project's name")
    .option('--summary <text>', 'what the project is')
    .option('--overwrite', 'replace the plan that is there, keeping a backup')
    .option(...DRY_RUN);
  command('run', 'activate a phase and list its open steps, or run the plan', '2', '--delegate', '--all --land')
    .argument(...PHASE)
    .option('--delegate', 'make a task of each open step, in order')
    .option('--all', 'go through every open phase: delegate, tick and advance with no further command')
    .option('--land', 'land each task once it is verified with no risk, and complete the phase')
    .option('--stop', 'end the run')
    .option('--retry', 'delegate again the steps whose tasks failed or were cancelled')
    .option('--worker <provider>', "default: the profile's")
    .option('--verifier <provider>', 'or "none"')
    .option('--suite <name>', 'the suite that checks each task');
  command('advance', 'activate a pending phase, or complete an active one', '', '2 --force --reason "Moved to phase 3"')
    .argument(...PHASE)
    .option('--force', 'complete it whatever is missing')
    .option('--reason <text>', 'why it is forced; this goes into the plan');
  command('tick', 'tick steps that you did yourself, or criteria that hold', 'testing 2', '3 T024 T025')
    .argument('<phase>', 'its id or name')
    .argument('<steps...>', 'the id, number or text of each');

  const withFields = (each: Command) =>
    each
      .option('--description <text>', 'what the phase is for')
      .option('--step <text...>', 'its steps')
      .option('--artifact <pattern...>', 'the files that it has to produce')
      .option(...DRY_RUN);
  withFields(
    command('add', 'add a phase', 'billing --step "Add invoices" "Add refunds"').argument('<name>', 'its name'),
  ).option('--template <name>', 'the template that fills it in');
  withFields(
    command('update', 'change a phase; a list replaces the old one', '2 --name billing').argument(
      '<phase>',
      'its id or name',
    ),
  )
    .option('--name <name>', 'its new name')
    .option('--status <status>', 'pending or active');
  command('remove', 'remove a phase and its file, keeping a backup', 'billing')
    .argument('<phase>', 'its id or name')
    .option(...DRY_RUN);

  command('sync', 'bring the index, the phase files and the README into agreement', '--dry-run')
    .option('--readme', 'write a README if there is none')
    .option('--no-readme', 'leave the README alone')
    .option(...DRY_RUN);
  command('check', 'check files, names, artifacts and evidence; exits with 1 if any fails', '', '--strict')
    .argument('[phase]', 'hold this phase to what a completed one needs')
    .option('--strict', 'also fail phases that were forced, or completed without a suite');
  command('infer', 'propose phases from what the repository holds', '');
  command('lint', 'run the linters, the formatters and the general rules', '', 'python --fix')
    .argument('[languages...]', 'only these')
    .option('--fix', 'let the tools correct what they can');
  command('env', 'list the environment variables that the repository uses', '').argument(
    '[phase]',
    "only this phase's",
  );
  command('ci', "write a pipeline that runs the repository's suites", '', 'gitlab-ci --dry-run')
    .addArgument(new Argument('[service]', 'for which').choices(CI_TYPES).default('github-actions'))
    .option('--deploy', 'deploy from the default branch once the suites have passed')
    .option('--no-tests', 'run only the setup')
    .option(...DRY_RUN);
  command('secrets', 'write a template for secrets, without values', '', 'vault')
    .addArgument(new Argument('[type]', 'for which store').choices(TEMPLATE_TYPES).default('env-file'))
    .option(...DRY_RUN);
}
