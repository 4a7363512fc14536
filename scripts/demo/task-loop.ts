import { installAgy } from '../../test/fakes/install-agy.ts';
import { BAD_SUM, GOOD_SUM, settled } from '../../test/support/tasks.ts';
import { ensure, heading, quote, say, step } from './narrate.ts';

/** From a goal to a landed change, with a worker that wrongly claims success. */
export async function taskLoop({ jules, box, repo, server }) {
  heading('2. As one task: the worker claims success, and the checks catch it');
  jules.script = {
    rounds: [
      { files: { 'sum.js': BAD_SUM }, say: 'Done. All tests pass!' },
      { files: { 'sum.js': GOOD_SUM }, say: 'Fixed the sign.' },
    ],
  };
  installAgy(box, [{ run: 'node test/sum.test.js' }, { report: {} }]);

  const goal = 'Make sum() accept numeric strings';
  // With no automatic repair, so that the false claim can be seen.
  const { id: jobId } = (await server.call('task_delegate', { goal, repoPath: repo, maxRepairs: 0 })).job;
  step('task_delegate', `"${goal}"`);
  step('job_wait', `NEEDS_INPUT: ${ensure((await settled(server, jobId)).reason, 'plan_approval')}`);
  await server.call('task_reply', { jobId, approvePlan: true });
  step('task_reply', 'plan approved');

  const caught = await settled(server, jobId);
  step('job_wait', `${caught.status}: ${ensure(caught.reason, 'checks_failed')}`);
  const [failed] = caught.checks.commands;
  say(`    The worker said: "${caught.workerSaid}"`);
  say(`    We ran \`${failed.command}\` on its tree, and it exited with ${failed.exitCode}:`);
  quote(caught.checks.failingOutput.split('\n').find((line) => line.startsWith('AssertionError')));
  step('task_land', `refused: ${ensure((await server.fail('task_land', { jobId })).code, 'not_verified')}`);

  await server.call('task_reply', { jobId });
  step('task_reply', 'the failure goes back to the same session (by default this is automatic)');
  const repaired = await settled(server, jobId);
  step(
    'job_wait',
    `${ensure(repaired.status, 'VERIFIED')}: checks ${repaired.checks.outcome}, verdict ${repaired.verdict}`,
  );
  step('task_land', ensure((await server.call('task_land', { jobId })).job.status, 'LANDED'));
  quote(box.git(repo, 'log', '-1', '--format=%h %B'));
}
