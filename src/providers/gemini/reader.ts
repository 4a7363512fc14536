import * as z from 'zod';
import { lenient } from '../../../ledger/common.ts';
import type { AgentRun, OutputReader } from '../contract.ts';
import { eventReader, tokenCounts } from '../event-reader.ts';
import type { Transcript } from '../transcript.ts';

export const SIGN_IN =
  'Gemini CLI serves paid API keys, Vertex AI and enterprise accounts, and no personal account. Run gemini once in a ' +
  'terminal to sign in, or name GEMINI_API_KEY in the provider\'s "env" in the profile.';

/** After an API error, the exit code is the HTTP status modulo 256. */
export const EXIT = {
  signedOut: 41,
  badInput: 42,
  unauthorized: 401 % 256,
  forbidden: 403 % 256,
  rateLimited: 429 % 256,
};

/** Gemini has no exit code for an account that Google does not serve, so that is told by the words of the refusal. */
const ACCOUNT_REFUSED =
  /^An unexpected critical error occurred: ?(.*(?:eligible|no longer supported|Code Assist|GOOGLE_CLOUD_PROJECT).*)/i;

/** A tool that needs approval is hidden from an unattended run, so calling it is a refusal too. */
const REFUSALS = ['policy_violation', 'tool_not_registered'];
const BUILD_FILE = 'an edit to a build file';

const text = lenient(z.string());

const eventSchema = z.object({
  type: z.string(),
  session_id: text,
  role: text,
  content: text,
  message: text,
  tool_id: text,
  status: text,
  error: lenient(z.object({ type: text, message: text })),
  stats: lenient(tokenCounts),
});
type Event = z.infer<typeof eventSchema>;

export function geminiReader(run: AgentRun): OutputReader {
  let isNewMessage = true;

  function readEvent(event: Event, transcript: Transcript): undefined {
    const { type, content, error } = event;
    if (type === 'init') transcript.sessionId = event.session_id ?? undefined;
    if (type === 'error' && event.message) transcript.noise(event.message);
    if (type === 'message' && event.role === 'assistant' && content) {
      if (isNewMessage) transcript.say('');
      transcript.sayMore(content);
      isNewMessage = false;
    }
    if (type === 'tool_result') {
      isNewMessage = true;
      if (REFUSALS.includes(error?.type ?? '')) transcript.refuse(refusedAction(event));
    }
    if (type === 'result') {
      transcript.usage = event.stats ?? undefined;
      transcript.completed = event.status === 'success';
      if (error?.message) transcript.failure = { cause: error.message };
    }
  }

  return eventReader(run, {
    eventSchema,
    event: readEvent,
    notice: readNotice,
    endings: {
      [EXIT.signedOut]: 'auth',
      [EXIT.unauthorized]: 'auth',
      [EXIT.forbidden]: 'auth',
      [EXIT.rateLimited]: 'quota',
    },
    noSuchSession: /Error resuming session/i,
    signIn: SIGN_IN,
    allow: (refusals) =>
      refusals.includes(BUILD_FILE)
        ? 'It makes those only with a person there. Make the edit yourself, or choose another worker.'
        : 'To allow more, change the rules in ~/.gemini/policies.',
  });
}

function readNotice(line: string, transcript: Transcript): undefined {
  const [, cause] = ACCOUNT_REFUSED.exec(line) ?? [];
  if (cause && !transcript.sessionId) transcript.failure = { ending: 'auth', cause };
}

function refusedAction({ error, tool_id: id }: Event): string {
  if (error?.message?.includes('build configuration files')) return BUILD_FILE;
  // The id is the tool's name, two underscores and the call's own id.
  return id?.split('__')[0] ?? 'a tool';
}
