import * as z from 'zod';
import type { Usage } from '../../ledger/common.ts';
import { tryParseJson } from '../base/json.ts';
import type { AgentRun, OutputReader } from './contract.ts';
import { type Advice, Transcript } from './transcript.ts';

/** How one CLI tells of its run, in JSON events of a line each. */
interface Dialect<Event> extends Advice {
  eventSchema: z.ZodType<Event>;
  event(event: Event, transcript: Transcript): 'stop' | undefined;
  /** A line that is no event: a warning on either stream. */
  notice?(line: string, transcript: Transcript): 'stop' | undefined;
  /** An exit code's meaning, where the CLI gives it one. */
  endings?: Partial<Record<number, 'auth' | 'quota'>>;
  /** What it says when asked to resume a session that it does not have. */
  noSuchSession?: RegExp;
  usageIsCumulative?: boolean;
}

const count = z.number().optional().catch(undefined);

/** Token counts, under the names that every CLI gives them. */
export const tokenCounts = z
  .object({ input_tokens: count, output_tokens: count })
  .transform((usage): Usage => ({ inputTokens: usage.input_tokens, outputTokens: usage.output_tokens }));

export function eventReader<Event>(run: AgentRun, dialect: Dialect<Event>): OutputReader {
  const transcript = new Transcript(run.config.name, dialect);
  return {
    line(stream, line) {
      const isJson = stream === 'stdout' && line.startsWith('{');
      const event = isJson ? dialect.eventSchema.safeParse(tryParseJson(line)).data : undefined;
      if (event) return dialect.event(event, transcript);
      if (!isJson) transcript.noise(line);
      return dialect.notice?.(line, transcript);
    },

    outcome(exitCode) {
      const { cause } = transcript;
      if (run.resumeSession && dialect.noSuchSession?.test(cause)) {
        const detail = `${run.config.name} no longer has the session ${run.resumeSession}. Start a new one.`;
        return { ending: 'failed', sessionGone: true, detail };
      }
      const outcome = transcript.outcome(exitCode, exitCode ? dialect.endings?.[exitCode] : undefined);
      return dialect.usageIsCumulative ? { ...outcome, usageIsCumulative: true } : outcome;
    },
  };
}
