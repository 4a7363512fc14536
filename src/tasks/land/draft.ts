import type { Attempt, TaskRecord } from '../../../ledger/task.ts';
import { markdownBlock } from '../../base/markdown.ts';
import { redact } from '../../base/redact.ts';
import { clip, tail } from '../../base/text.ts';
import { attemptOf } from '../../core/rounds.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { changedPaths } from '../change.ts';
import { findHooks, OFF_SWITCH } from './hooks/find.ts';
import { whyHooksAreMissing } from './hooks/missing.ts';
import { passHooks } from './hooks/pass.ts';
import type { Failure } from './hooks/run.ts';
import { composeMessages, type Place } from './message/compose.ts';

/** A commit to be, without our trailers. */
export interface Draft {
  tree: string;
  message: string;
}

interface Refused {
  refusal: string;
  /** No worker could mend it. */
  isForUser?: boolean;
  /** To be kept on the attempt, so that the same refusal goes to the worker only once. */
  refused?: Attempt['refused'];
}

/** Words a task's commit and puts it through the user's hooks. */
export async function draftCommit(claim: Claim, task: TaskRecord, place: Place): Promise<Draft | Refused> {
  const [messages, hooks] = await Promise.all([composeMessages(task, place), findHooks(task.repoPath, place.tip)]);
  const missing = !hooks && task.remote && (await whyHooksAreMissing(task.repoPath, place.tip));
  if (missing) return { refusal: missing, isForUser: true };
  if (!hooks) return { tree: place.tree, message: messages[0] ?? '' };
  const passed = await passHooks(claim, task, hooks, { ...place, messages });
  if (!('hook' in passed)) return { ...passed, message: redact(passed.message) };

  const problem = usersProblem(task, passed, place.tree);
  if (problem) return { refusal: problem, isForUser: true };
  return { refusal: refusalOf(passed), refused: { hook: passed.hook, tree: place.tree } };
}

/** Whether the hooks have touched a path that the change from `base` to `tree` leaves alone. */
export async function reachesOutside(repoPath: string, base: string, tree: string, draft: Draft): Promise<boolean> {
  if (draft.tree === tree) return false;
  const [own, rewritten] = await Promise.all([
    changedPaths(repoPath, base, tree),
    changedPaths(repoPath, tree, draft.tree),
  ]);
  const ownPaths = new Set(own);
  return rewritten.some((path) => !ownPaths.has(path));
}

function usersProblem(task: TaskRecord, { hook, trouble, output }: Failure, tree: string): string | undefined {
  const printed = output && `\n${markdownBlock(tail(output, 1000))}`;
  const withoutHooks = `land without hooks after \`git ${task.remote ? `-C ${task.repoPath} ` : ''}config ${OFF_SWITCH} false\``;
  if (trouble) return `The ${hook} hook ${trouble}. Put that right and land again, or ${withoutHooks}.${printed}`;
  if (hook === 'commit-msg' && task.commitMessage !== undefined) {
    return `The commit-msg hook refused your message. Land again with another, or ${withoutHooks}.${printed}`;
  }
  const { refused } = attemptOf(task);
  if (refused?.hook !== hook || refused.tree !== tree) return undefined;
  const mend = hook === 'commit-msg' ? 'Give a message of your own with `land -m`' : 'Put that right and land again';
  return `The ${hook} hook refused the same change again. ${mend}, or ${withoutHooks}.${printed}`;
}

function refusalOf({ hook, output, message }: Failure & { message?: string }): string {
  const printed = output ? `It printed:\n\n${markdownBlock(output)}` : 'It printed nothing.';
  if (message === undefined) return `The repository's ${hook} hook refused the change. ${printed}`;
  return [
    `The repository's ${hook} hook refused the commit message. ${printed}`,
    `The message was:\n\n${markdownBlock(clip(message, 1000))}`,
    'The files can stay as they are. It takes only another commit message, in a `commit` block of the summary.',
  ].join('\n\n');
}
