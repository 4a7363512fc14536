import { redact } from '../base/redact.ts';
import { tail } from '../base/text.ts';
import type { AgentRun, OutputReader } from './contract.ts';

const FINAL_MESSAGE_CHARS = 2000;

/** For a program whose output has no known form: only its exit code says how it went. */
export function plainReader({ config }: AgentRun): OutputReader {
  const printed = { stdout: '', stderr: '' };
  return {
    line(stream, text) {
      // Redacted first, since a secret that is cut in two would go unrecognised.
      printed[stream] = tail(`${printed[stream]}${redact(text)}\n`, FINAL_MESSAGE_CHARS);
      return undefined;
    },
    outcome(exitCode) {
      const finalMessage = printed.stdout.trim() || undefined;
      if (exitCode === 0) return { ending: 'finished', finalMessage };
      const how = exitCode === undefined ? 'was ended' : `exited with ${exitCode}`;
      return {
        ending: 'failed',
        finalMessage,
        detail: `${config.name} ${how}. ${tail(printed.stderr.trim(), 500)}`.trim(),
      };
    },
  };
}
