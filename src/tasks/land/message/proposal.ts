import type { Proposal } from '../../../../ledger/attempt.ts';
import type { TaskRecord } from '../../../../ledger/task.ts';
import { markdownItems } from '../../../base/markdown.ts';
import { clip, oneLine, printable } from '../../../base/text.ts';
import { attemptOf, resultOf, withRound } from '../../../core/rounds.ts';
import type { Habit } from './subject.ts';

const BLOCK = /^[ \t]*(`{3,}|~{3,}) *commit[ \t]*\n(.*?)\n[ \t]*\1[ \t]*$/ims;

/** What a worker's brief says about the commit. */
export function askForMessage({ isConventional, maxLength, examples }: Habit, isPublished: boolean): string {
  const form = isConventional ? ' in the form of Conventional Commits' : '';
  const scope = isPublished ? 'what you add to the pull request' : 'the whole change';
  const request =
    `Start your summary with a commit message for ${scope}, in a fenced code block whose language is ` +
    `\`commit\`: a subject of at most ${maxLength} characters${form}, a blank line, and a few sentences on what ` +
    'changed and why. It becomes public and the goal is private, so do not quote the goal or pass on its notes. Add ' +
    'no trailers.';
  return examples.length > 0 ? `${request} Recent subjects here:\n\n${markdownItems(examples)}` : request;
}

/** The task with what its worker has said in this round: in its report's summary, or else as its last words. */
export function withWorkersWord(task: TaskRecord, summary: string | undefined, lastWords?: string): TaskRecord {
  const message = [summary, lastWords].map((text) => BLOCK.exec(printable(text ?? ''))?.[2]?.trim()).find(Boolean);
  const said = (summary ?? lastWords)?.replace(BLOCK, '').trim() || message;
  const proposal = message ? fromMessage(message) : fromSummary(task, summary);
  return withRound(task, { workerSaid: said && clip(said, 1000), proposal });
}

/** The worker's newest commit message. A mere summary is about its own round's change and no later one. */
export function proposalOf(task: TaskRecord): Proposal | undefined {
  return attemptOf(task).rounds.findLast(({ proposal }) => proposal?.subject)?.proposal ?? resultOf(task).proposal;
}

function fromMessage(message: string): Proposal {
  const [subject = '', ...body] = message.split('\n');
  return { subject: clip(oneLine(subject), 200), body: clip(body.join('\n').trim(), 2000) };
}

/** The first paragraph of a summary can serve as the body, provided that it is about the whole change. */
function fromSummary(task: TaskRecord, summary = ''): Proposal | undefined {
  const earlier = attemptOf(task).rounds.slice(0, -1);
  const gist = summary.split(/\n\s*\n/).find((paragraph) => !/^(#|```|status:)/i.test(paragraph));
  return gist && !earlier.some(({ change }) => change) ? { body: clip(gist, 1000) } : undefined;
}
