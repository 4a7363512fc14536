import type { Usage, UsageLimit } from '../../ledger/common.ts';
import { redact } from '../base/redact.ts';
import { clip, oneLine, tail } from '../base/text.ts';
import type { AgentOutcome } from './contract.ts';
import { OUT_OF_CREDIT, usageLimitIn } from './usage-limit.ts';

const MAX_MESSAGE_CHARS = 8000;
const MAX_STDERR_CHARS = 4000;
const MAX_CAUSE_CHARS = 400;
const MAX_REFUSALS = 10;

const SIGNS = {
  quota: /\b429\b|quota|rate.?limit|usage limit|resource.?exhausted|too many requests/i,
  auth: /\b40[13]\b|unauthori[sz]ed|authenticat|api.?key|not (logged|signed) in|(log|sign) ?in again|(in|not )eligible|(account|organi[sz]ation|workspace)\b.*\b(disabled|suspended|deactivated)/i,
};

/** What a person should do, in the words of one CLI. */
export interface Advice {
  signIn: string;
  allow(refusals: string[]): string;
}

/** What an adapter has learnt from a run's output so far. All adapters judge it by the same rules. */
export class Transcript {
  sessionId: string | undefined;
  usage: Usage | undefined;
  /** The agent said that its turn was over. */
  completed = false;
  /** The agent's own account of why it stopped. Without an `ending`, the wording decides. */
  failure: { cause: string; ending?: 'auth' | 'quota' | 'timed_out' } | undefined;
  /** What an event has said of a usage limit. Without one, the wording decides. */
  limit: UsageLimit | undefined;
  #message = '';
  #stderr = '';
  readonly #refusals = new Set<string>();
  readonly #name: string;
  readonly #advice: Advice;

  constructor(name: string, advice: Advice) {
    this.#name = name;
    this.#advice = advice;
  }

  /** Replaces the final message. Redacted first, since a secret that is cut in two would go unrecognised. */
  say(text: string): void {
    this.#message = tail(redact(text), MAX_MESSAGE_CHARS);
  }

  /** Adds to a message that arrives in pieces. */
  sayMore(text: string): void {
    this.#message += text;
    if (this.#message.length > 2 * MAX_MESSAGE_CHARS) this.say(this.#message);
  }

  /** A line that is no event. These explain a run that ends without a last event. */
  noise(line: string): void {
    const isStackFrame = /^\s+at /.test(line);
    if (!isStackFrame) this.#stderr = tail(`${this.#stderr}${redact(line)}\n`, MAX_STDERR_CHARS);
  }

  refuse(action: string): void {
    if (this.#refusals.size < MAX_REFUSALS) this.#refusals.add(clip(oneLine(redact(action)), 120));
  }

  /** Why the run failed, whichever way the agent said so. Empty for a run that reached its end. */
  get cause(): string {
    return this.failure?.cause ?? (this.completed ? '' : this.#stderr);
  }

  /** `byExitCode` is what that exit code means in this CLI, if it has a meaning. */
  outcome(exitCode: number | undefined, byExitCode?: 'auth' | 'quota'): AgentOutcome {
    this.say(this.#message);
    const { sessionId, usage } = this;
    return { ...this.#judge(exitCode, byExitCode), sessionId, usage, finalMessage: this.#message.trim() || undefined };
  }

  #judge(
    exitCode: number | undefined,
    byExitCode?: 'auth' | 'quota',
  ): Pick<AgentOutcome, 'ending' | 'detail' | 'limit'> {
    const name = this.#name;
    if (this.completed && !this.failure && !exitCode) {
      if (this.#refusals.size === 0) return { ending: 'finished' };
      const refusals = [...this.#refusals];
      return {
        ending: 'refused',
        detail: `${name} was denied ${refusals.join(', ')}. ${this.#advice.allow(refusals)}`,
      };
    }

    const words = withoutLinks(oneLine(redact(this.cause || this.#stderr)));
    const cause = words && ` (${this.failure ? clip(words, MAX_CAUSE_CHARS) : tail(words, MAX_CAUSE_CHARS)})`;
    // What a run printed before it was ended, or before a clean exit, does not say why it stopped.
    const byWording = exitCode || this.failure ? endingFor(this.failure?.cause ?? lastLine(this.#stderr)) : 'failed';
    const ending = this.failure?.ending ?? byExitCode ?? byWording;
    const how = exitCode === undefined ? 'was ended' : exitCode ? `exited with ${exitCode}` : 'stopped';
    const limit = ending === 'quota' ? (this.limit ?? usageLimitIn(words)) : undefined;
    const details = {
      auth: `${name} is not signed in, or its account was refused${cause}. ${this.#advice.signIn}`,
      quota: `${name} has ${limit?.isOutOfCredit ? 'no credit left' : 'run into a usage limit'}${cause}.`,
      timed_out: `${name} ran out of time${cause}. Raise timeoutSec, or give it less to do.`,
      failed: `${name} ${how} before it finished${cause}. Read the job's log for more.`,
    };
    return { ending, detail: details[ending], limit };
  }
}

function endingFor(cause: string): 'auth' | 'quota' | 'failed' {
  if (SIGNS.quota.test(cause) || OUT_OF_CREDIT.test(cause)) return 'quota';
  return SIGNS.auth.test(cause) ? 'auth' : 'failed';
}

/** Earlier lines are often warnings, which speak of keys and limits in passing. */
function lastLine(text: string): string {
  return text.trimEnd().split('\n').at(-1) ?? '';
}

/** The query of a sign-in link can be enough to finish that sign-in. */
export function withoutLinks(text: string): string {
  return text.replace(/https?:\/\/\S+\?\S+/g, '[link]');
}
