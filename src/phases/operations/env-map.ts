import { hasCode } from '../../base/errors.ts';
import { resultOf } from '../../core/rounds.ts';
import { diffTrees } from '../../system/tree-diff.ts';
import { artifactMatcher } from '../artifacts.ts';
import { PlanEditor } from '../editor.ts';
import { findPhase, type Phase } from '../plan.ts';
import { findVariables } from '../repository/variables.ts';
import type { Workspace } from '../workspace.ts';

const MAX_FILES = 20;

/** A file belongs to the phases whose artifacts name it, and to those whose tasks changed it. */
export async function envMap(workspace: Workspace, reference?: string) {
  const editor = await PlanEditor.open(workspace).catch((error) => {
    if (reference !== undefined || !hasCode(error, 'no_plan', 'no_phases', 'ambiguous_plan')) throw error;
  });
  const chosen = editor && reference !== undefined ? findPhase(editor.plan, reference) : undefined;
  const owners: { phase: Phase; owns(file: string): boolean }[] = [];
  if (editor) for (const phase of editor.plan.phases) owners.push({ phase, owns: await ownership(editor, phase) });

  const map = (await findVariables(workspace.root)).flatMap(({ name, secret, uses }) => {
    const phases = owners.filter(({ owns }) => uses.some(({ file }) => owns(file))).map(({ phase }) => phase);
    if (chosen && !phases.includes(chosen)) return [];
    return {
      name,
      secret,
      files: uses.slice(0, MAX_FILES).map(({ file, line }) => `${file}:${line}`),
      more_files: uses.length > MAX_FILES ? uses.length - MAX_FILES : undefined,
      phases: phases.map((phase) => phase.name),
    };
  });
  const secrets = map.filter(({ secret }) => secret).length;
  return { message: `Variables: ${map.length}, of which ${secrets} look like secrets.`, env_map: map };
}

async function ownership({ workspace, tasks }: PlanEditor, phase: Phase): Promise<(file: string) => boolean> {
  const ids = phase.steps.flatMap((step) => [...step.jobIds, tasks.of(step)?.id ?? []].flat());
  const records = ids.length > 0 ? await workspace.runtime.store.getMany(ids) : [];
  const changed = new Set<string>();
  for (const record of records) {
    const change = record.kind === 'task' && resultOf(record).change;
    if (!change) continue;
    // The record lists only the first few, which have to do once git has dropped the change.
    const diff = await diffTrees(workspace.root, change.base, change.tree, ['--relative']).catch(() => undefined);
    for (const file of diff?.map(({ path }) => path) ?? change.paths) changed.add(file);
  }
  const matchers = phase.artifacts.map(({ pattern }) => artifactMatcher(pattern));
  return (file) => changed.has(file) || matchers.some((matches) => matches(file));
}
