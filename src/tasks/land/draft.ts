import type { TaskRecord } from '../../../ledger/task.ts';
import { markdownBlock } from '../../base/markdown.ts';
import { redact } from '../../base/redact.ts';
import { clip, tail } from '../../base/text.ts';
import type { Claim } from '../../scheduler/supervise.ts';
import { findHooks, OFF_SWITCH } from './hooks/find.ts';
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
}

/** Words a task's commit and puts it through the user's hooks. */
export async function draftCommit(claim: Claim, task: TaskRecord, place: Place): Promise<Draft | Refused> {
  const [messages, hooks] = await Promise.all([composeMessages(task, place), findHooks(task.repoPath, place.tip)]);
  if (!hooks) return { tree: place.tree, message: messages[0] ?? '' };
  const passed = await passHooks(claim, task, hooks, { ...place, messages });
  if (!('hook' in passed)) return { ...passed, message: redact(passed.message) };

  const problem = usersProblem(task, passed);
  return problem ? { refusal: problem, isForUser: true } : { refusal: refusalOf(passed) };
}

function usersProblem(task: TaskRecord, { hook, trouble, output }: Failure): string | undefined {
  const printed = output && `\n${markdownBlock(tail(output, 1000))}`;
  if (trouble) {
    const next = `Put that right and land again, or land without hooks after \`git config ${OFF_SWITCH} false\`.`;
    return `The ${hook} hook ${trouble}. ${next}${printed}`;
  }
  const isOwnMessage = hook === 'commit-msg' && task.commitMessage !== undefined;
  return isOwnMessage ? `The commit-msg hook refused your message. Land again with another.${printed}` : undefined;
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
