// The core's messages speak of tools and their arguments. People have commands and buttons instead.

/** A pattern and what takes its place. Earlier entries win. */
type Wording = [string, string][];

const VERIFY_COMMANDS: Wording = [
  ['task_verify with ref ([\\w/-]+)', '`dev-triangle verify $1`'],
  ['task_verify with session ([\\w-]+)', '`dev-triangle verify --session $1`'],
  ['task_verify with the session', '`dev-triangle verify --session ID`'],
];

const RUN_NOT_CALL: Wording = [
  ['Call(?= `)', 'Run'],
  ['call(?= `)', 'run'],
];

const IN_A_TERMINAL: Wording = [
  ['Invalid arguments for (?:task|job)_(\\w+)', 'Invalid arguments for $1'],
  ...VERIFY_COMMANDS,
  ['job_list', '`dev-triangle jobs`'],
  ['job_get|jules_get_session', '`dev-triangle show`'],
  ['job_read', '`dev-triangle logs`'],
  ['(?:task|job)_(delegate|verify|reply|land|wait|cancel)', '`dev-triangle $1`'],
  ...RUN_NOT_CALL,
  ['Use (prepare_jules_repo)', 'Have your agent call $1'],
  ['give verifier "none" \\(--verifier none\\)', 'add --verifier none'],
  ['ref, patchPath and session', 'a ref, --patch and --session'],
  ['with mode merge', 'without --pr'],
  ['Give message', 'Give a message'],
  ['in acceptRisks', 'with --accept-risk'],
  ['acceptRisks', '--accept-risk'],
  ['approvePlan(?:: true)?', '--approve'],
  ['patchPath', '--patch'],
  ['repoPath', '--repo'],
  ['maxRepairs', '--max-repairs'],
  ['requestKey', '--request-key'],
  ['acceptanceCriteria', '--accept'],
  ['timeoutSec(?=:)', '--agent-timeout'],
];

const ON_THE_PAGE: Wording = [
  ...VERIFY_COMMANDS,
  ...RUN_NOT_CALL,
  ['job_list shows the ids', 'Look for it under Jobs'],
  ['Call job_wait first', 'Wait until it needs you'],
  ['Call job_wait', 'Wait'],
  ['(?:job_wait|jules_get_session) (says|shows)', 'This page $1'],
  ['Answer with task_reply', 'Answer it'],
  ['task_reply asks', 'A reply asks'],
  ['land with mode merge', 'commit to the branch instead'],
  ['Give message', 'Send one'],
  ['Give approvePlan: true, or a message', 'Approve it, or reply'],
  ['Leave approvePlan out', 'Look at it again'],
];

export function inTerminalWords(text: string): string {
  return reword(text, IN_A_TERMINAL);
}

export function inPageWords(text: string): string {
  return reword(text, ON_THE_PAGE);
}

/** A word that is part of a path, a file's name or a quotation is the user's own, and stays. */
function reword(text: string, wording: Wording): string {
  return wording.reduce(
    (result, [words, instead]) =>
      result.replace(new RegExp(`(?<![\\w/\\\\."\`-])(?:${words})(?![\\w/\\\\-]|\\.\\w)`, 'g'), instead),
    text,
  );
}
