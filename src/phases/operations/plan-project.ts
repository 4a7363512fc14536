import { basename } from 'node:path';
import { now } from '../../../ledger/common.ts';
import { TriangleError } from '../../base/errors.ts';
import { markdownText } from '../../base/markdown.ts';
import { addPhases, adoptionNote, definePhase } from '../add-phases.ts';
import type { PlanRequest } from '../arguments.ts';
import { PlanEditor } from '../editor.ts';
import type { Draft } from '../files/draft.ts';
import { fold } from '../model.ts';
import { findOwnIndex } from '../places.ts';
import { loadPlan } from '../plan.ts';
import { filesOf, transact } from '../transaction.ts';
import { cardOf } from '../views.ts';
import type { Workspace } from '../workspace.ts';

const DEFAULT_PHASES = ['planning', 'foundation', 'implementation', 'testing', 'documentation'];

/** Writes a plan, or adds to the one that is there the phases that it lacks. */
export async function planProject(workspace: Workspace, request: PlanRequest) {
  const { project_name = basename(workspace.root), overwrite_existing: overwrite, dry_run: dryRun } = request;
  const own = Object.keys(workspace.sentinel.phase_templates ?? {});
  const given = request.phases?.length ? request.phases : undefined;
  const wanted = (given ?? (own.length > 0 ? own : DEFAULT_PHASES)).map((phase) => definePhase(workspace, phase));
  const result = await transact(workspace, { subject: 'Plan the phases', dryRun, backUp: overwrite }, async (draft) => {
    // A plan that we only came across is never replaced, and gets no template unasked.
    const found = workspace.namedPlan ?? (await findOwnIndex(workspace, draft));
    const isNew = found === undefined || overwrite || (await draft.read(found))?.trim() === '';
    if (overwrite && found) await removePhaseFiles(workspace, draft);
    const file = found ?? workspace.indexFile;
    if (isNew) await draft.write(file, emptyIndex(file, project_name, request.project_summary));

    const editor = await PlanEditor.open(workspace, draft);
    const known = new Set(editor.plan.phases.map(({ name }) => fold(name)));
    const discovered = editor.plan.phases.length;
    const added = given || isNew ? wanted.filter(({ name }) => !known.has(fold(name))) : [];
    const adopted = await addPhases(editor, added);
    await editor.stamp();
    const kept = isNew ? '' : ` The ${discovered} that were there, the title and the summary are as they were.`;
    return {
      message: `Phases added to ${file}: ${added.length}.${kept}${adoptionNote(adopted)}`,
      repo_path: workspace.root,
      phases_discovered: discovered,
      phases_created: added.length,
      phases: editor.plan.phases.map(cardOf),
    };
  });
  const { changes } = result;
  return {
    ...result,
    files_written: filesOf(changes, 'created'),
    files_updated: filesOf(changes, 'updated'),
    errors: [],
  };
}

/** A plan that cannot be read names no phase files, and may be replaced all the same. */
async function removePhaseFiles(workspace: Workspace, draft: Draft): Promise<void> {
  const plan = await loadPlan(workspace, draft).catch((error) => {
    if (!(error instanceof TriangleError)) throw error;
  });
  for (const { file } of plan?.phases ?? []) if (file) await draft.write(file.name, undefined);
}

function emptyIndex(file: string, name: string, summary: string | undefined): string {
  const time = now();
  if (file.endsWith('.json')) {
    const index = { project_name: name, project_summary: summary, created_at: time, updated_at: time, phases: [] };
    return `${JSON.stringify(index, null, 2)}\n`;
  }
  return `${[
    `# Project Phases: ${markdownText(name)}`,
    'This document tracks the phases of the project.',
    ...(summary?.trim() ? [`**Summary**: ${markdownText(summary)}`] : []),
    '## Metadata',
    `- **Created**: ${time}\n- **Updated**: ${time}\n- **Total Phases**: 0`,
    '## Phases',
  ].join('\n\n')}\n`;
}
