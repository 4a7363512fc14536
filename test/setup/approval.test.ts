import { expect, test } from 'vitest';
import { toolsOf } from '../../src/base/serve.ts';
import { isRoutine } from '../../src/base/tool.ts';
import { SERVERS } from '../../src/mcp/servers.ts';
import { loadProfile } from '../../src/providers/profile.ts';
import { toolsUnder } from '../../src/setup/approval.ts';
import { CLIENTS, ORCHESTRATOR_CLIENTS } from '../../src/setup/clients/clients.ts';
import { checkRegistrations } from '../../src/setup/doctor/registrations.ts';
import { registeredWith } from '../../src/setup/registered.ts';
import { MAIN_BIN } from '../support/index.ts';
import { taskRecord } from '../support/records.ts';
import { settled, suiteFile, taskSetup } from '../support/tasks.ts';
import { CLAUDE, CLAUDE_RULES, CODEX, GEMINI, machine } from './machine.ts';

const EVERYWHERE = { profile: 'codex-only', client: ['claude', 'gemini'] };
const ROUTINE = toolsUnder('routine', 'dev_triangle');

async function expectApproved(box, tools) {
  for (const name of ORCHESTRATOR_CLIENTS) {
    const entry = (await registeredWith(name, box.env)).servers.get('dev_triangle');
    const approved = await CLIENTS[name].approvals.read('dev_triangle', entry, box.env);
    expect([name, approved.everything, approved.tools.sort()]).toEqual([name, false, tools.toSorted()]);
  }
}

test('no routine tool takes an argument that lands, accepts a risk, publishes or overwrites', async () => {
  const tools = (await Promise.all(Object.values(SERVERS).map(async (load) => toolsOf(await load())))).flat();
  const decides = ({ schema, effect }) =>
    effect === 'destroys' ||
    Object.keys(schema.shape).some((name) =>
      /^(land|acceptRisks|force|publish|automationMode|output_path)$/.test(name),
    );
  const names = (some) => some.map(({ name }) => name);
  expect(names(tools.filter(decides))).toEqual(
    expect.arrayContaining(['task_land', 'advance_phase', 'prepare_jules_repo', 'jules_create_session']),
  );
  // These ask by themselves, as the next tests show.
  expect(names(tools.filter(decides).filter(isRoutine))).toEqual(['task_delegate', 'run_phase']);
  expect(ROUTINE).toEqual(expect.arrayContaining(['task_delegate', 'task_reply', 'job_wait', 'job_read']));
});

test('a task lands by itself only if the person is asked, wherever they would be asked about task_land', async () => {
  const box = machine();
  await box.setup(EVERYWHERE);
  const { repo } = taskSetup(box, { files: { '.dev-triangle/verify.json': suiteFile(['test -f sum.js']) } });
  const order = { goal: 'Take strings', repoPath: repo, land: 'auto' };
  const refused = { code: 'confirmation_needed' };
  const questions = [];
  const answering = (action) => (question) => questions.push(question) && action;

  const [codex, claude, gemini] = await Promise.all([
    box.connect('control', { name: 'codex-mcp-client', answer: answering('decline') }),
    box.connect('control', { name: 'claude-code', answer: answering('accept') }),
    box.connect('control', { name: 'gemini-cli-mcp-client' }),
  ]);
  expect([await codex.fail('task_delegate', order), await gemini.fail('task_delegate', order)]).toMatchObject([
    refused,
    refused,
  ]);
  expect((await codex.call('job_list')).jobs).toEqual([]);
  const { job } = await claude.call('task_delegate', order);
  expect((await settled(claude, job.id)).status).toBe('LANDED');
  expect(questions).toEqual(Array(2).fill(expect.stringMatching(/commit it without asking again.*Take strings/)));
  const worker = { name: 'codex', kind: 'codex', env: [] };
  await box.runtime().store.create(taskRecord('task-off', { status: 'CANCELLED', land: 'auto', worker }));
  expect(await gemini.fail('task_reply', { jobId: 'task-off' })).toMatchObject(refused);

  await box.setup({ ...EVERYWHERE, approval: 'all' });
  taskSetup(box, { name: 'other' });
  expect((await gemini.call('task_delegate', order)).job.land).toBe('auto');
});

