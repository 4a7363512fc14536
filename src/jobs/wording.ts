// The core's messages speak of tools and their arguments. People have commands and buttons instead.
// A message also holds names and output that are not ours, so only a whole phrase of the core's is replaced,
// and only where the core puts it: at the start of the message, or as its closing advice.

/** A phrase, as a pattern, and what takes its place. One that starts with `^` opens a message; any other closes it. */
type Wording = [string, string][];

/** A refusal to land adds where the work is. */
const END = '(?=\\.(?: The work is in \\S+)?$)';

const VERIFY_COMMANDS: Wording = [
  ['call task_verify with ref ([\\w/-]+)', 'run `dev-triangle verify $1`'],
  ['call task_verify with session ([\\w-]+)', 'run `dev-triangle verify --session $1`'],
  ['call task_verify with the session', 'run `dev-triangle verify --session ID`'],
];

const FLAGS = {
  acceptRisks: '--accept-risk',
  acceptanceCriteria: '--accept',
  mayChangeTests: '--may-change-tests',
  maxRepairs: '--max-repairs',
  patchPath: '--patch',
  repoPath: '--repo',
  requestKey: '--request-key',
  timeoutSec: '--agent-timeout',
};

const IN_A_TERMINAL: Wording = [
  ...VERIFY_COMMANDS,
  ['^Invalid arguments for (?:task|job)_', 'Invalid arguments for '],
  ...Object.entries(FLAGS).flatMap(
    ([name, flag]): Wording => [
      [`^(Invalid arguments for \\w+: (?:.*; )?)${name}\\b`, `$1${flag}`],
      [`(Check|Give|with a new) ${name}`, `$1 ${flag}`],
    ],
  ),
  ['^This requestKey', 'This --request-key'],
  ['^acceptRisks cannot', '--accept-risk cannot'],
  ['job_list shows the ids', '`dev-triangle jobs` shows the ids'],
  ['jules_get_session shows the state', '`dev-triangle show` shows the state'],
  ['Call job_wait (first|to see how it ends)', 'Run `dev-triangle wait` $1'],
  ['job_wait (says when [a-z ]+ a decision)', '`dev-triangle wait` $1'],
  ['Answer with task_reply first', 'Answer with `dev-triangle reply` first'],
  ['task_reply asks for another try', '`dev-triangle reply` asks for another try'],
  ['Use (prepare_jules_repo, or choose a local worker)', 'Have your agent call $1'],
  ['give verifier "none" \\(--verifier none\\)', 'add --verifier none'],
  ['one of ref, patchPath and session', 'one of a ref, --patch and --session'],
  ['^Give either jobIds or repoPath', 'Give either ids or --repo'],
  ['or land with mode merge', 'or land without --pr'],
  ['in acceptRisks to land it anyway', 'with --accept-risk to land it anyway'],
  ['Give message', 'Give a message'],
  ['Give approvePlan: true, or a message', 'Give --approve, or a message'],
  ['Leave approvePlan out', 'Leave --approve out'],
];

const ON_THE_PAGE: Wording = [
  ...VERIFY_COMMANDS,
  ['job_list shows the ids', 'Look for it under Jobs'],
  ['jules_get_session shows the state', 'This page shows the state'],
  ['Call job_wait first', 'Wait until it needs you'],
  ['Call job_wait to see how it ends', 'Wait to see how it ends'],
  ['job_wait (says when [a-z ]+ a decision)', 'This page $1'],
  ['Answer with task_reply first', 'Answer it first'],
  ['task_reply asks for another try', 'A reply asks for another try'],
  ['or land with mode merge', 'or commit to the branch instead'],
  ['Give message', 'Send one'],
  ['Give approvePlan: true, or a message', 'Approve it, or reply'],
  ['Leave approvePlan out', 'Look at it again'],
];

export function inTerminalWords(message: string): string {
  return reword(message, IN_A_TERMINAL);
}

export function inPageWords(message: string): string {
  return reword(message, ON_THE_PAGE);
}

function reword(message: string, wording: Wording): string {
  return wording.reduce(
    (result, [phrase, instead]) =>
      result.replace(new RegExp(phrase.startsWith('^') ? phrase : `(?<= )${phrase}${END}`), instead),
    message,
  );
}
