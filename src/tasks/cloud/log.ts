import { type Artifact, logOf } from '../../../ledger/artifacts.ts';
import type { TaskRecord } from '../../../ledger/task.ts';
import { required } from '../../base/errors.ts';
import { redact } from '../../base/redact.ts';
import { clip, printable, sha256 } from '../../base/text.ts';
import { workplaceOf } from '../../core/attempts.ts';
import { attemptOf, roundNumber } from '../../core/rounds.ts';
import type { CloudState, CloudWorker } from '../../providers/cloud-contract.ts';
import type { Claim } from '../../scheduler/supervise.ts';

const MAX_LOG_CHARS = 4 * 2 ** 20;
const MAX_CARD_CHARS = 4000;

/** Asks where the session stands, and writes down what it has done. Each reply begins a log, which only grows. */
export async function observeAndLog(claim: Claim, task: TaskRecord, worker: CloudWorker): Promise<CloudState> {
  const { runtime, signal } = claim;
  const { id, url, cursor } = required(attemptOf(task).session, 'session');
  const state = await worker.observe(id, cursor, runtime, signal);
  const { phase, text = '', plan = text, activities = [] } = state;
  const lastWords = phase !== 'working' && !activities.some((each) => each.includes(plan)) ? [text] : [];
  const lines = [`Session ${url ?? id}`, ...activities, ...lastWords].filter(Boolean);
  const content = `${clip(redact(printable(lines.join('\n'))), MAX_LOG_CHARS)}\n`;
  const name = `cloud-${attemptOf(task).number}-${roundNumber(task)}-${sha256(`${id} ${cursor}`).slice(0, 8)}.log`;
  const log = logOf(task.id, name);
  const { bytes } = await runtime.artifacts.measure(log);
  if (Buffer.byteLength(content) > bytes) await runtime.artifacts.write(log, content);
  return state;
}

/** The attempt that a log of `observeAndLog` is from, and a heading for it. Undefined for any other log. */
export function writerOf(task: TaskRecord, { key }: Artifact) {
  const [, numbered, round] = /\/cloud-(\d+)-(\d+)-\w+\.log$/.exec(key) ?? [];
  // A contender knows itself as attempt 1.
  const attempt = attemptOf(task).jobId ? attemptOf(task) : task.attempts[Number(numbered) - 1];
  return round ? { number: attempt?.number, heading: `round ${round}: worker ${attempt?.worker?.name}` } : undefined;
}

/** The whole of the plan or question that a cloud worker last stopped with. */
export function askedOf(task: TaskRecord): Artifact {
  return logOf(workplaceOf(task), 'asked.txt');
}

/** Keeps a plan or a question whole, and returns as much of it as a card holds. */
export async function keepAsked({ runtime }: Claim, task: TaskRecord, text: string): Promise<string> {
  await runtime.artifacts.write(askedOf(task), redact(text));
  return forCard(text, task.taskId ?? task.id);
}

export function forCard(text: string, jobId: string): string {
  if (text.length <= MAX_CARD_CHARS) return text;
  const rest = `\n\nThis is the start of ${text.length} characters. Read them all first: job_read with part "report", or \`dev-triangle logs ${jobId} --report\`.`;
  return clip(text, MAX_CARD_CHARS - rest.length) + rest;
}
