import * as z from 'zod';
import { lenient } from '../../../ledger/common.ts';
import type { AgentRun, OutputReader } from '../contract.ts';
import { eventReader, tokenCounts } from '../event-reader.ts';
import type { Transcript } from '../transcript.ts';
import { agyFiles, reportRule } from './files.ts';

export const SIGN_IN =
  'Run agy once in a terminal to sign in. For an API key, name GEMINI_API_KEY in the profile and set ' +
  '"modelProvider": "gemini" in agy\'s settings.';

const text = lenient(z.string());

const eventSchema = z.object({
  event: z.string(),
  conversation_id: text,
  step_update: lenient(z.object({ conversation_id: text, text_delta: text })),
  result: lenient(
    z.object({
      conversation_id: text,
      status: text,
      response: text,
      error: z.unknown().optional(),
      finished_reason: text,
      usage: lenient(tokenCounts),
      denied_actions: z.array(z.object({ action: z.string() })).catch([]),
    }),
  ),
});
type Event = z.infer<typeof eventSchema>;

/** agy exits 0 with SUCCESS after a denial and, in some versions, after its timeout, so neither is taken on trust. */
export function agyReader(run: AgentRun): OutputReader {
  return eventReader(run, {
    eventSchema,
    event: readEvent,
    notice: readNotice,
    signIn: SIGN_IN,
    allow: (actions) => allowAdvice(actions, run),
  });
}

function readEvent({ conversation_id: id, step_update: step, result }: Event, transcript: Transcript): undefined {
  transcript.sessionId = result?.conversation_id || step?.conversation_id || id || transcript.sessionId;
  if (step?.text_delta) transcript.sayMore(step.text_delta);
  if (result) readResult(result, transcript);
}

function readNotice(line: string, transcript: Transcript): 'stop' | undefined {
  if (/^\s*(Error: )?authentication (required|timed out)/i.test(line)) {
    transcript.failure = { ending: 'auth', cause: 'it asked for a sign-in' };
    return 'stop';
  }
  if (line.startsWith('[agy] print timeout')) transcript.failure = { ending: 'timed_out', cause: line };
  else if (line.startsWith('AGY_ERROR:') && !transcript.failure?.ending) transcript.failure = { cause: line };
  return undefined;
}

function readResult(result: NonNullable<Event['result']>, transcript: Transcript): void {
  const { status, response, error, usage, finished_reason: earlyEnd } = result;
  if (response) transcript.say(response);
  if (usage) transcript.usage = usage;
  for (const { action } of result.denied_actions) transcript.refuse(action);

  const cause = (typeof error === 'string' ? error : error && JSON.stringify(error)) || `status ${earlyEnd ?? status}`;
  if (earlyEnd === 'print_timeout' || /^timeout waiting/i.test(String(cause))) {
    transcript.failure = { ending: 'timed_out', cause: 'its print timeout passed' };
  } else if (status === 'SUCCESS' && !earlyEnd) transcript.completed = true;
  else transcript.failure ??= { cause: String(cause) };
}

function allowAdvice(actions: string[], { env, folder, reportServer }: AgentRun): string {
  const known = new Map([
    ['mcp', reportRule(reportServer.name)],
    ['command', 'command(NAME) for each program that it has to run'],
  ]);
  const rules = actions.map((action) => known.get(action) ?? `${action}(${/file/.test(action) ? folder : '*'})`);
  const sandbox = actions.includes('command') ? ', or set "toolPermission": "proceed-in-sandbox" there' : '';
  return `Add ${rules.join(' and ')} to permissions.allow in ${agyFiles(env).settings}${sandbox}.`;
}
