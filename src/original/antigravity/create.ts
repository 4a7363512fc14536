import { resultPathOf } from '../../../ledger/result-path.ts';
import { newId } from '../../../ledger/store.ts';
import { recordView } from '../../../ledger/view.ts';
import { realPath } from '../../base/files.ts';
import { userPath } from '../../base/home.ts';
import { markdownFence, markdownItems, markdownSection } from '../../base/markdown.ts';
import { clip, oneLine } from '../../base/text.ts';
import { createHandoff } from '../../handoffs/create.ts';
import { buildPrompt } from '../../handoffs/prompt.ts';
import type { Runtime } from '../../system/runtime.ts';
import type { createInput, Parsed } from './input.ts';

/** A handoff that waits, READY, for someone to run it or to paste its prompt into an editor. */
export async function createVerification(runtime: Runtime, args: Parsed<typeof createInput>) {
  const { objective, context, sourceJobId, requestKey } = args;
  const repoPath = args.repoPath && (await realPath(userPath(args.repoPath)));
  const brief = [
    markdownSection('Objective', markdownFence(objective)),
    markdownSection('Repository', repoPath && markdownFence(repoPath)),
    markdownSection('Context', context && markdownFence(context)),
    markdownSection('Files', markdownItems(args.files ?? [])),
    markdownSection('Suggested commands', markdownItems(args.suggestedCommands ?? [])),
    markdownSection('Acceptance criteria', markdownItems(args.acceptanceCriteria ?? [])),
  ].join('');
  const title = clip(oneLine(args.title ?? ''), 200) || clip(oneLine(objective), 80);
  const fields = {
    id: newId('handoff'),
    provider: 'antigravity',
    status: 'READY',
    title,
    repoPath,
    sourceJobId,
    requestKey,
  };
  const handoff = await createHandoff(runtime, fields, brief);

  const resultPath = await resultPathOf(runtime.paths, handoff);
  const suggestedPrompt = buildPrompt({
    id: handoff.id,
    role: 'verifier',
    handoffPath: handoff.path ?? '',
    resultPath,
  });
  return { handoff: recordView(handoff), suggestedPrompt };
}
