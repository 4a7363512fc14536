import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import { describe, expect, test } from 'vitest';
import { loadProfile } from '../../src/providers/profile.ts';
import { isOurs } from '../../src/setup/servers.ts';
import { installAgy } from '../fakes/install-agy.ts';
import { MAIN_BIN, REPORT_BIN } from '../support/index.ts';
import { AGY, AGY_RULES, CLAUDE, CLAUDE_RULES, CODEX, GEMINI, GEMINI_POLICY, machine } from './machine.ts';

const KEY = ['planted', 'jules', 'key'].join('-');
const DEFAULT = { profile: 'codex-jules-antigravity' };
const PROFILE = '.dev-triangle/profile.json';

describe('the proposal', () => {
  test('names no Jules, whatever key is set, and no Gemini with a personal account', async () => {
    const box = machine({ codex: 'signed-in', gemini: 'personal' }, { JULES_API_KEY: KEY });
    const { profile, agents } = await box.setup();
    expect(profile.name).toBe('codex-only');
    expect(agents.filter(({ found }) => found)).toMatchObject([{ state: 'ready' }, { state: 'not ready' }]);
  });

  test('names an agent that is signed out when there is no other, with the fix', async () => {
    const { profile, notes } = await machine({ codex: 'signed-out' }).setup();
    expect([profile.name, notes.join()]).toEqual(['codex-only', expect.stringContaining('codex login')]);
  });

  test('saves the name of the key that signs the only agent in', async () => {
    const box = machine({ claude: 'signed-out' }, { ANTHROPIC_API_KEY: KEY });
    const notes = (await box.setup()).notes.join();
    expect(notes).toContain('ANTHROPIC_API_KEY, and its work is billed to that');
    expect(notes).not.toContain('not ready');
    expect((await loadProfile(box.runtime())).providers).toEqual({
      claude: { kind: 'claude', env: ['ANTHROPIC_API_KEY'] },
    });
  });

  test('takes a client that has the control plane as orchestrator when none is on PATH', async () => {
    const box = machine();
    installAgy(box);
    box.write({ [CODEX]: "[mcp_servers.dev_triangle]\ncommand = 'python'\n" });
    expect((await box.setup()).profile.name).toBe('codex-antigravity-antigravity');
  });

  test('is refused with the way forward when there is no agent', async () => {
    await expect(machine().setup()).rejects.toThrow(/No agent was found.*--profile/);
  });
});

