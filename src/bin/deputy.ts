import '../base/zod-settings.ts';
import { text } from 'node:stream/consumers';

async function main([duty, id, epoch]: string[]): Promise<void> {
  // On Windows this is the wait, so the rest loads after it. Elsewhere a shell has waited, and the pipe is closed.
  const goodbye = await text(process.stdin);
  if (goodbye || !id) return;
  const runtime = (await import('../system/runtime.ts')).createRuntime();
  try {
    if (duty === 'revive') await (await import('../scheduler/revive.ts')).revive(runtime, id, Number(epoch));
    if (duty === 'clean-up') await (await import('../phases/validator-run.ts')).removeValidatorRun(runtime, id);
    if (duty === 'notify') await (await import('../jobs/notify/send.ts')).takeOverFrom(runtime, id);
  } catch (error) {
    runtime.logDefect(error);
  }
}

void main(process.argv.slice(2));
