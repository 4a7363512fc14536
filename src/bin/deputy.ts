import '../base/zod-settings.ts';
import { text } from 'node:stream/consumers';

async function main([duty, id, detail = '']: string[]): Promise<void> {
  // On Windows this is the wait, so the rest loads after it. Elsewhere a shell has waited, and the pipe is closed.
  const goodbye = await text(process.stdin);
  if (goodbye || !id) return;
  const runtime = await (await import('../team/open.ts')).openRuntime();
  try {
    if (duty === 'revive') await (await import('../scheduler/revive.ts')).revive(runtime, id, Number(detail));
    if (duty === 'stop') await (await import('../team/runner/lease-file.ts')).endRunsWith(runtime.paths, detail, id);
    if (duty === 'clean-up') await (await import('../phases/validator-run.ts')).removeValidatorRun(runtime, id);
    if (duty === 'notify') await (await import('../jobs/notify/send.ts')).takeOverFrom(runtime, id);
    if (duty === 'plan') await (await import('../phases/run/planner.ts')).startPlanner(runtime, id, Number(detail));
  } catch (error) {
    runtime.logDefect(error);
  }
}

void main(process.argv.slice(2));