test('so does a plan, and a refusal starts nothing', async () => {
  const box = machine();
  await box.setup({ ...EVERYWHERE, overseer: true });
  const { repo } = taskSetup(box, { files: { 'PHASES.md': '## Phase 1: Oven\n- [ ] Light it\n' } });
  const questions = [];
  const answer = (question) => (questions.push(question) > 1 ? 'accept' : 'decline');
  const { call, fail } = await box.connect('overseer', { name: 'codex-mcp-client', answer });
  const order = { repo, all: true, land: true };
  expect((await fail('run_phase', order)).code).toBe('confirmation_needed');
  expect([(await call('status', { repo })).run, box.git(repo, 'status', '--short')]).toEqual([undefined, '']);
  expect((await call('run_phase', order)).run.lands).toBe(true);
  expect(questions[1]).toMatch(/to main .* without asking again.*1 \(Oven\)/);
});

test.each([
  [{ allow: ['mcp__dev_triangle__task_delegate'] }],
  [{ allow: ['mcp__dev_triangle'], ask: ['mcp__dev_triangle__task_land'] }],
])("a project's own rules for Claude Code count too: %j", async (permissions) => {
  const box = machine();
  const repoPath = box.repo({ '.claude/settings.local.json': { permissions } });
  const claude = await box.connect('control', { name: 'claude-code', cwd: repoPath, answer: () => 'decline' });
  expect((await claude.fail('task_delegate', { goal: 'Go', repoPath, land: 'auto' })).code).toBe('confirmation_needed');
});

test('each flag approves what it says in every client, and a run without one leaves it so', async () => {
  const box = machine();
  expect((await box.setup(EVERYWHERE)).notes.join()).toContain('--approve-all');
  await expectApproved(box, ROUTINE);
  for (const [flag, tools] of [
    ['--approve-all', toolsUnder('all', 'dev_triangle')],
    ['--no-approve', []],
    ['--approve', ROUTINE],
  ]) {
    expect((await box.cli(['setup', flag])).exitCode).toBe(0);
    expect((await box.setup()).changes).toEqual([]);
    await expectApproved(box, tools);
  }
});

test('a server that is approved whole and required is noticed by doctor, and narrowed by setup', async () => {
  const box = machine();
  box.profile({});
  const entry = { command: process.execPath, args: [MAIN_BIN, 'mcp'], env: { DEV_TRIANGLE_HOME: box.home } };
  box.write({
    [CODEX]: `# mine
[mcp_servers.dev_triangle]
command = ${JSON.stringify(entry.command)}
args = ${JSON.stringify(entry.args)}
env_vars = ["DEV_TRIANGLE_HOME"]
required = true
default_tools_approval_mode = "approve"
`,
    [CLAUDE]: { mcpServers: { dev_triangle: entry } },
    [CLAUDE_RULES]:
      '{\n  "permissions": {\n    "allow": [\n      // mine\n      "Bash(ls)",\n      "mcp__dev_triangle"\n    ]\n  }\n}\n',
    [GEMINI]: { mcpServers: { dev_triangle: { ...entry, trust: true } } },
  });
  const doctor = async () => checkRegistrations(await loadProfile(box.runtime()), box.runtime());
  const warning = { status: 'warn', detail: expect.stringContaining('without asking you') };
  expect(await doctor()).toMatchObject([warning, warning, warning]);

  await box.setup();
  await expectApproved(box, ROUTINE);
  expect(box.text(CODEX)).not.toContain('required');
  expect(box.text(CLAUDE_RULES)).toMatch(/\/\/ mine\s+"Bash\(ls\)"/);
  expect((await doctor()).map(({ status }) => status)).toEqual(['ok', 'ok', 'ok']);
});

test("the user's own word on a single tool, and on Codex's patience, stays", async () => {
  const box = machine();
  const own = (tool, mode) => `[mcp_servers.dev_triangle.tools.${tool}]\napproval_mode = "${mode}"\n`;
  const entry = '[mcp_servers.dev_triangle]\ncommand = "dev-triangle"\ndefault_tools_approval_mode = "approve"\n';
  const grace = 'mcp_optional_startup_grace_ms = 200\n';
  box.write({ [CODEX]: grace + entry + own('task_land', 'approve') + own('task_reply', 'prompt') });
  await box.setup({ profile: 'codex-only' });
  expect((await box.settings(CODEX)).mcp_servers.dev_triangle.tools).toMatchObject({
    task_land: { approval_mode: 'approve' },
    task_reply: { approval_mode: 'prompt' },
    task_delegate: { approval_mode: 'approve' },
  });
  await box.remove();
  expect(box.text(CODEX)).toBe(grace);
});