describe('registration', () => {
  test('gives Codex the control plane, and agy only the report server and its rule', async () => {
    const box = machine({}, { JULES_API_KEY: KEY });
    const { notes } = await box.setup(DEFAULT);
    const env = { DEV_TRIANGLE_HOME: box.home };
    expect((await box.settings(CODEX)).mcp_servers).toEqual({
      dev_triangle: {
        command: process.execPath,
        args: [MAIN_BIN, 'mcp'],
        env,
        env_vars: expect.arrayContaining([
          'JULES_API_KEY',
          'DEV_TRIANGLE_HANDOFF',
          'HTTPS_PROXY',
          'ANTIGRAVITY_COMMAND',
        ]),
        default_tools_approval_mode: 'prompt',
        tools: expect.objectContaining({ task_delegate: { approval_mode: 'approve' } }),
      },
    });
    expect((await box.settings(AGY)).mcpServers).toEqual({
      'dev-triangle-report': { command: process.execPath, args: [REPORT_BIN], env },
    });
    expect((await box.settings(AGY_RULES)).permissions.allow).toContain(
      'mcp(dev-triangle-report/complete_dev_triangle_handoff)',
    );
    expect(JSON.stringify(box.files())).not.toContain(KEY);
    expect(notes.join()).toMatch(/antigravity is not ready.*consumer sign-ins/);
  });

  test("forwards a profile's variables by name, in each client's way", async () => {
    const box = machine({}, { MY_KEY: KEY });
    box.profile({ providers: { mine: { kind: 'command', command: ['mine'], env: ['MY_KEY'] } } });
    await box.setup({ client: ['gemini', 'claude'], forward: ['DATABASE_URL'] });
    const { env_vars: names } = (await box.settings(CODEX)).mcp_servers.dev_triangle;
    expect(names).toEqual(expect.arrayContaining(['MY_KEY', 'DATABASE_URL']));
    expect((await box.settings(GEMINI)).mcpServers.dev_triangle).toMatchObject({
      env: { MY_KEY: `\${MY_KEY}` },
    });
    expect(JSON.stringify(box.files())).not.toContain(KEY);
  });

  test("follows the variables that move a client's folder", async () => {
    const box = machine();
    for (const name of ['CODEX_HOME', 'CLAUDE_CONFIG_DIR', 'GEMINI_CLI_HOME']) box.env[name] = join(box.userHome, name);
    const { changes } = await box.setup({ profile: 'codex-only', client: ['gemini', 'claude'] });
    const moved = ['CODEX_HOME/config.toml', 'CLAUDE_CONFIG_DIR/.claude.json', 'CLAUDE_CONFIG_DIR/settings.json'];
    expect(changes.map(({ path }) => path)).toEqual(
      [PROFILE, ...moved, `GEMINI_CLI_HOME/${GEMINI}`, `GEMINI_CLI_HOME/${GEMINI_POLICY}`].map((file) =>
        join(box.userHome, file),
      ),
    );
  });

  test('is backed up, changes nothing a second time, and is undone to the byte', async () => {
    const box = machine();
    const originals = {
      [CODEX]: '# mine\r\nmodel = "big" # why\r\n\r\n[mcp_servers.docs]\r\ncommand = "docs"\r\n',
      [CLAUDE]: '{\n  "numStartups": 3,\n  "mcpServers": {}\n}\n',
      [CLAUDE_RULES]: '{\n  "permissions": { "allow": ["Bash(ls)"] }\n}\n',
      [GEMINI]: '{\n  // mine\n  "mcpServers": {\n    "docs": { "command": "docs" } // why\n  }\n}\n',
      [AGY]: '\ufeff{\n\t"mcpServers": {\n\t\t"docs": { "command": "docs" },\n\t},\n}',
      [AGY_RULES]: '{\n  "permissions": {\n    "allow": [\n      "command(git)"\n    ]\n  }\n}\n',
    };
    box.write(originals);
    const { backups } = await box.setup({
      ...DEFAULT,
      client: ['claude', 'gemini'],
      overseer: true,
      sysmledgraph: true,
    });
    expect(backups.filter(Boolean).map((path) => readFileSync(path, 'utf8'))).toEqual(Object.values(originals));
    if (process.platform !== 'win32') expect(statSync(backups[1]).mode & 0o777).toBe(0o600);
    expect((await box.settings(GEMINI)).mcpServers.overseer.args).toEqual([MAIN_BIN, 'mcp', 'overseer']);

    expect((await box.setup()).changes).toEqual([]);
    expect((await box.setup(DEFAULT)).changes).toEqual([]);
    await box.remove();
    for (const [file, text] of Object.entries(originals)) expect(box.text(file)).toBe(text);
    expect(Object.keys(box.files()).join()).not.toContain('policies');
    expect((await box.remove()).changes).toEqual([]);
  });

  test("takes over the Python program's entries, with their home folder and settings", async () => {
    const box = machine({ codex: 'signed-in' });
    const oldHome = join(box.userHome, 'old-home');
    delete box.env.DEV_TRIANGLE_HOME;
    box.write({
      [CODEX]: [
        '[mcp_servers.dev_triangle] # old',
        "command = 'python'\nargs = ['C:\\tools\\server.py']\ncwd = 'C:\\tools'\nrequired = false",
        `[mcp_servers.dev_triangle.env]\nDEV_TRIANGLE_HOME = '${oldHome}'\nJULES_API_KEY = '${KEY}'\n`,
      ].join('\n'),
      [AGY]: { mcpServers: { 'dev-triangle-report': { command: 'python', args: ['report.py'] } } },
    });
    expect((await box.remove()).changes).toEqual([]);

    const { changes, notes, profile } = await box.setup({ orchestrator: 'codex' });
    const entry = (await box.settings(CODEX)).mcp_servers.dev_triangle;
    expect(entry).toMatchObject({ args: [MAIN_BIN, 'mcp'], required: false, env: { JULES_API_KEY: KEY } });
    expect(entry.cwd).toBeUndefined();
    expect(profile.worker).toBe('codex');
    expect(changes[0].path).toBe(join(oldHome, 'profile.json'));
    expect(changes[1].actions.join()).toContain('in place of python C:\\tools\\server.py');
    expect((await box.settings(AGY)).mcpServers['dev-triangle-report'].env).toEqual({ DEV_TRIANGLE_HOME: oldHome });
    expect(notes.join()).toContain(oldHome);
  });

  test.each([
    [AGY_RULES, '{ "permissions": '],
    [AGY_RULES, '{ "permissions": { "allow": "command(git)" } }'],
    [AGY, '{ "mcpServers": ["docs"] }'],
    [CODEX, 'mcp_servers = 3'],
  ])('stops before any write when %s holds %s', async (file, content) => {
    const box = machine();
    box.write({ [file]: content });
    const before = box.files();
    await expect(box.setup(DEFAULT)).rejects.toMatchObject({ code: 'invalid_client_config' });
    expect(box.files()).toEqual(before);
  });

  test.each([
    [{ command: '/n/node', args: ['/old/dist/dev-triangle.cjs', 'mcp'] }, true],
    [{ command: 'dev-triangle-report' }, true],
    [{ command: 'npx', args: ['-y', 'dev-triangle@latest', 'mcp'] }, true],
    [{ command: 'python', args: ['/src/dev-triangle/server.py'] }, false],
    [{ command: 'uv', args: ['--directory', '/src/dev-triangle', 'run'] }, false],
    [{ command: 'node', args: ['/tools/files.js', '/src/dev-triangle'] }, false],
  ])('%j is ours: %s', (entry, expected) => {
    expect(isOurs(entry)).toBe(expected);
  });
});

