import { redact } from '../../base/redact.ts';
import { oneLine } from '../../base/text.ts';
import { createRuntime } from '../../system/runtime.ts';
import { serveTeam } from '../../team/runner/serve.ts';
import { reportFailure } from '../output.ts';

export async function runRunner(flags: { repo: string[]; name: string; slots?: number; lease: number }): Promise<void> {
  const [drain, stop] = [new AbortController(), new AbortController()];
  for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => (drain.signal.aborted ? stop : drain).abort());
  // Its work does not depend on anyone's reading about it.
  process.stdout.removeAllListeners('error').on('error', () => {});
  await serveTeam(createRuntime(), {
    repos: flags.repo,
    name: flags.name,
    slots: flags.slots,
    leaseSec: flags.lease,
    drain: drain.signal,
    stop: stop.signal,
    say: (line) => process.stdout.write(`${new Date().toISOString().slice(0, 19)}Z ${oneLine(redact(line))}\n`),
  }).catch((error) => reportFailure(error, false));
  // The engine may still be waiting for a database that does not answer.
  process.exit();
}
