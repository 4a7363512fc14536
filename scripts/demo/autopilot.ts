import { delegateAll, EVENING_PROJECT, evening } from '../../test/support/evening.ts';
import { createSandbox } from '../../test/support/sandbox.ts';
import { taskSetup } from '../../test/support/tasks.ts';
import { ensure, heading, quote, step } from './narrate.ts';

/** Seven tasks that land by themselves, in a home folder of their own. */
export async function autopilot() {
  heading('3. Delegate, walk away, and come back to one page');
  const box = createSandbox();
  try {
    const { tasks, work } = evening({ plain: 1, chained: 0 });
    const { repo } = taskSetup(box, { work, files: EVENING_PROJECT });
    const server = await box.connect();
    const ids = await delegateAll(server, repo, tasks);
    step(
      'task_delegate',
      `${ids.size} tasks with land: "auto". Two conflict, two fail together, one cheats, one never passes`,
    );
    await server.client.close();
    step('(the client exits)', 'the queue goes on, and sends the conflict and the failure back to their workers');

    const { jobs } = JSON.parse((await box.cli(['wait', '--json', ...ids.values()])).stdout);
    ensure(jobs.filter(({ status }) => status === 'LANDED').length, 5);
    step('dev-triangle digest', '');
    quote((await box.cli(['digest'])).stdout);
  } finally {
    await box.dispose();
  }
}
