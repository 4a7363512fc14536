// Runs the default profile end to end through both built servers, with stand-ins for the two Google services.
import { cpSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startJules } from '../../test/fakes/jules/index.ts';
import { createSandbox } from '../../test/support/sandbox.ts';
import { NODE_PROJECT } from '../../test/support/tasks.ts';
import { closedLoop } from './closed-loop.ts';
import { heading, say } from './narrate.ts';
import { taskLoop } from './task-loop.ts';

heading('Dev Triangle demo');
say('Real: the control plane, the report server, the supervisors, the ledger, git and the tests.');
say('Stand-ins: Jules is an emulator on this machine, agy is a scripted fake, and this script plays Codex.');
say('No account is used, and nothing leaves this machine.');

const started = Date.now();
const jules = await startJules();
const box = createSandbox(jules.env);
try {
  const repo = box.repo(NODE_PROJECT);
  const { source } = jules.host(box, repo);
  const scene = { jules, box, repo, source, server: await box.connect() };
  await closedLoop(scene);
  await taskLoop(scene);

  const kept = mkdtempSync(join(tmpdir(), 'dev-triangle-demo-'));
  cpSync(join(box.home, 'jobs.json'), join(kept, 'jobs.json'));
  heading(`Done in ${((Date.now() - started) / 1000).toFixed(1)} s`);
  say(`The ledger of this run: ${join(kept, 'jobs.json')}`);
  say('Yours will be ~/.dev-triangle/jobs.json. To use your own agents: npm install -g . && dev-triangle setup');
} finally {
  await Promise.all([box.dispose(), jules.close()]);
}
