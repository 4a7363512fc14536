import { isAbsolute, resolve } from 'node:path';
import * as z from 'zod';
import { TriangleError } from '../../base/errors.ts';
import { exists } from '../../base/files.ts';
import { type Caller, parseArguments } from '../../base/tool.ts';
import { type AdvanceRequest, advanceInput, modifications, planInput } from '../../phases/arguments.ts';
import { CI_TYPES, TEMPLATE_TYPES } from '../../phases/choices.ts';
import { advancePhase, PhaseIncomplete } from '../../phases/operations/advance-phase.ts';
import { checkCompliance } from '../../phases/operations/check-compliance.ts';
import { envMap } from '../../phases/operations/env-map.ts';
import { inferPhases } from '../../phases/operations/infer-phases.ts';
import { lintRepo } from '../../phases/operations/lint-repo.ts';
import { planProject } from '../../phases/operations/plan-project.ts';
import { runPhase } from '../../phases/operations/run-phase.ts';
import { secretsTemplate } from '../../phases/operations/secrets-template.ts';
import { planStatus } from '../../phases/operations/status.ts';
import { syncDocs } from '../../phases/operations/sync-docs.ts';
import { updatePhases } from '../../phases/operations/update-phases.ts';
import { wakeRun } from '../../phases/run/progress.ts';
import type { RunRequest } from '../../phases/run/start.ts';
import { openWorkspace, type Workspace } from '../../phases/workspace.ts';
import { repositoryRoot } from '../../system/git.ts';
import { openRuntime } from '../../team/open.ts';
import { EXIT, type OutputOptions, printResult } from '../output.ts';
import * as render from './render.ts';

/** The flags of all the commands together. */
interface Options extends OutputOptions, RunRequest, AdvanceRequest {
  repo?: string;
  dryRun?: boolean;
  name?: string;
  summary?: string;
  infer?: boolean;
  overwrite?: boolean;
  stop?: boolean;
  description?: string;
  step?: string[];
  artifact?: string[];
  template?: string;
  status?: string;
  readme?: boolean;
  strict?: boolean;
  fix?: boolean;
  deploy?: boolean;
  tests?: boolean;
}

export async function status(options: Options, [phase]: string[]) {
  show(await waking(options, (workspace) => planStatus(workspace, phase)), options, render.status);
}

export async function plan(options: Options, templates: string[]) {
  const workspace = await workspaceOf(options, true);
  const inferred = options.infer ? (await inferPhases(workspace, {})).suggested_phases : [];
  if (options.infer && inferred.length + templates.length === 0) {
    throw new TriangleError(
      'no_phases',
      'Nothing in the repository suggests a phase. Name templates, or use `phases add`.',
    );
  }
  const { phases, name, summary } = checked(
    { phases: planInput.phases, name: planInput.project_name, summary: planInput.project_summary },
    { phases: [...templates, ...inferred], name: options.name, summary: options.summary },
  );
  const flags = { overwrite_existing: options.overwrite, dry_run: options.dryRun };
  const result = await planProject(workspace, { phases, project_name: name, project_summary: summary, ...flags });
  show(result, options, render.written);
}

export async function run(options: Options, [phase]: string[]) {
  const workspace = await workspaceOf(options);
  if (options.stop)
    return show(await (await import('../../phases/run/start.ts')).stopRun(workspace), options, render.written);
  const result = await runPhase(workspace, { ...options, phase }, terminal());
  show(result, options, render.run);
  if ('run' in result && result.run?.state === 'needs_you') process.exitCode = EXIT.needsInput;
}

export async function advance(options: Options, [phase]: string[]) {
  const request = { phase, ...checked(advanceInput, { force: options.force, reason: options.reason }) };
  const result = await waking(options, (workspace) => advancePhase(workspace, request, terminal())).catch((error) => {
    if (error instanceof PhaseIncomplete && !options.json) printResult(error.missing, options, render.missing);
    throw error;
  });
  show(result, options, render.written);
}

