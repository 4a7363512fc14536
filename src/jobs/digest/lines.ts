import { PAGE_CHARS } from '../../base/answer.ts';
import { redactDeep } from '../../base/redact.ts';
import { TOOL_TERMS } from '../../base/terms.ts';
import { clip, oneLine } from '../../base/text.ts';
import { shortTree } from '../../core/actions.ts';
import type { Neighbours } from '../../tasks/land/neighbours.ts';
import type { Digest, Entry } from './digest.ts';

/** For up to twenty jobs. More of them get as much each, while that fits a page. */
const ANSWER_CHARS = 4000;
const CHARS_PER_JOB = 200;
/** The longest titles to try, in turn. A detail is more use than a title, so it gets a multiple. */
const TITLE_CHARS = [150, 100, 72, 56, 44, 36, 28, 22, 16, 12, 0];
const DETAIL_FACTOR = 4;
const SEE_CARD = 'See job_get.';

export interface JobState extends Neighbours {
  id: string;
  status: string;
  reason?: string | null;
  next: string;
  /** The task that a queued one is held up by. */
  blockedBy?: string;
  /** No runner can take it, and `detail` says why. */
  stranded?: boolean;
  detail?: string | null;
}

/**
 * The answer of `job_wait` with a line for each job, in the order of `jobs`. What it takes to act comes first, and
 * titles and details share the room that is left. `rest` is the other fields of the answer.
 */
export function answerInLines<Rest extends object>(jobs: JobState[], unredacted: Digest, rest: Rest) {
  // Redacting can lengthen a text, and would miss a secret that has been cut.
  const { landed, needsYou, running, other, usage } = redactDeep(unredacted);
  const budget = Math.min(Math.max(ANSWER_CHARS, jobs.length * CHARS_PER_JOB), PAGE_CHARS);
  const answer = (lines: JobState[]) => ({ jobs: lines, usage, truncated: true, ...rest });

  for (const titleChars of TITLE_CHARS) {
    const ofTasks = [
      ...landed.map((task) => landedLine(task, titleChars)),
      ...needsYou.map((task) => decisionLine(task, titleChars)),
      ...running.map((task) => ({ ...line(task, titleChars, TOOL_TERMS.wait), waitsUntil: task.waitsUntil })),
      ...other.map((task) => line(task, titleChars, SEE_CARD)),
    ];
    const lines = jobs.map((job) => ofTasks.find(({ id }) => id === job.id) ?? bare(job, job.next));
    if (JSON.stringify(answer(lines)).length <= budget) return answer(lines);
  }
  return answer(jobs.map((job) => bare(job, SEE_CARD)));
}

function bare({ id, status, reason, blockedBy }: Omit<JobState, 'next'>, next: string): JobState {
  return { id, status, reason, blockedBy, next };
}

function line(task: Entry, titleChars: number, next: string) {
  return { ...bare(task, next), title: cut(task.title, titleChars) };
}

function landedLine(task: Entry, titleChars: number) {
  const { commit, pullRequest } = task;
  const where = pullRequest ? { pullRequest } : { commit: commit?.slice(0, 10) };
  return { ...line(task, titleChars, pullRequest ? 'Review it.' : 'Done.'), ...where };
}

function decisionLine(task: Entry, titleChars: number) {
  if (task.blockedBy) return line(task, titleChars, 'Decide on blockedBy first.');
  const detail = cut(task.detail, titleChars * DETAIL_FACTOR);
  if (task.stranded) return { ...line(task, titleChars, 'No runner can take it.'), stranded: true, detail };
  // Nobody should approve half a plan, or answer half a question.
  const isHalfAsked = task.actions.some(({ asked }) => asked) && (!detail || detail.endsWith('…'));
  const next = isHalfAsked ? SEE_CARD : task.actions.map(callOf).join(', or ') || SEE_CARD;
  const risks = task.actions.flatMap((action) => action.risks ?? []);
  return { ...line(task, titleChars, next), risks: risks.length > 0 ? risks : undefined, detail };
}

function callOf({ name, tree, asked, risks }: Entry['actions'][number]): string {
  if (!tree) return TOOL_TERMS[name] + (asked ? ` and asked "${asked}"` : '');
  return `${TOOL_TERMS[name]} with tree "${shortTree(tree)}"${risks?.length ? ' if the user accepts risks' : ''}`;
}

function cut(text: string | undefined, chars: number): string | undefined {
  return text && chars > 0 ? clip(oneLine(text), chars) : undefined;
}
