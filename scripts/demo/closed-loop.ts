import { installAgy } from '../../test/fakes/install-agy.ts';
import { GOOD_SUM, settled } from '../../test/support/tasks.ts';
import { ensure, heading, quote, step } from './narrate.ts';

/** Codex → Jules → Antigravity → report → Codex, one tool at a time. */
export async function closedLoop({ jules, box, repo, source, server }) {
  heading('1. Step by step: Jules writes a patch, and Antigravity verifies it');
  jules.script = { rounds: [{ files: { 'sum.js': GOOD_SUM } }] };
  installAgy(box, [{ applyPatch: true }, { run: 'node test/sum.test.js' }, { report: {} }]);

  const prompt = 'Make sum() accept numeric strings';
  const { job, session } = await server.call('jules_create_session', { prompt, source, startingBranch: 'main' });
  step('jules_create_session', `"${prompt}"`);
  step('job_wait', ensure((await settled(server, job.id)).reason, 'plan_approval'));
  await server.call('jules_approve_plan', { session: session.name });
  step('jules_approve_plan', 'approved');
  step('job_wait', ensure((await settled(server, job.id)).reason, 'done'));
  const { patchPath, baseCommitId } = await server.call('jules_save_latest_patch', { session: session.name });
  step('jules_save_latest_patch', `a patch on ${baseCommitId.slice(0, 7)}`);

  const brief = {
    objective: 'Apply the patch and run the tests',
    repoPath: repo,
    files: [patchPath],
    sourceJobId: job.id,
  };
  const { handoff } = await server.call('create_antigravity_handoff', brief);
  step('create_antigravity_handoff', handoff.status);
  step('run_antigravity_handoff', (await server.call('run_antigravity_handoff', { handoff: handoff.id })).status);
  const { status, result } = await server.call('antigravity_get_result', { handoff: handoff.id, waitTimeoutSec: 60 });
  step(
    'antigravity_get_result',
    `${ensure(status, 'COMPLETED')}, with the report that came through the report server:`,
  );
  quote(result.content.replaceAll('\n\n', '\n'));
  box.git(repo, 'checkout', '--quiet', '--', '.');
}
