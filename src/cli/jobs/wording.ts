import { TriangleError } from '../../base/errors.ts';
import { createRuntime, type Runtime } from '../../system/runtime.ts';

/** The core speaks of tools and their arguments. Earlier entries win. */
const TERMINAL_WORDS: [RegExp, string][] = [
  [/\bInvalid arguments for (?:task|job)_(\w+)/g, 'Invalid arguments for $1'],
  [/\bjob_list\b/g, '`dev-triangle jobs`'],
  [/\bjob_get\b/g, '`dev-triangle show`'],
  [/\bjob_read\b/g, '`dev-triangle logs`'],
  [/\b(?:task|job)_(delegate|verify|reply|land|wait|cancel)\b/g, '`dev-triangle $1`'],
  [/\bCall `/g, 'Run `'],
  [/\bcall `/g, 'run `'],
  [/\bgive verifier "none" \(--verifier none\)/g, 'add --verifier none'],
  [/\bref, patchPath and session\b/g, 'a ref, --patch and --session'],
  [/\bwith mode merge\b/g, 'without --pr'],
  [/\bGive message\b/g, 'Give a message'],
  [/\bin acceptRisks\b/g, 'with --accept-risk'],
  [/\bacceptRisks\b/g, '--accept-risk'],
  [/\bapprovePlan(: true)?/g, '--approve'],
  [/\bpatchPath\b/g, '--patch'],
  [/\brepoPath\b/g, '--repo'],
  [/\bmaxRepairs\b/g, '--max-repairs'],
  [/\brequestKey\b/g, '--request-key'],
  [/\bacceptanceCriteria\b/g, '--accept'],
  [/\btimeoutSec:/g, '--agent-timeout:'],
];

export function inTerminalWords(text: string): string {
  return TERMINAL_WORDS.reduce((result, [words, replacement]) => result.replace(words, replacement), text);
}

/** A command's action: it gets the runtime, and its errors name commands and flags. */
export function action<Args extends unknown[]>(run: (runtime: Runtime, ...args: Args) => Promise<void>) {
  return async (...args: Args): Promise<void> => {
    try {
      await run(createRuntime(), ...args);
    } catch (error) {
      if (!(error instanceof TriangleError)) throw error;
      throw new TriangleError(error.code, inTerminalWords(error.message), { details: error.details, cause: error });
    }
  };
}