export const tick = (options: Options, [phase_id, ...steps]: string[]) =>
  modify(options, ...steps.map((step) => ({ operation: 'tick', phase_id, step })));

export const add = (options: Options, [name]: string[]) =>
  modify(options, { operation: 'add', phase: { ...fieldsOf(options), name, template: options.template } });

export const update = (options: Options, [phase_id]: string[]) =>
  modify(options, {
    operation: 'update',
    phase_id,
    phase: { ...fieldsOf(options), name: options.name, status: options.status },
  });

export const remove = (options: Options, [phase_id]: string[]) => modify(options, { operation: 'remove', phase_id });

export async function sync(options: Options) {
  show(await syncDocs(await workspaceOf(options), options), options, render.written);
}

export async function check(options: Options, [phase]: string[]) {
  const result = await checkCompliance(await workspaceOf(options), phase, options.strict);
  show(result, options, render.compliance);
  if (!result.compliant) process.exitCode = EXIT.failed;
}

export async function infer(options: Options) {
  show(await inferPhases(await workspaceOf(options), {}), options, render.proposals);
}

export async function lint(options: Options, languages: string[]) {
  const result = await lintRepo(await workspaceOf(options), { fix: options.fix, languages }, terminal());
  show(result, options, render.lint);
  if (!result.passed) process.exitCode = EXIT.failed;
}

export async function env(options: Options, [phase]: string[]) {
  show(await envMap(await workspaceOf(options), phase), options, render.variables);
}

export async function ci(options: Options, [service]: string[]) {
  // It alone needs the YAML writer.
  const { generateCi } = await import('../../phases/operations/generate-ci.ts');
  const request = { ...options, type: z.enum(CI_TYPES).parse(service), runTests: options.tests };
  const result = await generateCi(await workspaceOf(options), request);
  show(result, options, (each) => (options.dryRun ? each.pipeline_config.split('\n') : render.written(each)));
}

export async function secrets(options: Options, [type]: string[]) {
  const request = { type: z.enum(TEMPLATE_TYPES).parse(type), dryRun: options.dryRun };
  show(await secretsTemplate(await workspaceOf(options), request), options, render.secrets);
}

async function modify(options: Options, ...wanted: object[]) {
  const given = checked({ modifications }, { modifications: wanted });
  const result = await waking(options, (workspace) => updatePhases(workspace, given.modifications, options.dryRun));
  show(result, options, render.written);
}

async function waking<T>(options: Options, operation: (workspace: Workspace) => Promise<T>): Promise<T> {
  const workspace = await workspaceOf(options);
  const result = await operation(workspace);
  await wakeRun(workspace);
  return result;
}

function fieldsOf({ description, step, artifact }: Options) {
  return { description, steps: step, artifacts: artifact };
}

function checked<Shape extends z.ZodRawShape>(shape: Shape, values: object) {
  return parseArguments('this command', z.object(shape), values);
}

function show<T extends object>(result: T, options: Options, lines: (result: T) => string[]): void {
  printResult({ success: true, ...result }, options, (safe) => render.text(lines(safe)));
}

/** At a shell, a relative path that exists is a path. A folder with a plan of its own comes before its repository. */
async function workspaceOf({ repo }: Options, mayBeNew = false): Promise<Workspace> {
  const here = process.cwd();
  const top = async () => ((await exists('PHASES.md')) ? here : repositoryRoot(here).catch(() => here));
  const isRelative = repo !== undefined && !isAbsolute(repo) && (repo.startsWith('..') || (await exists(repo)));
  return openWorkspace(await openRuntime(), isRelative ? resolve(repo) : (repo ?? (await top())), { mayBeNew });
}

function terminal(): Caller {
  let last = '';
  return {
    // Ctrl-C ends us at once, and our deputy ends the suite.
    signal: new AbortController().signal,
    progress(message) {
      if (process.stderr.isTTY && message !== last) process.stderr.write(`${render.text([message])}\n`);
      last = message;
    },
  };
}
