import type { CloudState } from '../cloud-contract.ts';

/** For a service that has no state for a question. Its agent can only end its turn. */
export const HOW_TO_ASK =
  'Nobody watches you work. Only if you cannot go on without an answer from the user, end your last message with ' +
  'NEEDS_INPUT: at the start of a line, followed by the question.';

/** What the last words of a finished turn amount to. */
export function doneOrAsking(lastWords: string | undefined): Pick<CloudState, 'phase' | 'text'> {
  const question = /^[*`]*NEEDS_INPUT[*`]*:[*`]*(.+)/ms.exec(lastWords ?? '')?.[1]?.trim();
  return question ? { phase: 'question', text: question } : { phase: 'done', text: lastWords };
}
