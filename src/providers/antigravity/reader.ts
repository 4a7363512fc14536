import * as z from 'zod';
import { lenient } from '../../../ledger/common.ts';
import { tryParseJson } from '../../base/json.ts';
import type { AgentRun, OutputReader } from '../contract.ts';
import { Transcript } from '../transcript.ts';
import { agyFiles, reportRule } from './files.ts';

export const SIGN_IN =
  'Run agy once in a terminal to sign in. For an API key, name GEMINI_API_KEY in the profile and set ' +
  '"modelProvider": "gemini" in agy\'s settings.';

const text = lenient(z.string());
const count = z.number().optional().catch(undefined);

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
      usage: lenient(z.object({ input_tokens: count, output_tokens: count })),
      denied_actions: z.array(z.object({ action: z.string() })).catch([]),
    }),
  ),
});
type Result = NonNullable<z.infer<typeof eventSchema>['result']>;

/** agy exits 0 with SUCCESS after a denial and, in some versions, after its timeout, so neither is taken on trust. */
export function agyReader(run: AgentRun): OutputReader {
  const transcript = new Transcript(run.config.name, {
    signIn: SIGN_IN,
    allow: (actions) => allowAdvice(actions, run),
  });
  return {
    line(stream, line) {
      const event = stream === 'stdout' ? eventSchema.safeParse(tryParseJson(line)).data : undefined;
      if (!event) return readNotice(line, transcript);
      const { step_update: step, result } = event;
      transcript.sessionId =
        result?.conversation_id || step?.conversation_id || event.conversation_id || transcript.sessionId;
      if (step?.text_delta) transcript.sayMore(step.text_delta);
      if (result) readResult(result, transcript);
      return undefined;
    },
    outcome: (exitCode) => transcript.outcome(exitCode),
  };
}

function readNotice(line: string, transcript: Transcript): 'stop' | undefined {
  if (/^\s*(Error: )?authentication (required|timed out)/i.test(line)) {
    transcript.failure = { ending: 'auth', cause: 'it asked for a sign-in' };
    return 'stop';
  }
  if (line.startsWith('[agy] print timeout')) transcript.failure = { ending: 'timed_out', cause: line };
  else if (line.startsWith('AGY_ERROR:') && !transcript.failure?.ending) transcript.failure = { cause: line };
  else transcript.noise(line);
  return undefined;
}

function readResult(result: Result, transcript: Transcript): void {
  const { status, response, error, usage, finished_reason: earlyEnd } = result;
  if (response) transcript.say(response);
  if (usage) transcript.usage = { inputTokens: usage.input_tokens, outputTokens: usage.output_tokens };
  for (const { action } of result.denied_actions) transcript.refuse(action);

  const cause = (typeof error === 'string' ? error : error && JSON.stringify(error)) || `status ${earlyEnd ?? status}`;
  if (earlyEnd === 'print_timeout' || /^timeout waiting/i.test(String(cause))) {
    transcript.failure = { ending: 'timed_out', cause: 'its print timeout passed' };
  } else if (status === 'SUCCESS' && !earlyEnd) transcript.completed = true;
  else transcript.failure ??= { cause: String(cause) };
}

function allowAdvice(actions: string[], { config, env, folder, reportServer }: AgentRun): string {
  const known = new Map([
    ['mcp', reportRule(reportServer.name)],
    ['command', 'command(NAME) for each program that it has to run'],
  ]);
  const rules = actions.map((action) => known.get(action) ?? `${action}(${/file/.test(action) ? folder : '*'})`);
  const sandbox = actions.includes('command') ? ', or set "toolPermission": "proceed-in-sandbox" there' : '';
  const fix = `Add ${rules.join(' and ')} to permissions.allow in ${agyFiles(env).settings}${sandbox}.`;
  return `${config.name} was denied these actions: ${actions.join(', ')}. ${fix}`;
}
