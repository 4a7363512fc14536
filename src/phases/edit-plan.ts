import { PlanEditor } from './editor.ts';
import { type TransactionOptions, transact, type Written } from './transaction.ts';
import type { Workspace } from './workspace.ts';

/** Changes the plan in one transaction, after ticking the steps whose tasks have landed. */
export function editPlan<T extends object>(
  workspace: Workspace,
  options: TransactionOptions,
  change: (editor: PlanEditor) => Promise<T>,
): Promise<T & Written> {
  return transact(workspace, options, async (draft) => {
    const editor = await PlanEditor.open(workspace, draft);
    const result = await change(editor);
    await editor.stamp();
    return result;
  });
}

/** The plan with its due ticks on disk. Without any it takes no lock, so it works in a read-only checkout. */
export async function settlePlan(workspace: Workspace): Promise<{ editor: PlanEditor } & Written> {
  const editor = await PlanEditor.open(workspace);
  if (editor.draft.changes().length === 0) return { editor, changes: [] };
  return editPlan(workspace, { subject: 'Tick the steps whose tasks have landed' }, async (each) => ({ editor: each }));
}
