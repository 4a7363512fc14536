import { type Command, Option } from 'commander';
import { age, count, duration, names, repeated } from '../jobs/flags.ts';
import { JSON_FLAG } from '../output.ts';
import { declare } from './declare.ts';

const ID = ['<id>', 'a job, by any unique start of its id'] as const;
const REPO = ['-C, --repo <path>', 'the repository', '.'] as const;
const VERIFIER = ['--verifier <provider>', "who reviews it, or none (default: the profile's)"] as const;
const SUITE = ['--suite <name>', 'a suite in .dev-triangle/verify.json'] as const;
const MAY_CHANGE = [
  '--may-change-tests <glob or name>',
  'tests that are meant to change (repeatable)',
  repeated,
] as const;
const WAIT = ['-w, --wait', 'stay until it needs a decision or is over'] as const;
const TIMEOUT = ['--timeout <time>', 'stop waiting after this long, such as 10m; the job goes on', duration] as const;
const REQUEST_KEY = ['--request-key <key>', 'repeating a key starts nothing new'] as const;
const TREE = ['--tree <id>', 'refuse if the change is no longer this tree'] as const;
const ATTEMPT = ['--attempt <n>', 'of this attempt, where the task has several', count] as const;

const NEW_BUDGET = ['--budget <amount>', "a new total for the task, such as '$10' or 4M"] as const;

const actions = () => import('../jobs/actions.ts');
const putRight = () => import('../jobs/put-right.ts');

export function addStartCommands(program: Command): void {
  declare(program, 'delegate', 'hand a goal to a worker; the change comes back checked', [
    'delegate "Fix the date parser" --wait',
    'delegate "Add CSV export" --accept "Quotes are escaped" --file src/export.ts',
    'delegate -F issue.md --worker claude --after 7k2',
    'delegate -F tasks.md --land',
  ])
    .argument('[goal]', 'what to do')
    .option('-F, --from-file <path>', 'read a goal, or a list of them, from a file or from stdin with -')
    .option('--list', 'the file is a list (default: if it is called tasks or todo, or has only items)')
    .option('--no-list', 'the file is one goal')
    .option('--title <subject>', "the task's title, and its commit's subject")
    .option(...REPO)
    .option(
      '--worker <providers>',
      "who writes the change; with a,b the better wins; auto goes by stats (default: the profile's)",
      names,
    )
    .option(...VERIFIER)
    .option('--accept <criterion>', 'an acceptance criterion (repeatable)', repeated)
    .option('--file <path>', 'a file for the worker to look at (repeatable)', repeated)
    .option(...SUITE)
    .option(...MAY_CHANGE)
    .option('--max-repairs <n>', 'how often a failure goes back to the worker (default: 2)', count)
    .option('--budget <amount>', "ask before spending more than this, such as '$5' or 2M (tokens)")
    .option('--agent-timeout <time>', "the limit of each agent's turn (default: 1h)", duration)
    .option('--after <id>', 'start once this task has landed (repeatable)', names)
    .option('--land', 'land it once it is verified with no risk')
    .option('--pr', 'the same, as a pull request')
    .option(...REQUEST_KEY)
    .option(...WAIT)
    .addOption(timeoutThatWaits())
    .option(...JSON_FLAG)
    .action(async (goal, flags) => (await actions()).delegate(goal, flags));

  declare(program, 'verify', 'test and review an existing change; exits 0 only for VERIFIED', [
    'verify --verifier none && git push',
    'verify feature/login --base main',
    'verify --patch fix.patch --goal "Stop the crash on empty input"',
  ])
    .argument('[ref]', 'a branch or commit (default: the working tree as it stands)')
    .option('--patch <file>', 'verify this patch instead')
    .option('--session <id>', "verify a cloud session's patch instead")
    .option('--base <ref>', 'what to compare with (default: where it left the default branch)')
    .option('--goal <text>', 'what the change is for, for the verifier')
    .option(...REPO)
    .option(...VERIFIER)
    .option(...SUITE)
    .option(...MAY_CHANGE)
    .option(...REQUEST_KEY)
    .option(...TIMEOUT)
    .option(...JSON_FLAG)
    .action(async (ref, flags) => (await actions()).verify(ref, flags));
}

