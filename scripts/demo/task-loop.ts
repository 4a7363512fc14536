import { BAD_SUM, GOOD_SUM, settled } from '../../test/support/tasks.ts';
import { ensure, heading, quote, say, step } from './narrate.ts';

export const FALSE_CLAIM = [
  { write: { 'sum.js': BAD_SUM }, print: 'Done. All tests pass!' },
  { write: { 'sum.js': GOOD_SUM }, print: 'Fixed the sign.' },
];

/** From a goal to a landed change, with a worker that wrongly claims success. */
export async function taskLoop({ box, repo, server }) {
  heading('1. The worker claims success, and the checks catch it');
  const goal = 'Make sum() accept numeric strings';
  // With no automatic repair, so that the false claim can be seen.
  const { id: jobId } = (await server.call('task_delegate', { goal, repoPath: repo, maxRepairs: 0 })).job;
  step('task_delegate', `"${goal}"`);

  const caught = await settled(server, jobId);
  step('job_wait', `${caught.status}: ${ensure(caught.reason, 'checks_failed')}`);
  const [failed] = caught.checks.commands;
  say(`    The worker said: "${caught.workerSaid}"`);
  say(`    We ran \`${failed.command}\` on its tree, and it exited with ${failed.exitCode}:`);
  quote(caught.checks.failingOutput.split('\n').find((line) => line.startsWith('AssertionError')));
  step('task_land', `refused: ${ensure((await server.fail('task_land', { jobId })).code, 'not_verified')}`);

  await server.call('task_reply', { jobId });
  step('task_reply', 'the failure goes back to the worker (by default this is automatic)');
  const repaired = await settled(server, jobId);
  step(
    'job_wait',
    `${ensure(repaired.status, 'VERIFIED')}: checks ${repaired.checks.outcome}, verdict ${repaired.verdict}`,
  );
  step('task_land', ensure((await server.call('task_land', { jobId })).job.status, 'LANDED'));
  quote(box.git(repo, 'log', '-1', '--format=%h %B'));
}
