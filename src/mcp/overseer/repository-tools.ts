import * as z from 'zod';
import { name } from '../../base/validate.ts';
import { flag } from '../../phases/arguments.ts';
import { CI_TYPES, TEMPLATE_TYPES } from '../../phases/choices.ts';
import { offset, oneOf, overseerTool, paged, phase, sameAsPhase } from './define.ts';

export const repositoryTools = [
  overseerTool({
    name: 'infer_phases',
    description:
      'Propose phases, with reasons, from what the repository has and lacks. plan_project takes them as they are.',
    effect: 'reads',
    input: { options: z.strictObject({ detect_frameworks: flag, detect_infrastructure: flag }).optional() },
    returns:
      '`suggested_phases` (`name`, `steps`, `artifacts`, `confidence`, `reason`), `detected_frameworks`, `detected_patterns`',
    async run({ options = {} }, workspace) {
      const { inferPhases } = await import('../../phases/operations/infer-phases.ts');
      return inferPhases(workspace, {
        frameworks: options.detect_frameworks,
        infrastructure: options.detect_infrastructure,
      });
    },
  }),

  overseerTool({
    name: 'lint_repo',
    description:
      "Run the repository's linters and formatters and the general rules. It changes files only with options.fix.",
    effect: 'destroys',
    input: {
      options: z.strictObject({ fix: flag, languages: z.array(name(40)).max(40).optional() }).optional(),
      dry_run: flag,
      offset,
    },
    returns:
      '`passed`, `detected_languages`, `tools`, `not_run` (`tool`, `reason`), `recommended_commands`, `summary`, `issues` (`source`, `file`, `line`, `message`), `next_offset`',
    async run({ options = {}, dry_run, offset }, workspace, caller) {
      const { lintRepo } = await import('../../phases/operations/lint-repo.ts');
      return paged(await lintRepo(workspace, { ...options, fix: options.fix && !dry_run }, caller), 'issues', offset);
    },
  }),

  overseerTool({
    name: 'env_map',
    description:
      'List the environment variables that code and configuration use, by file and phase. Never their values.',
    effect: 'reads',
    input: { phase, phase_name: sameAsPhase, offset },
    returns: '`env_map` (`name`, `secret`, `files`, `phases`), `next_offset`',
    async run({ offset, ...spellings }, workspace) {
      const { envMap } = await import('../../phases/operations/env-map.ts');
      return paged(await envMap(workspace, oneOf(spellings)), 'env_map', offset);
    },
  }),

  overseerTool({
    name: 'generate_ci',
    description: "Write a pipeline that runs the repository's suites. It overwrites no file.",
    effect: 'adds',
    input: {
      ci_type: z.enum(CI_TYPES).default('github-actions'),
      options: z.strictObject({ run_tests: flag, deploy_on_complete: flag, dry_run: flag }).optional(),
      dry_run: flag,
    },
    returns: '`files_created`, `files_kept`, `pipeline_config`',
    async run({ ci_type, options = {}, dry_run }, workspace) {
      const { generateCi } = await import('../../phases/operations/generate-ci.ts');
      return generateCi(workspace, {
        type: ci_type,
        runTests: options.run_tests,
        deploy: options.deploy_on_complete,
        dryRun: dry_run || options.dry_run,
      });
    },
  }),

  overseerTool({
    name: 'secrets_template',
    description: 'Write a template, without values, for the variables that the repository uses. It overwrites no file.',
    effect: 'adds',
    input: { template_type: z.enum(TEMPLATE_TYPES).default('env-file'), dry_run: flag },
    returns: '`files_created`, `files_kept`, `secrets_structure`, `instructions`, and `contents` in a dry run',
    async run({ template_type, dry_run }, workspace) {
      const { secretsTemplate } = await import('../../phases/operations/secrets-template.ts');
      return secretsTemplate(workspace, { type: template_type, dryRun: dry_run });
    },
  }),
];
