// Runs tasks end to end through both built servers, with scripts in place of the models.
import { cpSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { installAgy } from '../../test/fakes/install-agy.ts';
import { createSandbox } from '../../test/support/sandbox.ts';
import { taskSetup } from '../../test/support/tasks.ts';
import { autopilot } from './autopilot.ts';
import { heading, say } from './narrate.ts';
import { FALSE_CLAIM, taskLoop } from './task-loop.ts';
import { GUTTED_TEST, weakenedTests } from './weakened-tests.ts';

heading('Dev Triangle demo');
say('Real: the control plane, the report server, the supervisors, the ledger, git and the tests.');
say('Scripted: the worker, the verifier, and the orchestrator, which this script plays.');
say('No account is used, and nothing leaves this machine.');

const started = Date.now();
const box = createSandbox();
try {
  const { repo } = taskSetup(box, { work: [...FALSE_CLAIM, GUTTED_TEST], profile: { verifier: 'antigravity' } });
  installAgy(box, [{ run: 'node test/sum.test.js' }, { report: {} }]);
  const scene = { box, repo, server: await box.connect() };
  await taskLoop(scene);
  await weakenedTests(scene);
  await autopilot();

  const kept = mkdtempSync(join(tmpdir(), 'dev-triangle-demo-'));
  cpSync(join(box.home, 'jobs.json'), join(kept, 'jobs.json'));
  heading(`Done in ${((Date.now() - started) / 1000).toFixed(1)} s`);
  say(`The ledger of this run: ${join(kept, 'jobs.json')}`);
  say('To use your own Codex or Claude Code: npm install -g . and then, in any repository,');
  say('dev-triangle delegate "GOAL" --wait');
} finally {
  await box.dispose();
}