describe('the saved profile', () => {
  test('keeps its comments when one role changes', async () => {
    const box = machine();
    const text =
      '// mine\n{ "schemaVersion": 1, "name": "x", "orchestrator": "codex", "Worker": "codex", "verifier": "none" }';
    box.write({ [PROFILE]: text });
    await box.setup({ worker: 'Claude' });
    expect(box.text(PROFILE)).toBe(text.replace('"Worker": "codex"', '"Worker": "claude"'));
  });

  test('that names Jules is offered another worker, by doctor too, unless the API is served elsewhere', async () => {
    const box = machine({ claude: 'signed-in' }, { JULES_API_KEY: KEY });
    const saved = {
      schemaVersion: 1,
      name: 'claude-jules-none',
      orchestrator: 'claude',
      worker: 'jules',
      verifier: 'none',
    };
    box.write({ [PROFILE]: saved });
    box.env.JULES_POLL_MS = '1';
    expect((await box.setup()).profile.worker).toBe('jules');

    delete box.env.JULES_BASE_URL;
    const doctor = await box.cli(['doctor']);
    expect(doctor.stdout).toMatch(/FAIL +jules \(worker\) +Google has closed Jules.*Fix: .*`dev-triangle setup`/s);
    const { changes, notes } = await box.setup();
    expect(changes[0].actions).toEqual(['set name to claude-claude-none', 'set worker to claude']);
    expect(notes.join()).toContain('shut down');
    expect(JSON.parse(box.text(PROFILE))).toEqual({ ...saved, name: 'claude-claude-none', worker: 'claude' });
  });

  test('is never swapped for a proposal when broken, and is backed up when --profile replaces it', async () => {
    const box = machine();
    box.write({ [PROFILE]: '{ broken' });
    await expect(box.setup()).rejects.toMatchObject({ code: 'invalid_profile' });
    const { backups } = await box.setup({ profile: 'claude-only', verifier: 'none' });
    expect(readFileSync(backups[0], 'utf8')).toBe('{ broken');
    expect(await loadProfile(box.runtime())).toMatchObject({ name: 'claude-claude-none', verifier: 'none' });
  });

  test('is not replaced by DEV_TRIANGLE_PROFILE', async () => {
    const box = machine({}, { DEV_TRIANGLE_PROFILE: 'claude-only' });
    box.profile({ name: 'mine' });
    expect((await box.setup()).notes.join()).toContain('DEV_TRIANGLE_PROFILE is set');
    expect(JSON.parse(box.text(PROFILE)).name).toBe('mine');
  });
});

describe('the command', () => {
  test('finds the agents and sets them up with no terminal, after a dry run that changes nothing', async () => {
    const box = machine({ claude: 'signed-in' });
    const before = box.files();
    const dry = await box.cli(['setup', '--dry-run']);
    expect(dry.stdout).toMatch(/claude +ready \(1\.2\.3\).*Profile claude-only.*register dev_triangle.*dry run/s);
    expect(box.files()).toEqual(before);

    // This claude refuses `mcp add`, so the entry is written for it.
    const { exitCode, stdout } = await box.cli(['setup', '--json']);
    expect([exitCode, JSON.parse(stdout).profile.name]).toEqual([0, 'claude-only']);
    expect((await box.settings(CLAUDE)).mcpServers.dev_triangle.args).toEqual([MAIN_BIN, 'mcp']);
    expect((await box.cli(['setup', '--remove'])).exitCode).toBe(0);
    expect((await box.settings(CLAUDE)).mcpServers).toEqual({});
  });

  test('prints the configuration for any client, and writes nothing', async () => {
    const box = machine();
    const before = box.files();
    expect(JSON.parse((await box.cli(['setup', '--print'])).stdout).mcpServers).toEqual({
      dev_triangle: { command: process.execPath, args: [MAIN_BIN, 'mcp'], env: { DEV_TRIANGLE_HOME: box.home } },
    });
    const { stdout } = await box.cli(['setup', '--print', 'codex', '--overseer']);
    expect(Object.keys(parse(stdout).mcp_servers)).toEqual(['dev_triangle', 'overseer']);
    expect(box.files()).toEqual(before);
  });

  test('refuses a role that no provider can fill as a usage error', async () => {
    const { exitCode, stderr } = await machine().cli(['setup', '--verifier', 'jules']);
    expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/verifier.*allowed: antigravity, codex/)]);
  });
});

test("Codex passes on the model server's storage folder under both of its names", async () => {
  const box = machine();
  await box.setup({ profile: 'codex-only', sysmledgraph: true });
  const { env_vars: names } = (await box.settings(CODEX)).mcp_servers.sysmledgraph;
  expect(names).toEqual(expect.arrayContaining(['SYSMEDGRAPH_STORAGE_ROOT', 'SYSMLEDGRAPH_STORAGE_ROOT']));
});
