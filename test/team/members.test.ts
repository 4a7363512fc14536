import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { installAgy } from '../fakes/install-agy.ts';
import { withJules } from '../providers/jules/support.ts';
import { isRunning, until } from '../support/index.ts';
import { scriptedAgent, settled } from '../support/tasks.ts';
import { team } from './support/index.ts';

test('a member with no agent sets up, and hears from doctor and the health check what the team lacks', async () => {
  const { machine } = await team();
  const [ada, builder] = [await machine('ada'), await machine('ada')];
  const { password } = new URL(ada.env.DEV_TRIANGLE_DATABASE_URL);
  const doctor = async (env) => {
    const { stdout } = await ada.cli(['doctor', '--json'], { env });
    expect(stdout).not.toContain(password);
    return Object.fromEntries(
      JSON.parse(stdout).checks.map(({ name, status, detail }) => [name, `${status}: ${detail}`]),
    );
  };
  const setup = await ada.cli(['setup', '--orchestrator', 'codex', '--client', 'gemini', '--overseer']);
  expect([setup.exitCode, readdirSync(ada.userHome)]).toEqual([0, expect.not.arrayContaining(['.dev-triangle'])]);
  const [codex, gemini] = ['.codex/config.toml', '.gemini/settings.json'].map((file) =>
    readFileSync(join(ada.userHome, file), 'utf8'),
  );
  expect(codex.match(/"DEV_TRIANGLE_DATABASE_URL"/g)).toHaveLength(2);
  expect(setup.stdout + codex + gemini).not.toContain(password);
  expect((await ada.cli(['setup', '--print', 'antigravity'])).stdout).not.toContain('DATABASE');

  const { call } = await ada.connect();
  expect(await call('mcp_health_check')).toMatchObject({ ready: false, team: { role: 'ada', runners: [] } });
  builder.profile({ worker: 'scripted', providers: { scripted: scriptedAgent(builder, 'worker', []).provider } });
  await builder.startRunner({ name: 'shed', slots: 2 });
  expect(await call('mcp_health_check')).toMatchObject({ ready: true, roles: { worker: { provider: 'scripted' } } });
  const checks = await doctor();
  expect(Object.values(checks).filter((each) => !each.startsWith('ok'))).toEqual([]);
  expect(checks).toMatchObject({ runners: 'ok: shed (2 slots)', worker: 'ok: scripted' });
  expect(checks.database).toMatch(/as ada, without TLS; schema \d+, 0 records/);
  const wrong = { DEV_TRIANGLE_DATABASE_URL: ada.env.DEV_TRIANGLE_DATABASE_URL.replace('ada', 'nobody') };
  expect(await doctor(wrong)).toMatchObject({ database: expect.stringMatching(/^fail: .*password/), git: checks.git });
});

test("a plain handoff runs on its maker's machine, and the others read it, cancel it and cannot run it", async () => {
  const { machine } = await team();
  const [ada, bob] = [await machine('ada'), await machine('bob')];
  const agy = installAgy(ada, [{ holdUntil: 'go' }, { report: {} }]);
  const [adas, bobs, repoPath] = [await ada.connect(), await bob.connect(), ada.clone()];
  const create = async () => (await adas.call('create_antigravity_handoff', { objective: 'Look', repoPath })).handoff;
  const launches = () => agy.runs().filter(({ prompt }) => prompt);
  const read = async (jobId, part) => (await bobs.call('job_read', { jobId, part })).text;

  const cancelled = await create();
  expect(await bobs.fail('run_antigravity_handoff', { handoff: cancelled.id })).toMatchObject({
    code: 'made_elsewhere',
  });
  await adas.call('run_antigravity_handoff', { handoff: cancelled.id });
  const { pid, env } = await until(() => launches()[0]);
  expect(env).not.toHaveProperty('DEV_TRIANGLE_DATABASE_URL');
  await bobs.call('job_cancel', { jobId: cancelled.id });
  expect([await isRunning(pid), (await settled(adas, cancelled.id)).status]).toEqual([false, 'CANCELLED']);

  agy.release('go');
  const { id } = await create();
  const { result } = await adas.call('run_antigravity_handoff', { handoff: id, waitForResult: true });
  expect(await bobs.call('antigravity_get_result', { handoff: id })).toMatchObject({
    status: 'COMPLETED',
    result: { ready: true, content: result.content },
  });
  await until(() => read(id, 'log'));

  const pasted = await create();
  const editor = await ada.connect('report', { env: { DEV_TRIANGLE_DATABASE_URL: '' } });
  const report = { status: 'COMPLETED', verdict: 'pass', summary: 'Seen in the editor.' };
  await editor.call('complete_dev_triangle_handoff', { handoff: pasted.path, ...report });
  const unknown = { handoff: `handoff-${'0'.repeat(24)}`, ...report };
  expect(await editor.fail('complete_dev_triangle_handoff', unknown)).toMatchObject({ code: 'not_found' });
  expect(await settled(adas, pasted.id)).toMatchObject({ status: 'COMPLETED', submittedResult: { verdict: 'pass' } });
  expect(await read(pasted.id, 'report')).toContain('Seen in the editor.');
});

test('a Jules session that one member starts is the same one for another', async () => {
  const { jules, box } = await withJules({ rounds: [{ files: { a: 'one\n' } }] }, { JULES_POLL_MS: '20' });
  const env = Object.fromEntries(Object.entries(box.env).filter(([name]) => name.startsWith('JULES_')));
  const { machine } = await team();
  const [adas, bobs] = await Promise.all(['ada', 'bob'].map(async (role) => (await machine(role, { env })).connect()));
  const request = { prompt: 'Fix it', requestKey: 'once' };
  const { job, session } = await adas.call('jules_create_session', request);
  expect((await bobs.call('jules_create_session', request)).job.id).toBe(job.id);
  expect(await settled(bobs, job.id)).toMatchObject({ reason: 'plan_approval' });
  await bobs.call('jules_approve_plan', { session: session.name });
  expect(readFileSync((await settled(adas, job.id)).patchPath, 'utf8')).toContain('+one');
  expect(jules.sessions).toHaveLength(1);
});
