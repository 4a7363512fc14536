import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { execa } from 'execa';
import { endTree } from '../../src/system/process-tree.ts';
import { createRuntime } from '../../src/system/runtime.ts';
import { pathWithoutAgents } from './host-path.ts';
import { createOrCopy } from './repository-copies.ts';

export const PROJECT = fileURLToPath(new URL('../..', import.meta.url));
export const MAIN_BIN = join(PROJECT, 'dist/dev-triangle.cjs');
export const REPORT_BIN = join(PROJECT, 'dist/dev-triangle-report.cjs');

/** Writes `{relativePath: content}` below a folder. A null deletes the file. */
export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    if (content === null) rmSync(path, { force: true });
    else
      writeFileSync(path, typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content));
  }
}

/**
 * A scratch machine for the built program: its own HOME, an environment with nothing of ours in it, and a folder at
 * the front of PATH for fakes. Free of the test runner, so that the demo and the benchmarks can use it too.
 */
export function createSandbox(extraEnv = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'dev-triangle-')));
  const [userHome, bin] = [join(root, 'user'), join(root, 'bin')];
  const home = join(userHome, '.dev-triangle');
  mkdirSync(bin);
  writeFiles(userHome, {
    // Maintenance would start one more process after each commit, and may go on in the background.
    '.gitconfig':
      '[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[maintenance]\nauto = false\n',
  });
  const env = {
    PATH: [bin, pathWithoutAgents(join(root, 'path'))].join(delimiter),
    HOME: userHome,
    USERPROFILE: userHome,
    DEV_TRIANGLE_HOME: home,
    // A closed port on this machine, so that no test can reach the real service by default.
    JULES_BASE_URL: 'http://127.0.0.1:9/v1alpha',
    ...extraEnv,
  };
  const clients = [];

  function commitAll(repo, files, message) {
    writeFiles(repo, files);
    sandbox.git(repo, 'add', '--all');
    sandbox.git(repo, 'commit', '--quiet', '--allow-empty', '-m', message);
  }

  const sandbox = {
    root,
    userHome,
    home,
    bin,
    env,
    /** For calling the core in this process. */
    runtime: () => createRuntime(env),
    ledger: () => JSON.parse(readFileSync(join(home, 'jobs.json'), 'utf8')),
    git: (cwd, ...args) => execFileSync('git', args, { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd(),

    /** A repository with these files in one commit on main. */
    repo(files, name = 'repo') {
      const path = join(root, name);
      createOrCopy(path, files, () => {
        sandbox.git(path, 'init', '--quiet');
        commitAll(path, files, 'Start');
      });
      return path;
    },

    commit(repo, files, message = 'Change') {
      commitAll(repo, files, message);
      return sandbox.git(repo, 'rev-parse', 'HEAD');
    },

    /** Puts a Node script on PATH under `name`, and returns the path of that program. */
    install(name, script, ...leadingArgs) {
      const words = [process.execPath, script, ...leadingArgs].map((word) => `"${word}"`).join(' ');
      const [file, content] =
        process.platform === 'win32' ? [`${name}.cmd`, `@${words} %*\r\n`] : [name, `#!/bin/sh\nexec ${words} "$@"\n`];
      writeFileSync(join(bin, file), content, { mode: 0o755 });
      return join(bin, file);
    },

    /**
     * Saves a profile, as `setup` would. Fakes keep their records in `root`, so agents and checks may write there,
     * though not in the repository or HOME below it. `sandbox: true` takes that away, and `false` confines nothing.
     */
    profile(fields) {
      const defaults = { schemaVersion: 1, name: 'test', orchestrator: 'codex', worker: 'codex', verifier: 'none' };
      writeFiles(home, { 'profile.json': { ...defaults, sandbox: { write: [root] }, ...fields } });
    },

    /** Runs `dev-triangle ARGS`. The result has exitCode, stdout and stderr, and never rejects. */
    cli: (args, { env: more, ...options } = {}) =>
      execa(process.execPath, [MAIN_BIN, ...args], {
        cwd: root,
        env: { ...env, ...more },
        extendEnv: false,
        reject: false,
        ...(options.input === undefined && { stdin: 'ignore' }),
        ...options,
      }),

    /** A real MCP client on `control`, `overseer`, `sysmledgraph` or `report`. `answer` plays a person who is asked. */
    async connect(server = 'control', { env: more, cwd = root, name = 'test', answer } = {}) {
      const args = { control: [MAIN_BIN, 'mcp'], report: [REPORT_BIN] }[server] ?? [MAIN_BIN, 'mcp', server];
      const transport = new StdioClientTransport({ command: process.execPath, args, env: { ...env, ...more }, cwd });
      const client = new Client({ name, version: '1' }, answer && { capabilities: { elicitation: {} } });
      if (answer) client.setRequestHandler(ElicitRequestSchema, ({ params }) => ({ action: answer(params.message) }));
      clients.push(client);
      await client.connect(transport);
      const raw = (name, input = {}, options = {}) =>
        client.callTool({ name, arguments: input }, undefined, { timeout: 300_000, ...options });
      const expecting = (isError) => async (name, input, options) => {
        const result = await raw(name, input, options);
        if (result.isError === isError) return result.structuredContent;
        throw new Error(`${name} ${isError ? 'should have failed' : 'failed'}: ${result.content[0].text}`);
      };
      return { client, pid: transport.pid, raw, call: expecting(false), fail: expecting(true) };
    },

    /** Ends every process that was started with this sandbox's home, and deletes the sandbox. */
    async dispose() {
      const ended = endTree({ root: undefined, marker: `HOME=${userHome}` });
      await Promise.allSettled([ended, ...clients.map((client) => client.close())]);
      rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  return sandbox;
}
