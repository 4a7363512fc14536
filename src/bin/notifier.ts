import '../base/zod-settings.ts';
import { uniqueName } from '../base/files.ts';
import { sendNews } from '../jobs/notify/send.ts';
import { catchUp } from '../scheduler/scheduler.ts';
import { appointDeputy } from '../system/deputy.ts';
import { createRuntime } from '../system/runtime.ts';
import { openRuntime } from '../team/open.ts';

async function main(): Promise<void> {
  const runtime = await openRuntime();
  const senderId = uniqueName();
  const dismissDeputy = await appointDeputy(runtime, 'notify', senderId);
  await sendNews(runtime, { senderId });
  dismissDeputy();
  // A notify command may have asked for work, which it cannot start itself.
  await catchUp(runtime, []);
}

main().catch((error) => {
  createRuntime().logDefect(error);
  process.exitCode = 1;
});
