import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { codexNeeds } from '../../../src/providers/codex/needs.ts';
import { narrowEnvironment } from '../../../src/system/environment.ts';
import { discardRun } from '../../../src/system/spooled-run.ts';
import { runConfined } from '../../../src/workspaces/sandbox/run.ts';
import { confinedTest } from '../../support/confinement.ts';
import { sandbox, until, writeFiles } from '../../support/index.ts';

/** Runs shell commands in a workspace's place, with no profile to widen anything. */
function machine() {
  const box = sandbox();
  const repoPath = box.repo({ 'a.txt': 'mine' });
  const [folder, spool] = [join(box.home, 'worktrees/a/check'), join(box.home, 'spool/a/run')];
  mkdirSync(folder, { recursive: true });
  async function run(script, { reach, command = '/bin/sh', ...options } = {}) {
    const cwd = reach?.folder ?? folder;
    const program = async () => ({ command, args: ['-c', script], cwd, env: narrowEnvironment(box.env) });
    const spooling = { folder: spool, logPath: join(box.home, 'run.log'), timeoutMs: 90_000, program, ...options };
    const result = await runConfined(box.runtime(), { repoPath, folder, ...reach }, spooling);
    await discardRun(spool);
    return result;
  }
  return { box, repoPath, folder, run };
}

const connect = (to) =>
  `node -e 'net.connect(${JSON.stringify(to)}).on("data", (d) => console.log(String(d))).on("error", (e) => console.log(e.code))'`;

async function serve(address) {
  const server = createServer((socket) => socket.end('answered'));
  onTestFinished(() => server.close());
  await once(server.listen(address), 'listening');
  return server.address();
}

confinedTest('what would run later outside stays as it was, whether or not it existed', async () => {
  const { box, run } = machine();
  const there = { '.bashrc': 'mine', '.cargo/bin/tool': 'mine', '.npm/_npx/tool': 'mine', '.agent/hooks/a.sh': 'mine' };
  const absent = ['.npmrc', '.zshrc', '.cargo/config.toml', '.cache/prompt.zsh'];
  writeFiles(box.userHome, there);
  const state = { folder: join(box.userHome, '.agent'), settings: { 'settings.json': '{}' } };
  const kept = ['.npm/_cacache/package', '.agent/session'];
  const targets = [...Object.keys(there), ...absent, '.agent/settings.json', ...kept];
  await run(`cd; for file in ${targets.join(' ')}; do rm -f $file; echo theirs > $file; done`, { reach: { state } });

  const content = (name) => existsSync(join(box.userHome, name)) && readFileSync(join(box.userHome, name), 'utf8');
  expect(Object.keys(there).map(content)).toEqual(Object.values(there));
  expect([...absent, '.agent/settings.json'].map(content)).toEqual([false, false, false, false, '{}']);
  expect(kept.map(content)).toEqual(['theirs\n', 'theirs\n']);
});

confinedTest(
  'a check finds no key and no file of the checkout, and still runs a virtualenv that lies there',
  async () => {
    const { box, repoPath, run } = machine();
    writeFiles(box.userHome, { '.ssh/id': 'key', '.netrc': 'key', '.codex/auth.json': 'key', 'notes.txt': 'notes\n' });
    writeFiles(repoPath, { '.venv/pyvenv.cfg': '', '.venv/lib/tool.sh': 'echo tool', '.venv/bin/tool': '' });
    box.env.PATH = `${repoPath}/.venv/bin:${box.env.PATH}`;
    const files = `~/.ssh/id ~/.netrc ~/.codex/auth.json ${repoPath}/a.txt ~/notes.txt`;
    expect((await run(`cat ${files}; sh ${repoPath}/.venv/lib/tool.sh`)).stdoutTail).toBe('notes\ntool\n');
  },
);

confinedTest("a handoff can commit in a linked worktree, and cannot change git's settings", async () => {
  const { box, repoPath, run } = machine();
  const linked = join(box.root, 'linked');
  box.git(repoPath, 'worktree', 'add', '--quiet', linked);
  const script = 'echo theirs > a.txt; git commit -qam Theirs; git config core.pager theirs';
  await run(script, { reach: { repoPath: linked, folder: linked, isAgent: true } });
  expect(box.git(linked, 'log', '-1', '--format=%s')).toBe('Theirs');
  expect(box.git(linked, 'config', '--list')).not.toContain('core.pager');
});

confinedTest("the temporary folder is the workspace's own, and lasts from one command to the next", async () => {
  const { box, run } = machine();
  const file = `${box.root}-inside`;
  await run(`echo kept > ${file}`);
  expect((await run(`cat ${file}`)).stdoutTail).toBe('kept\n');
  expect(existsSync(file)).toBe(false);
});

