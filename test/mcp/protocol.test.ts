import { execa } from 'execa';
import { expect, test } from 'vitest';
import { MAIN_BIN, sandbox } from '../support/index.ts';

const ORIGINAL_TOOLS = `jules_list_sources jules_list_sessions jules_create_session jules_get_session
  jules_list_activities jules_send_message jules_approve_plan jules_get_outputs jules_save_latest_patch
  prepare_jules_repo create_antigravity_handoff antigravity_detect_cli run_antigravity_handoff antigravity_get_result
  submit_antigravity_result mcp_health_check job_list job_get job_update`.split(/\s+/);
const OUR_TOOLS = 'job_wait job_read job_cancel task_delegate task_verify task_reply task_land'.split(' ');

test("the control plane lists the original's tools and ours, within its budget", async () => {
  const { client } = await sandbox().connect();
  const listed = await client.listTools();
  expect(client.getServerVersion().name).toBe('dev-triangle-mcp');
  expect(client.getInstructions()).toMatch(/task_delegate[\s\S]*job_wait[\s\S]*task_land/);
  expect(listed.tools.map(({ name }) => name).sort()).toEqual([...ORIGINAL_TOOLS, ...OUR_TOOLS].sort());
  expect(listed.tools.filter(({ annotations }) => annotations.readOnlyHint === undefined)).toEqual([]);
  expect(Buffer.byteLength(JSON.stringify(listed))).toBeLessThanOrEqual(15_000);
});

test('without Jules and Antigravity in the profile, their tools leave the list but still answer', async () => {
  const server = await sandbox({ DEV_TRIANGLE_PROFILE: 'codex-only' }).connect();
  const listed = await server.client.listTools();
  expect(listed.tools.filter(({ name }) => /jules|antigravity/.test(name))).toEqual([]);
  expect(Buffer.byteLength(JSON.stringify(listed))).toBeLessThanOrEqual(7500);
  expect((await server.call('create_antigravity_handoff', { objective: 'x' })).handoff.status).toBe('READY');
});

test.each([
  [{}, 0],
  [{ JULES_API_KEY: 'some-key' }, 10],
])('with no profile and %o, %i Jules tools are listed', async (env, count) => {
  const { client } = await sandbox({ JULES_BASE_URL: '', ...env }).connect();
  const names = (await client.listTools()).tools.map(({ name }) => name);
  expect(names.filter((name) => name.includes('jules'))).toHaveLength(count);
  expect(names).toContain('run_antigravity_handoff');
});

test('only protocol reaches stdout, and what is not protocol is refused', async () => {
  const lines = [
    'not json',
    '{"jsonrpc":"2.0","id":1,"method":"server/discover"}',
    '{"id":2}',
    '{"jsonrpc":"2.0","id":3,"method":"ping"}',
  ];
  const { stdout } = await execa(process.execPath, [MAIN_BIN, 'mcp'], {
    env: sandbox().env,
    input: `${lines.join('\r\n')}\n`,
  });
  const answers = stdout.split('\n').map((line) => JSON.parse(line));
  expect(Object.fromEntries(answers.map(({ id, error, result }) => [id, error?.code ?? result]))).toEqual({
    null: -32700,
    1: -32601,
    2: -32600,
    3: {},
  });
});

function plausible({ type, enum: choices, items, anyOf }) {
  if (choices || anyOf) return choices ? choices[0] : plausible(anyOf[0]);
  return type === 'array' ? [plausible(items)] : ({ string: 'x', boolean: false, object: {} }[type] ?? 1);
}

const naming = (key) => new RegExp(`Invalid arguments for .*[:;] ${key}[:.[]`);
const ODD_TEXTS = ['a\0b', '\ud800 \u202e\x1b[2J', '../'.repeat(40)];

test.each(['control', 'report', 'overseer', 'sysmledgraph'])(
  'every tool of %s refuses bad arguments clearly, and lives',
  async (name) => {
    const box = sandbox();
    const server = await box.connect(name, { cwd: box.bin });
    const { tools } = await server.client.listTools();
    expect(tools.length).toBeGreaterThan(1);
    const said = async (tool, args) => {
      const { content, isError } = await server.raw(tool, args);
      expect(content[0].text.length).toBeLessThan(12_000);
      expect(content[0].text, `${tool} ${JSON.stringify(args).slice(0, 200)}`).not.toContain('failed unexpectedly');
      return isError ? content[0].text : 'accepted';
    };

    for (const { name: tool, inputSchema } of tools) {
      const { properties, required = [] } = inputSchema;
      const least = Object.fromEntries(required.map((key) => [key, plausible(properties[key])]));
      expect(await said(tool, { ...least, bogus: 1 })).toContain('bogus');
      for (const key of required)
        expect(await said(tool, { ...least, [key]: undefined })).toContain(`${key} is required`);
      for (const [key, { type }] of Object.entries(properties)) {
        expect(await said(tool, { ...least, [key]: [[{ wrong: true }]] })).toMatch(naming(key));
        if (type !== 'string') continue;
        expect(await said(tool, { ...least, [key]: 'x'.repeat(600_000) })).toMatch(naming(key));
        for (const text of ODD_TEXTS) await said(tool, { ...least, [key]: text });
      }
    }
    expect(await said(tools[0].name, { huge: 'x'.repeat(12 * 2 ** 20) })).toContain('over the limit of 4 MiB');
    expect(await said('no_such_tool', {})).toContain('Unknown tool');
    expect(await server.client.ping()).toEqual({});
  },
);

test("Gemini's extra argument and a null are let through", async () => {
  const server = await sandbox().connect();
  expect((await server.call('job_list', { wait_for_previous: true, status: null })).jobs).toEqual([]);
});
