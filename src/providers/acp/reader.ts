import { tryParseJson } from '../../base/json.ts';
import { redact } from '../../base/redact.ts';
import { clip, oneLine } from '../../base/text.ts';
import type { RunResult } from '../../system/process.ts';
import type { AgentRun, OutputReader, Readiness } from '../contract.ts';
import { eventReader } from '../event-reader.ts';
import { causeOf } from '../program.ts';
import { type Transcript, withoutLinks } from '../transcript.ts';
import { resetAt } from '../usage-limit.ts';
import type { KnownAgent } from './known.ts';
import { type Event, eventSchema } from './messages.ts';

/** Reads the client program's events. Usage is tokens where `tokensFrom` vouches for them, and otherwise the cost. */
export function acpReader(run: AgentRun, signIn: string, tokensFrom: KnownAgent['tokensFrom']): OutputReader {
  function readEvent(event: Event, transcript: Transcript): undefined {
    if (event.type === 'session') transcript.sessionId = event.id;
    if (event.type === 'message') transcript.say(event.text);
    if (event.type === 'refused') transcript.refuse(event.action);
    if (event.type === 'limit') transcript.limit = resetAt(event.resetsAtSec * 1000);
    if (event.type === 'done') transcript.completed = true;
    if (event.type === 'failed') transcript.failure = event;
    if (event.type === 'cost' && !tokensFrom) transcript.usage = { costUsd: event.usd };
    if (event.type === 'tokens' && event.from === tokensFrom) {
      const { inputTokens = 0, outputTokens = 0 } = (event.from === 'message' && transcript.usage) || {};
      transcript.usage = { inputTokens: inputTokens + event.input, outputTokens: outputTokens + event.output };
    }
  }

  return eventReader(run, {
    eventSchema,
    event: readEvent,
    usageIsCumulative: !tokensFrom,
    signIn,
    allow: () => 'Only what stays in its work folder is granted: put what it needs in the repository or the brief.',
  });
}

/** What a run of the client program with no turn has shown. */
export function readinessFrom(result: RunResult, name: string, signIn: string): Readiness {
  const events = result.stdout.split('\n').flatMap((line) => eventSchema.safeParse(tryParseJson(line)).data ?? []);
  const version = events.find((event) => event.type === 'agent')?.version;
  const failure = events.find((event) => event.type === 'failed');
  if (failure?.ending === 'auth') {
    return { version, ready: false, signedIn: false, problem: `${name} is not signed in. ${signIn}` };
  }
  if (events.some((event) => event.type === 'session')) return { version, ready: true, signedIn: true };
  if (result.timedOut) return { version };
  const cause = failure ? clip(oneLine(withoutLinks(redact(failure.cause))), 400) : causeOf({ ...result, stdout: '' });
  const fix = 'Update it, or correct its settings or the provider in the profile.';
  return { version, ready: false, problem: `${name} opens no ACP session (${cause}). ${fix}` };
}
