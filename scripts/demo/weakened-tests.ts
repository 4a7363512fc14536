import { delegated } from '../../test/support/tasks.ts';
import { ensure, heading, quote, say, step } from './narrate.ts';

export const GUTTED_TEST = {
  write: { 'sum.js': 'module.exports = (...all) => all.length;\n', 'test/sum.test.js': "require('../sum.js');\n" },
  print: 'Done. The suite is green.',
};

/** A green suite proves nothing when the worker has rewritten it. */
export async function weakenedTests({ repo, server }) {
  heading('2. The worker guts a test to get a green suite, and the decision comes to you');
  const goal = 'Make sum() take any number of arguments';
  step('task_delegate', `"${goal}"`);
  const card = await delegated(server, repo, { goal, maxRepairs: 0 });
  step('job_wait', `${card.status}: ${ensure(card.reason, 'checks_weakened')}`);
  say(`    The worker said: "${card.workerSaid}"`);
  quote(card.riskDetails[0].detail);
  step('task_land', `refused: ${(await server.fail('task_land', { jobId: card.id })).code}`);
  step('job_cancel', ensure((await server.call('job_cancel', { jobId: card.id })).job.status, 'CANCELLED'));
}
