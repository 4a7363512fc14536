import '../base/zod-settings.ts';
import { withPlans } from '../phases/run/after-landing.ts';
import { supervise } from '../scheduler/supervise.ts';
import { createRuntime } from '../system/runtime.ts';

const runtime = createRuntime();

supervise(runtime, process.argv[2] ?? '', async ({ kind }) =>
  kind === 'task'
    ? withPlans((await import('../tasks/driver.ts')).taskDriver)
    : (await import('../handoffs/driver.ts')).handoffDriver,
).catch((error) => {
  runtime.logDefect(error);
  process.exitCode = 1;
});
