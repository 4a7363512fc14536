import type * as z from 'zod';
import { clip, oneLine } from '../src/base/text.ts';
import { listOf, name, prose, requiredProse } from '../src/base/validate.ts';
import { now, type Verdict, verdictSchema } from './common.ts';
import { OPEN_STATUSES, type SubmittedResult } from './handoff.ts';

const items = listOf(prose(20_000), 500).optional();

/** The arguments of both tools that submit a report. */
export const reportInput = {
  handoff: name().describe('Id or file path'),
  summary: requiredProse(500_000),
  verdict: verdictSchema.optional(),
  status: prose(2000).default('COMPLETED'),
  recommendation: prose(20_000).optional(),
  commandsRun: items,
  findings: items,
  followUps: items,
  resultPath: name().optional(),
};

export type Submission = z.output<z.ZodObject<typeof reportInput>>;
export type Report = Omit<Submission, 'handoff' | 'resultPath'>;

/** What the agent gave as its status, made safe on any line. */
export function plainStatus(status: string): string {
  const words = oneLine(status).match(/[\p{L}\p{N}]+([_-][\p{L}\p{N}]+)*/gu) ?? ['COMPLETED'];
  return words.join(' ').slice(0, 64).trim();
}

/** Cut to size, because every later commit rewrites it. */
export function forLedger(report: Report): SubmittedResult {
  const some = (list: string[] = []) => list.slice(0, 20).map((item) => clip(item, 500));
  return {
    at: now(),
    status: plainStatus(report.status),
    verdict: verdictOf(report),
    recommendation: report.recommendation && clip(report.recommendation, 500),
    summary: clip(report.summary, 4000),
    commandsRun: some(report.commandsRun),
    findings: some(report.findings),
    followUps: some(report.followUps),
  };
}

const PASSING =
  /^(pass(ed)?|approved?|accept(ed)?|verified|lgtm|merge|land|ship( it)?|(ready|safe|ok) to (merge|land))$/;
const FAILING =
  /^(fail(ed|ure)?|reject(ed)?|(do not|don t) (merge|land)|request changes|changes requested|needs? (changes|work|fix(es)?))$/;
const NEUTRAL = /^(completed?|done|success(ful)?|ok|finished)$/;

/** Whole phrases only: "merge once the tests are fixed" is no pass. Words that disagree are no verdict at all. */
export function verdictOf({ verdict, status, recommendation }: Report): Verdict | undefined {
  const [state, advice] = [phrase(status), phrase(recommendation ?? '')];
  const saysPass = PASSING.test(state) || PASSING.test(advice);
  const saysFail = FAILING.test(state) || FAILING.test(advice);
  if (verdict) return verdict === 'pass' && (saysFail || isTrouble(status)) ? undefined : verdict;
  if (saysFail) return saysPass ? undefined : 'fail';
  const isUnreserved = (PASSING.test(state) || NEUTRAL.test(state)) && (advice === '' || PASSING.test(advice));
  return saysPass && isUnreserved ? 'pass' : undefined;
}

/** The status that a report gives its handoff. Callers branch on it, so it is always one of our words. */
export function handoffStatus(said: string): 'COMPLETED' | 'FAILED' | 'BLOCKED' | 'REPORTED' {
  const words = phrase(said);
  if (FAILING.test(words) || words === 'error') return 'FAILED';
  if (/^(blocked|incomplete|partial|timed out)$/.test(words)) return 'BLOCKED';
  return ['UNCLEAR', ...OPEN_STATUSES].map(phrase).includes(words) ? 'REPORTED' : 'COMPLETED';
}

/** Whether a status says that the work failed or was not finished. */
export function isTrouble(status: string): boolean {
  return ['FAILED', 'BLOCKED'].includes(handoffStatus(status));
}

/** The verdict that a `verdict:` line gives, if it gives one. */
export function verdictWord(text: string): Verdict | undefined {
  return /^pass(ed)?$/.test(phrase(text)) ? 'pass' : /^fail(ed)?\b/.test(phrase(text)) ? 'fail' : undefined;
}

function phrase(text: string): string {
  return (text.toLowerCase().match(/[\p{L}\p{N}?]+/gu) ?? []).join(' ');
}
