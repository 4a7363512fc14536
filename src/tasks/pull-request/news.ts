import * as z from 'zod';
import type { TaskRecord } from '../../../ledger/task.ts';
import { required, TriangleError } from '../../base/errors.ts';
import { tryParseJson } from '../../base/json.ts';
import { redact } from '../../base/redact.ts';
import { clip, oneLine, plural, printable, tail } from '../../base/text.ts';
import type { Reply } from '../../core/events.ts';
import { gh, ghFailure } from '../gh.ts';
import { type HostedCheck, viewOpen } from './view.ts';

const MAX_CHECKS = 10;
const MAX_LOGS = 3;
const LOG_CHARS = 3000;
const COMMENT_CHARS = 2000;
const ALL_COMMENTS_CHARS = 12_000;

const FAILED = ['FAILURE', 'ERROR', 'TIMED_OUT', 'STARTUP_FAILURE'];
/** Anyone can comment on a public repository, and what the worker makes of it is pushed unseen. */
const INSIDERS = ['OWNER', 'MEMBER', 'COLLABORATOR'];
const ASKS_NOTHING = ['APPROVED', 'DISMISSED', 'PENDING'];
/** Each line of a job's log starts with the job, the step and the time. */
const LOG_PREFIX = /^[^\t\n]*\t[^\t\n]*\t\uFEFF?(\d{4}-\S+Z )?/gm;

/** A review, a comment on a line, or one in the conversation. */
const commentSchema = z.object({
  id: z.number(),
  body: z.string().nullish(),
  user: z.object({ login: z.string(), type: z.string() }).nullish(),
  author_association: z.string(),
  state: z.string().optional(),
  path: z.string().optional(),
  line: z.number().nullish(),
});
type Comment = z.infer<typeof commentSchema> & { key: string };

interface Pull {
  cwd: string;
  host: string;
  repository: string;
  number: string;
}

/** The failed checks of a task's pull request, and the comments that its worker has not had. Throws if there is nothing to do. */
export async function readNews(task: TaskRecord, { message, recheck }: Reply): Promise<Reply['news']> {
  const url = required(task.landing?.url, 'url');
  const checks = newestRuns((await viewOpen(task, url, 'reply')).statusCheckRollup ?? []);
  if (recheck) return undefined;
  const { host, pathname } = new URL(url);
  const [, owner, name, , number = ''] = pathname.split('/');
  const pull = { cwd: task.repoPath, host, repository: `${owner}/${name}`, number };

  const failed = checks.filter((check) => FAILED.includes(outcomeOf(check))).slice(0, MAX_CHECKS);
  const [failures, comments] = await Promise.all([
    Promise.all(failed.map((check, index) => describeCheck(pull, check, index < MAX_LOGS))),
    readComments(pull),
  ]);
  const unheard = comments.filter(({ key }) => !task.pullRequest?.heard.includes(key));
  const trusted = unheard.filter((each) => INSIDERS.includes(each.author_association) || each.user?.type === 'Bot');
  const taken = thatFit(trusted);
  const feedback = [...failures, ...taken.map(describeComment)].join('\n\n') || undefined;
  if (feedback || message) return { feedback, heard: taken.map(({ key }) => key) };

  const running = checks.filter((check) => ['', 'PENDING', 'EXPECTED'].includes(outcomeOf(check))).length;
  const sentences = [
    `${url} has no failed check and no new comment.`,
    running > 0 && `It waits for ${plural(running, 'check')}.`,
    unheard.length > 0 && `That leaves out ${plural(unheard.length, 'comment')} from outside the repository.`,
  ];
  throw new TriangleError(
    'nothing_to_do',
    ({ reply }) => `${sentences.filter(Boolean).join(' ')} To ask for more, use ${reply}.`,
  );
}

/** GitHub lists a check once for each time that it ran on the commit. One without an outcome may have no time yet. */
function newestRuns(checks: HostedCheck[]): HostedCheck[] {
  const isNewer = (one: HostedCheck, other: HostedCheck) =>
    !outcomeOf(one) || (outcomeOf(other) !== '' && (one.startedAt ?? '') >= (other.startedAt ?? ''));
  const newest = new Map<string, HostedCheck>();
  for (const check of checks) {
    const key = JSON.stringify([check.workflowName, check.name, check.context]);
    const known = newest.get(key);
    if (!known || isNewer(check, known)) newest.set(key, check);
  }
  return [...newest.values()];
}

/** What follows it is the runner's cleaning up, which can be longer than all that we keep. */
function upToLastError(log: string): string {
  const lines = log.split('\n');
  const last = lines.findLastIndex((line) => line.includes('##[error]'));
  return last < 0 ? log : lines.slice(0, last + 1).join('\n');
}

function outcomeOf({ conclusion, state }: HostedCheck): string {
  return conclusion || state || '';
}

/** Only GitHub Actions has a log that gh can fetch, and only once the run is over. The name has to do for the others. */
async function describeCheck({ cwd, host, repository }: Pull, check: HostedCheck, withLog: boolean): Promise<string> {
  const link = check.detailsUrl || check.targetUrl || '';
  const job = withLog && /\/actions\/runs\/\d+\/job\/(\d+)/.exec(link)?.[1];
  const args = ['run', 'view', '--job', `${job}`, '--log-failed', '--repo', `${host}/${repository}`];
  const log = job ? await gh(args, { cwd }).catch(() => undefined) : undefined;
  const heading = clip(oneLine(redact(`The check "${check.name ?? check.context}" failed. ${link}`)), 400);
  const printed = log?.exitCode === 0 ? tail(upToLastError(safe(log.stdout.replace(LOG_PREFIX, ''))), LOG_CHARS) : '';
  return `${heading}\n${printed}`.trimEnd();
}

async function readComments({ cwd, host, repository, number }: Pull): Promise<Comment[]> {
  const lists = [`pulls/${number}/reviews`, `pulls/${number}/comments`, `issues/${number}/comments`];
  const read = lists.map(async (list, index) => {
    const path = `repos/${repository}/${list}?per_page=100`;
    const listed = await gh(['api', path, '--hostname', host, '--paginate', '--jq', '.[]'], { cwd });
    const lines = listed.stdout.split('\n').filter(Boolean);
    const comments = z.array(commentSchema).safeParse(lines.map((line) => tryParseJson(line))).data;
    if (listed.exitCode !== 0 || !comments) throw ghFailure('gh could not read the comments', listed, 'reply');
    return comments.map((comment) => ({ ...comment, key: `${index}:${comment.id}` }));
  });
  return (await Promise.all(read))
    .flat()
    .filter(({ body, state = '' }) => body?.trim() && !ASKS_NOTHING.includes(state));
}

/** The others wait for the next reply. */
function thatFit(comments: Comment[]): Comment[] {
  let room = ALL_COMMENTS_CHARS;
  return comments.filter((comment) => {
    room -= describeComment(comment).length;
    return room >= 0;
  });
}

function describeComment({ user, path, line, body }: Comment): string {
  const where = path ? ` on ${path}${line ? `:${line}` : ''}` : '';
  return clip(safe(`${user?.login ?? 'Somebody'} wrote${where}:\n${body}`), COMMENT_CHARS);
}

/** Before anything is cut, since half a secret is not recognised. */
function safe(text: string): string {
  return redact(printable(text));
}
