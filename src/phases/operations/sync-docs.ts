import { markdownText } from '../../base/markdown.ts';
import { insert, lineNumberAt, replace } from '../../base/splice.ts';
import { editPlan } from '../edit-plan.ts';
import type { PlanEditor } from '../editor.ts';
import type { FileChange } from '../files/draft.ts';
import { errorAt } from '../model.ts';
import { filesOfPlan, type Plan, requireReadable, stepsOf } from '../plan.ts';
import { filesOf } from '../transaction.ts';
import { problemViews } from '../views.ts';
import type { Workspace } from '../workspace.ts';

const START = '<!-- overseer:phases:start -->';
const END = '<!-- overseer:phases:end -->';

interface Request {
  /** Left out, a README that exists is updated. True also creates one. */
  readme?: boolean;
  dryRun?: boolean;
}

/** The index decides statuses, and a tick in either file counts. Prose is never changed. */
export async function syncDocs(workspace: Workspace, { readme, dryRun }: Request) {
  const subject = 'Bring the plan and its documents into agreement';
  const { plan, ...result } = await editPlan(workspace, { subject, dryRun }, async (editor) => {
    for (const phase of editor.plan.phases) requireReadable(editor.plan, phase);
    await syncPhaseFiles(editor);
    await editor.edit(editor.plan.file, editor.plan.index.stamp(undefined));
    if (readme !== false) await syncReadme(editor, readme === true);
    return { plan: editor.plan };
  });
  const { changes } = result;
  return {
    message: changes.length > 0 ? `Files that were out of step: ${changes.length}.` : 'Everything is in agreement.',
    problems: problemViews(plan),
    ...result,
    changes: changes.map((change) => ({ ...change, description: describe(plan, change) })),
    files_updated: filesOf(changes, 'updated'),
    files_created: filesOf(changes, 'created'),
  };
}

function describe(plan: Plan, { file, change_type }: FileChange): string {
  if (file === plan.file) return 'Its ticks, statuses and count of phases were brought up to date.';
  if (!filesOfPlan(plan).includes(file)) return 'Its table of phases was written from the plan.';
  return change_type === 'created' ? 'The phase had no file.' : 'Its status and ticks were brought up to date.';
}

async function syncPhaseFiles(editor: PlanEditor): Promise<void> {
  const { phases, index } = editor.plan;
  if (index.isManaged) await editor.writePhaseFiles(phases);
  for (const { at, status, entry, isImplied } of phases) {
    if (status !== 'unknown' && entry.status === 'unknown' && !isImplied) await editor.setStatus(at, status);
  }
  const halfTicked = stepsOf(editor.plan).filter(({ ticked, items }) => ticked && items.some((item) => !item.ticked));
  await editor.tick(halfTicked.map((step) => ({ step })));
  await editor.updatePhaseFiles(phases.map(({ at }) => at));
}

async function syncReadme({ draft, plan }: PlanEditor, mayCreate: boolean): Promise<void> {
  const file = (await draft.find('README.md')) ?? 'README.md';
  const source = await draft.read(file);
  if (file === plan.file || (source === undefined && !mayCreate)) return;
  const text = source ?? '';
  const [start, end, extra] = text.matchAll(/^<!-- overseer:phases:(start|end) -->/gm);
  const body = `\n\n${table(plan)}\n\n`;
  if (!start) {
    const gap = text === '' ? '' : /[\r\n]$/.test(text) ? '\n' : '\n\n';
    return draft.edit(file, [insert(text.length, `${gap}## Phases\n\n${START}${body}${END}\n`)]);
  }
  if (start[1] === 'start' && end?.[1] === 'end' && !extra) {
    return draft.edit(file, [replace({ start: start.index + START.length, end: end.index }, body)]);
  }
  const message = `there has to be one ${START} and, below it, one ${END}. Correct the markers.`;
  throw errorAt('invalid_plan', { file, line: lineNumberAt(text, (extra ?? start).index), message });
}

function table({ phases, file: index }: Plan): string {
  const rows = phases.map(({ id, name, status, steps, file }) => {
    const target = (file?.name ?? index).split('/').map(encodeURIComponent).join('/');
    const link = `[${markdownText(id === null ? name : `${id}. ${name}`)}](${target.replace(/[()]/g, '\\$&')})`;
    const done = steps.length > 0 ? `${steps.filter(({ ticked }) => ticked).length} of ${steps.length}` : '';
    return `| ${link} | ${status} | ${done} |`;
  });
  return ['| Phase | Status | Steps done |', '| --- | --- | --- |', ...rows].join('\n');
}
