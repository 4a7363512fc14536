import { posix } from 'node:path';
import { mapInBatches } from '../base/collections.ts';
import { TriangleError } from '../base/errors.ts';
import { clip } from '../base/text.ts';
import { BY_ID, BY_NAME, isCalled, namedValidators, phaseFileName } from './conventions.ts';
import type { Draft } from './files/draft.ts';
import { readJsonIndex } from './json-index.ts';
import { readMarkdownIndex } from './markdown/markdown-index.ts';
import { type Entry, errorAt, fold, type Index, type Named, type Problem, type StepItem, type Work } from './model.ts';
import { type PhaseFile, readPhaseFile } from './phase-file.ts';
import { findIndex } from './places.ts';
import type { Workspace } from './workspace.ts';

/** A step may be written twice, in the index and in the phase's file. A tick in either counts. */
export interface Step extends Pick<StepItem, 'text' | 'kind' | 'ticked' | 'jobIds' | 'group'> {
  phase: Phase;
  /** What the plan calls it: T024, 03-01 or 2.1. */
  id: string | undefined;
  /** Its place in the phase, from 1. */
  number: number;
  /** Tells it from the phase's other steps, and survives those in other words being added, moved and removed. */
  key: string;
  items: StepItem[];
}

export interface Phase extends Pick<Entry, 'id' | 'name' | 'status'>, Omit<Work, 'items'> {
  /** Its place in the plan, from 0. */
  at: number;
  key: string;
  /** No file gives it a status, and it counts as completed because all its steps are ticked. */
  isImplied: boolean;
  description: string | undefined;
  template: string | undefined;
  steps: Step[];
  entry: Entry;
  file: PhaseFile | undefined;
  problems: Problem[];
}

