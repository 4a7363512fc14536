import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { installAgy } from '../fakes/install-agy.ts';
import { startJules } from '../fakes/jules/index.ts';
import { sandbox } from '../support/index.ts';
import { storedText } from '../support/tasks.ts';
import { BROKEN_PROJECT, sumOf } from './support/project.ts';
import { answerIn, control, installCli, orchestrate } from './support/real-clis.ts';

test.each([
  { cli: 'codex', tools: 'functions', args: [], sum: 'a + b', status: 'COMPLETED' },
  { cli: 'codex', tools: 'code mode', args: ['--model', 'gpt-6.3-astra'], sum: 'a * b', status: 'FAILED' },
  { cli: 'claude', tools: 'functions', args: [], sum: 'a + b', status: 'COMPLETED' },
])(
  '$cli takes a Jules patch to Antigravity and collects a $status report, using $tools',
  async ({ cli, args, sum, status }) => {
    const jules = await startJules({ script: { rounds: [{ files: { 'sum.js': sumOf(sum) } }] } });
    onTestFinished(jules.close);
    const box = sandbox(jules.env);
    const repoPath = box.repo(BROKEN_PROJECT);
    const { source } = jules.host(box, repoPath);
    await installCli(box, cli);
    const steps = [{ applyPatch: true }, { run: 'node sum.test.js' }, { report: {} }];
    const agy = installAgy(box, { steps, registered: false });
    expect(await box.cli(['setup', '--profile', `${cli}-jules-antigravity`, '--approve-all'])).toMatchObject({
      exitCode: 0,
    });

    const then = (tool, input) => (seen) => control(tool, input(seen.results.map(answerIn)));
    const waitForJules = then('job_wait', ([created]) => ({ jobIds: [created.job.id] }));
    const session = ([created]) => ({ session: created.session.id });
    const handoff = (answers) => ({ handoff: answers[5].handoff.id });
    const script = [
      control('jules_create_session', { prompt: 'Make sum add.', source, startingBranch: 'main' }),
      waitForJules,
      then('jules_approve_plan', session),
      waitForJules,
      then('jules_save_latest_patch', session),
      then('create_antigravity_handoff', (answers) => ({
        objective: `Apply ${answers[4].patchPath} and run the tests.`,
        repoPath,
        sourceJobId: answers[0].job.id,
      })),
      then('run_antigravity_handoff', handoff),
      then('antigravity_get_result', (answers) => ({ ...handoff(answers), waitTimeoutSec: 100 })),
    ];
    const model = await orchestrate(box, cli, script, { args });

    const answers = model.results.map(answerIn);
    expect(answers[1].jobs).toMatchObject([{ reason: 'plan_approval' }]);
    expect(answers[7]).toMatchObject({
      status,
      result: { ready: true, content: expect.stringContaining('sum.test.js') },
    });
    expect(readFileSync(join(repoPath, 'sum.js'), 'utf8')).toBe(sumOf(sum));
    expect(agy.reports()).toMatchObject([{ isError: false }]);
    expect(jules.sessions).toMatchObject([{ approvals: 1 }]);
    expect(JSON.stringify([agy.runs(), model.requests]) + (await storedText(box))).not.toContain(jules.apiKey);
  },
);