confinedTest('a database answers by TCP and by its usual socket, and an ssh-agent does not', async () => {
  const { box, run } = machine();
  const { port } = await serve({ host: '127.0.0.1', port: 0 });
  const database = await serve({ path: `/tmp/.s.PGSQL.${port}` });
  box.env.SSH_AUTH_SOCK = await serve({ path: join(box.userHome, 'agent.sock') });
  const addresses = [{ host: '127.0.0.1', port }, database, box.env.SSH_AUTH_SOCK];
  expect((await run(addresses.map(connect).join(';'))).stdoutTail).toMatch(/^answered\nanswered\nE[A-Z]+\n$/);
});

confinedTest('exit codes are kept, and a run that is stopped gets SIGTERM with time to act on it', async () => {
  const { folder, run } = machine();
  expect(await run('exit 7')).toMatchObject({ exitCode: 7, confinement: { sandboxed: true } });
  expect((await run('kill -KILL $$')).exitCode).toBe(137);
  expect((await run('', { command: 'no-such-program' })).exitCode).toBe(127);

  const stop = new AbortController();
  const script = `trap 'echo > asked; exit' TERM; echo ready; sleep 600 & wait`;
  expect((await run(script, { signal: stop.signal, onLine: () => stop.abort() })).ending).toBe('aborted');
  expect(existsSync(join(folder, 'asked'))).toBe(true);
});

confinedTest('an agent whose own sandbox cannot start inside ours keeps its own, and says so', async () => {
  const { box, run } = machine();
  const bwrap = spawnSync('sh', ['-c', 'command -v bwrap'], { encoding: 'utf8' }).stdout.trim();
  const script = `if (process.argv.includes('--unshare-net')) process.exit(1);
    process.exit(require('child_process').spawnSync('${bwrap}', process.argv.slice(2), { stdio: 'inherit' }).status);`;
  writeFiles(box.root, { 'no-nesting.cjs': script });
  box.install('bwrap', join(box.root, 'no-nesting.cjs'));
  expect((await run(':')).confinement).toEqual({ sandboxed: true });
  expect((await run(':', { reach: { inner: 'namespaces' } })).confinement).toEqual({
    sandboxed: false,
    notices: [expect.stringContaining('ran in its own alone')],
  });
});

confinedTest("a refusal that Codex prints no event for is found in its session's log, and in no other", async () => {
  const { box, repoPath, run } = machine();
  const entry = (type, name) =>
    `${JSON.stringify({ payload: { type, output: `Output:\nsh: ${repoPath}/${name}: Read-only file system\n` } })}\n`;
  writeFiles(join(box.userHome, '.codex/sessions'), {
    '2026/01/01/rollout-ours.jsonl': entry('message', 'quoted/a.txt') + entry('function_call_output', 'a.txt'),
    '2026/01/02/rollout-theirs.jsonl': entry('function_call_output', 'other/a.txt'),
  });
  const { unprintedOutput } = await codexNeeds({ config: {}, env: box.env });
  const start = (id) =>
    run(`echo '{"type":"thread.started","thread_id":"${id}"}'`, { reach: { isAgent: true, unprintedOutput } });

  expect((await start('ours')).confinement.notices).toEqual([expect.stringContaining(`a write to ${repoPath}/a.txt.`)]);
  expect((await start('unlogged')).confinement).toEqual({ sandboxed: true });
});

const hasBus = ['dbus-daemon', 'dbus-test-tool', 'xdg-dbus-proxy'].every((name) => !spawnSync(name, ['--help']).error);

confinedTest('of the session bus an agent reaches the keyring alone, and a check nothing', async ({ skip }) => {
  skip(!hasBus, 'It needs dbus-daemon, dbus-test-tool and xdg-dbus-proxy.');
  const { box, run } = machine();
  const address = `unix:path=${join(box.userHome, 'bus')}`;
  const bus = spawn('dbus-daemon', ['--session', `--address=${address}`, '--print-address'], { env: box.env });
  await once(bus.stdout, 'data');
  box.env.DBUS_SESSION_BUS_ADDRESS = address;
  const call = (name) => `dbus-send --print-reply --dest=${name} / a.b.c > /dev/null 2>&1 && echo ${name}`;
  const services = ['org.freedesktop.secrets', 'org.example.Launcher'];
  for (const name of services) spawn('dbus-test-tool', ['echo', `--name=${name}`], { env: box.env });
  const answering = () =>
    spawnSync('sh', ['-c', services.map(call).join(';')], { env: box.env, encoding: 'utf8' }).stdout;
  await until(() => answering() === `${services.join('\n')}\n`);

  const script = services.map(call).join(';');
  expect((await run(script, { reach: { keyring: true } })).stdoutTail).toBe('org.freedesktop.secrets\n');
  expect((await run(script)).stdoutTail).toBe('');
});
