import { printable } from '../../base/text.ts';
import type { MissingItem } from '../../phases/operations/advance-phase.ts';
import type { checkCompliance } from '../../phases/operations/check-compliance.ts';
import type { envMap } from '../../phases/operations/env-map.ts';
import type { inferPhases } from '../../phases/operations/infer-phases.ts';
import type { lintRepo } from '../../phases/operations/lint-repo.ts';
import type { runPhase } from '../../phases/operations/run-phase.ts';
import type { secretsTemplate } from '../../phases/operations/secrets-template.ts';
import type { planStatus } from '../../phases/operations/status.ts';
import type { Written } from '../../phases/transaction.ts';
import type { stepView } from '../../phases/views.ts';
import { aligned } from '../screen.ts';

type ResultOf<Operation extends (...args: never[]) => unknown> = Awaited<ReturnType<Operation>>;

const COMMANDS: Record<string, string> = {
  plan_project: 'plan',
  infer_phases: 'infer',
  run_phase: 'run',
  advance_phase: 'advance',
  update_phases: 'update',
  sync_docs: 'sync',
};

/** The core's advice names tools. At a shell, the next step is a command. */
export function inCommands(advice: string): string {
  return advice.replace(/\b[a-z]+_[a-z]+\b(?= |\.$)/g, (tool) =>
    COMMANDS[tool] ? `\`phases ${COMMANDS[tool]}\`` : tool,
  );
}

/** The one way out: no line can bring an escape sequence, or a line of its own, to the terminal. */
export function text(lines: readonly string[]): string {
  return lines.map((line) => printable(line).replaceAll('\n', ' ').trimEnd()).join('\n');
}

export function written(result: Written & { message: string }): string[] {
  const { message, changes, removed_lines = [], dry_run, backup, commit, warning } = result;
  return [
    inCommands(message),
    ...indented(changes.map(({ file, change_type }) => [change_type, file])),
    ...removed_lines.map(({ file, lines }) => `Removed from ${file}: lines ${lines}.`),
    ...(dry_run ? ['This was a dry run: nothing was written.'] : []),
    ...(backup ? [`The earlier files are in ${backup}`] : []),
    ...(commit ? [`Committed as ${commit.slice(0, 12)}.`] : []),
    ...(warning ? [`warning: ${warning}`] : []),
  ];
}

export function status(result: ResultOf<typeof planStatus>): string[] {
  const phases = result.phases.map(({ id, name, status, status_text, steps, forced }) => {
    const notes = [steps && `${steps.done}/${steps.total} steps`, status_text, forced && 'forced'].filter(Boolean);
    return [id ?? '', status, name, notes.length > 0 ? `(${notes.join(', ')})` : ''];
  });
  const where = result.file === 'PHASES.md' ? '' : ` (${result.file})`;
  return [
    ...written({ ...result, message: `${result.project_name}${where}: ${result.message}` }),
    ...indented(phases),
    ...(result.steps ?? []).map((each) => step(each, each.ticked)),
    ...(result.run ? [inCommands(result.run.message)] : []),
    ...result.problems.map(({ file, line, message }) => `${file}:${line}: ${inCommands(message)}`),
    ...(result.warnings ?? []).map((warning) => `warning: ${warning}`),
  ];
}

export function run(result: ResultOf<typeof runPhase>): string[] {
  const steps = [...result.completed_tasks, ...result.pending_tasks].sort((a, b) => a.step - b.step);
  return [
    ...written(result),
    ...steps.map((each) => step(each, each.evidence !== undefined)),
    ...(result.artifacts.length > 0 ? [`Artifacts: ${result.artifacts.join(', ')}`] : []),
    ...(result.branch ? [`Branch by convention: ${result.branch}`] : []),
  ];
}

/** What a refused advance lacks. */
export function missing(items: readonly MissingItem[]): string {
  return text(
    items.flatMap(({ type, item, reason, output, log }) => [
      `  ${type.replace('_', ' ')}: ${item}. ${reason}`,
      ...(output?.trimEnd().split('\n') ?? []).map((line) => `    | ${line}`),
      ...(log ? [`    Log: ${log}`] : []),
    ]),
  );
}

export function compliance({ checks, summary }: ResultOf<typeof checkCompliance>): string[] {
  return [
    ...checks.flatMap(({ passed, message, details = [] }) => [
      `${passed ? 'ok  ' : 'FAIL'}  ${message}`,
      ...details.map((detail) => `        ${inCommands(detail)}`),
    ]),
    `${summary.passed} of ${summary.total_checks} checks passed.`,
  ];
}

export function proposals({ suggested_phases: phases, detected_frameworks: frameworks }: ResultOf<typeof inferPhases>) {
  return [
    ...phases.flatMap(({ name, reason, steps }) => [`${name}: ${reason}`, ...steps.map((each) => `  - ${each}`)]),
    ...(frameworks.length > 0 ? [`Frameworks: ${frameworks.join(', ')}`] : []),
    phases.length > 0 ? '`dev-triangle phases plan --infer` writes this plan.' : 'Nothing here suggests a phase.',
  ];
}

export function lint({ issues, not_run, message }: ResultOf<typeof lintRepo>): string[] {
  return [
    ...issues.map(({ file, line, source, message }) => `${file}${line ? `:${line}` : ''}: ${message} (${source})`),
    ...not_run.map(({ tool, reason }) => `not run: ${tool}. ${reason}`),
    message,
  ];
}

export function variables({ env_map, message }: ResultOf<typeof envMap>): string[] {
  return [
    ...env_map.flatMap(({ name, secret, files, phases }) => [
      `${name}${secret ? '  (secret)' : ''}${phases.length > 0 ? `  in ${phases.join(', ')}` : ''}`,
      `  ${files.join(', ')}`,
    ]),
    message,
  ];
}

export function secrets(result: ResultOf<typeof secretsTemplate>): string[] {
  const contents = Object.values(result.contents ?? {}).flatMap((content) => content.split('\n'));
  return [...contents, ...written(result), result.instructions];
}

function indented(rows: string[][]): string[] {
  return aligned(rows).map((line) => `  ${line}`);
}

function step({ step: number, task, job_id, job_status }: ReturnType<typeof stepView>, ticked: boolean): string {
  const job = job_id ? `  (${[job_id, job_status].filter(Boolean).join(' ')})` : '';
  return `  [${ticked ? 'x' : ' '}] ${number}. ${task}${job}`;
}