export function addLookCommands(program: Command): void {
  declare(program, 'digest', 'say what landed since you last looked, its cost, and what needs you', [
    'digest',
    'digest --again',
    'digest --repo . --since 2d --json',
  ])
    .option('-C, --repo <path>', 'only tasks in this repository')
    .addOption(new Option('--again', 'start where the last page started').conflicts('since'))
    .option('--since <time>', 'start this long ago, such as 12h; it does not count as a look', age)
    .option(...JSON_FLAG)
    .action(async (flags) => (await import('../jobs/digest.ts')).digest(flags));

  declare(program, 'jobs', 'list what needs you, what is running and what is over', [
    'jobs',
    'jobs --repo . --status verified',
    'jobs --json --limit 500',
  ])
    .aliases(['list', 'ls'])
    .option('-C, --repo <path>', 'only jobs in this repository')
    .option('-s, --status <status>', 'only jobs with this status')
    .option('--provider <name>', 'only jobs of this worker')
    .option('-L, --limit <n>', 'at most this many (default: 50)', count)
    .addOption(
      new Option('--cursor <cursor>', 'with --json: the nextCursor of an earlier page').implies({ json: true }),
    )
    .option(...JSON_FLAG)
    .action(async (flags) => (await import('../jobs/list.ts')).list(flags));

  declare(program, 'stats', "show each worker's track record, by repository", [
    'stats',
    'stats --repo . --since 30d --json',
  ])
    .option('-C, --repo <path>', 'only tasks in this repository')
    .option('--since <time>', 'only tasks delegated this recently, such as 30d', age)
    .option(...JSON_FLAG)
    .action(async (flags) => (await import('../jobs/stats.ts')).stats(flags));

  declare(program, 'show', "show a job's change, checks, review and timeline", ['show 7k2', 'show 7k2 --json'])
    .alias('view')
    .argument(...ID)
    .option(...JSON_FLAG)
    .action(async (id, flags) => (await actions()).show(id, flags));

  declare(program, 'logs', 'print what its agents and checks printed', ['logs 7k2 -f', 'logs 7k2 --checks'])
    .argument(...ID)
    .addOption(new Option('-f, --follow', 'keep printing while the job runs').conflicts(['checks', 'report']))
    .addOption(new Option('--checks', 'only the last run of the checks').conflicts('report'))
    .option('--report', "the verifier's whole report, or else the worker's")
    .option(...ATTEMPT)
    .option(...JSON_FLAG)
    .action(async (id, flags) => (await import('../jobs/read.ts')).logs(id, flags));

  declare(program, 'diff', "print a job's change", ['diff 7k2', 'diff 7k2 --raw | git apply'])
    .argument(...ID)
    .addOption(new Option('--raw', 'the exact bytes, secrets included, for a file or a pipe').conflicts('json'))
    .option(...ATTEMPT)
    .option(...JSON_FLAG)
    .action(async (id, flags) => (await import('../jobs/read.ts')).diff(id, flags));

  declare(program, 'wait', 'wait until jobs need a decision or are over', [
    'wait 7k2 && dev-triangle land 7k2',
    'wait --any --timeout 10m',
  ])
    .argument('[ids...]', 'the jobs (default: all that run in the repository)')
    .option(...REPO)
    .option('--any', 'return as soon as one of them is ready')
    .option(...TIMEOUT)
    .option(...JSON_FLAG)
    .action(async (ids, flags) => (await actions()).wait(ids, flags));
}

export function addDecideCommands(program: Command): void {
  declare(program, 'reply', 'answer a question or a plan, or ask for another round', [
    'reply 7k2 --approve',
    'reply 7k2 "Keep the old flag as an alias" --wait',
    'reply 7k2 --recheck',
  ])
    .argument(...ID)
    .argument('[message]', 'what to tell the worker; with none, the task tries again')
    .option('-F, --from-file <path>', 'read the message from a file, or from stdin with -')
    .option(...NEW_BUDGET)
    .option('--approve', "approve the worker's plan")
    .option('--recheck', "check the change again on its branch's tip, with your edits from `open`")
    .option('--attempt <n>', 'choose this attempt instead; a message goes to its worker', count)
    .option(...TREE)
    .option('--asked <id>', 'refuse if the plan or question is no longer this one')
    .option(...WAIT)
    .addOption(timeoutThatWaits())
    .option(...JSON_FLAG)
    .action(async (id, message, flags) => (await actions()).reply(id, message, flags));

  declare(program, 'land', 'commit checked tasks to their branch, or open pull requests', [
    'land 7k2',
    'land --all',
    'land 7k2 --pr',
    'land 7k2 --accept-risk checks_weakened',
  ])
    .argument('[ids...]', 'the tasks, by any unique start of their ids')
    .option('--all', 'every VERIFIED task of the repository')
    .option(...REPO)
    .option('--pr', 'push a branch and open a pull request with gh')
    .option('-m, --message <text>', "the commit's message (repeatable: one paragraph each)", repeated)
    .option('--accept-risk <risk>', 'land despite this risk (repeatable)', names)
    .option(...TREE)
    .option(...TIMEOUT)
    .option(...JSON_FLAG)
    .action(async (ids, flags) => (await import('../jobs/land.ts')).land(ids, flags));

  declare(program, 'retry', "take up a task that failed, was cancelled or is held up, or its pull request's feedback", [
    'retry 7k2 --wait',
  ])
    .argument(...ID)
    .option(...NEW_BUDGET)
    .option(...WAIT)
    .addOption(timeoutThatWaits())
    .option(...JSON_FLAG)
    .action(async (id, flags) => (await actions()).reply(id, undefined, flags));

  declare(program, 'open', "print the path of a folder in which to edit a task's change by hand", [
    'open 7k2',
    'reply 7k2 --recheck',
  ])
    .argument(...ID)
    .option(...JSON_FLAG)
    .action(async (id, flags) => (await putRight()).open(id, flags));

  declare(program, 'undo', 'revert a landed task; the revert is checked, and lands by itself', ['undo 7k2 --wait'])
    .argument(...ID)
    .option(...WAIT)
    .addOption(timeoutThatWaits())
    .option(...JSON_FLAG)
    .action(async (id, flags) => (await putRight()).undo(id, flags));

  declare(program, 'cancel', 'stop a job and its processes; its work is kept', ['cancel 7k2'])
    .argument(...ID)
    .option(...JSON_FLAG)
    .action(async (id, flags) => (await actions()).cancel(id, flags));
}

function timeoutThatWaits(): Option {
  const [flags, description, parse] = TIMEOUT;
  return new Option(flags, description).argParser(parse).implies({ wait: true });
}