const STEP_ID = /^[*_[]*(?:(?:Task|Plan|Step) )?([A-Z]{1,5}-?\d+[a-z]?|\d+(?:[.-]\d+)+[a-z]?)\b/;

/** The index together with the phase files. */
export interface Plan {
  file: string;
  index: Index;
  phases: Phase[];
  /** How its phase files are named. */
  pattern: string;
}

export async function loadPlan(workspace: Workspace, draft: Draft): Promise<Plan> {
  const file = await findIndex(workspace, draft);
  if (!file) {
    const problem = `${workspace.root} has no ${workspace.indexFile}`;
    throw new TriangleError('no_plan', `${problem}. Write one with plan_project; infer_phases proposes phases.`);
  }
  const source = (await draft.read(file)) ?? '';
  const isJson = /^\s*\{\s*["/]/.test(source) || posix.extname(file) === '.json';
  const index = isJson ? await readJsonIndex(file, source) : readMarkdownIndex(file, source);

  const configured = workspace.sentinel.conventions?.phase_files?.pattern;
  let pattern = configured;
  const taken = new Set([file]);
  const names: (string | undefined)[] = [];
  for (const entry of index.entries) {
    const found = await findPhaseFile(workspace, draft, entry, [configured ?? BY_NAME, BY_NAME, BY_ID], taken);
    pattern ??= found?.pattern;
    names.push(found?.name);
  }
  await mapInBatches(names, async (name) => name && draft.read(name));
  const files = names.map((name) => (name ? readPhaseFile(name, draft.textOf(name)) : undefined));
  const keyed = withKeys(index.entries, ({ name }) => fold(name));
  const phases = keyed.map(([entry, key], at) => combine(workspace, entry, files[at], at, key));
  return { file, index, phases, pattern: pattern ?? BY_NAME };
}

/** The phase with this id or name. */
export function findPhase({ file, phases }: Plan, reference: string): Phase {
  const exact = phases.filter(({ id, name }) => id === reference || name === reference);
  const matches = exact.length > 0 ? exact : phases.filter((phase) => isCalled(phase, reference));
  const [phase, second] = matches;
  if (phase && !second) return phase;
  const wanted = clip(reference, 100);
  if (second) {
    const lines = matches.map(({ entry }) => entry.line).join(' and ');
    const problem = `${wanted} fits the phases on lines ${clip(lines, 100)} of ${file}`;
    throw new TriangleError('ambiguous_phase', `${problem}. Give a name or an id that only one of them has.`);
  }
  const known = clip(phases.map(labelOf).join(', '), 600);
  throw new TriangleError('phase_not_found', `${file} has no phase ${wanted}. Its phases are: ${known}.`);
}

/** The first active phase, or else the first that is still to come. One with neither a status nor steps may be prose. */
export function currentPhase({ phases }: Plan): Phase | undefined {
  const isUnstated = ({ status, entry }: Phase) => status === 'unknown' && !entry.statusText;
  return (
    phases.find(({ status }) => status === 'active') ??
    phases.find((phase) => phase.status === 'pending' || (isUnstated(phase) && phase.steps.length > 0)) ??
    phases.find(isUnstated)
  );
}

/** The phase that a caller named, or else the current one. */
export function choosePhase(plan: Plan, reference: string | undefined): Phase {
  const phase = reference === undefined ? currentPhase(plan) : findPhase(plan, reference);
  if (phase) return phase;
  throw new TriangleError(
    'phase_not_found',
    `No phase of ${plan.file} is open. Name one, or add one with update_phases.`,
  );
}

export function isSetAside({ entry }: Phase): boolean {
  return /^(deprecated|cancell?ed|deferred|skipped|dropped)$/i.test(entry.statusText ?? '');
}

/** A done criterion is no piece of work, so no task can tick it. */
export function openWork({ steps }: Phase): Step[] {
  return steps.filter(({ ticked, kind }) => !ticked && kind !== 'done_criterion');
}

export function stepsOf({ phases }: Plan): Step[] {
  return phases.flatMap(({ steps }) => steps);
}

export function filesOfPlan({ file, phases }: Plan): string[] {
  return [file, ...phases.flatMap((phase) => phase.file?.name ?? [])];
}

export function labelOf({ id, name }: Named): string {
  return id === null ? name : `${id} (${name})`;
}

export function problemsOf({ index, phases }: Plan): Problem[] {
  return [...index.problems, ...phases.flatMap(({ problems }) => problems)];
}

/** Throws when a file may be hiding something: the index, or the phase's own. */
export function requireReadable(plan: Plan, phase?: Phase): void {
  const problem = [...plan.index.problems, ...(phase?.problems ?? [])].find(({ blocks }) => blocks);
  if (problem) throw errorAt('invalid_plan', problem);
}

async function findPhaseFile(workspace: Workspace, draft: Draft, entry: Entry, patterns: string[], taken: Set<string>) {
  for (const pattern of new Set(patterns)) {
    const name = await draft.find(phaseFileName(workspace, pattern, entry));
    if (name === undefined || taken.has(name)) continue;
    taken.add(name);
    return { name, pattern };
  }
  return undefined;
}

/** The index decides the status. The phase's file has a say only where the index is silent. */
function combine(workspace: Workspace, entry: Entry, file: PhaseFile | undefined, at: number, key: string): Phase {
  const isSilent = entry.status === 'unknown' && !entry.conflict && !entry.statusText;
  const status = isSilent ? (file?.status ?? 'unknown') : entry.status;
  const problems = [...(entry.conflict ? [{ ...entry.conflict, blocks: true }] : []), ...(file?.problems ?? [])];
  const [mark] = file?.section.marks ?? [];
  if (file && mark && status !== 'unknown' && file.status !== status) {
    const message = `This says ${file.status}, but the index says ${status}, which counts. sync_docs corrects it.`;
    problems.push({ file: file.name, line: mark.line, message });
  }
  const work = [file?.section, entry.work].filter((each) => each !== undefined);
  const phase: Phase = {
    id: entry.id,
    name: entry.name,
    status,
    isImplied: false,
    at,
    key,
    description: entry.fields.description ?? file?.section.description?.value,
    template: file?.template,
    steps: [],
    artifacts: work.flatMap(({ artifacts }) => artifacts),
    strayBoxes: work.flatMap(({ strayBoxes }) => strayBoxes),
    entry,
    file,
    problems,
  };
  phase.steps = mergeSteps(phase, work);
  const isDone = phase.steps.length > 0 && phase.steps.every(({ ticked }) => ticked) && phase.strayBoxes.length === 0;
  phase.isImplied = isSilent && !mark && isDone && !namedValidators(workspace, phase)?.length;
  if (phase.isImplied) phase.status = 'completed';
  return phase;
}

function mergeSteps(phase: Phase, work: readonly Work[]): Step[] {
  const steps = new Map<string, Step>();
  // Doing "Load test" does not meet the criterion of that name.
  const wordsOf = ({ kind, text }: StepItem) => `${kind === 'done_criterion' ? kind : 'work'}:${text}`;
  for (const [item, key] of work.flatMap(({ items }) => withKeys(items, wordsOf))) {
    const { text, kind, group, ticked } = item;
    const id = STEP_ID.exec(text)?.[1];
    const number = steps.size + 1;
    const step = steps.get(key) ?? { phase, number, id, key, text, kind, group, ticked, jobIds: [], items: [] };
    step.ticked ||= ticked;
    step.jobIds.push(...item.jobIds);
    step.items.push(item);
    steps.set(key, step);
  }
  return [...steps.values()];
}

/**
 * Equal words are told apart by their order. That holds only among the same number of them, so the number is in the
 * key: once one comes or goes, none of the others can pass for it.
 */
function withKeys<T>(list: readonly T[], wordsOf: (each: T) => string): [T, string][] {
  const counts = new Map<string, number>();
  const ranked = list.map((each) => {
    const words = wordsOf(each);
    const rank = (counts.get(words) ?? 0) + 1;
    counts.set(words, rank);
    return { each, words, rank };
  });
  return ranked.map(({ each, words, rank }) => [each, `${rank}/${counts.get(words)}:${words}`]);
}
